import { hex, packed } from './support.js';

/** An ACK with its CRC, as a separate implementation of CRC-32C gives it. */
const UDP = 'c000 12b9 0018 0000 38000001 a3583773 00020002 1718bbfc';
export const IPV4 = hex(`4503 002c 0000 4000 4011 0000 c6336401 c6336402 ${UDP}`);
export const IPV6 = hex(
  `6000 0000 0020 00 40 20010db8${'00'.repeat(11)}01 20010db8${'00'.repeat(11)}02 1100 010400000000 ${UDP}`,
);
export const ethernet = (type, packet) => Buffer.concat([hex(`${'02'.repeat(12)} ${type}`), packet, Buffer.alloc(6)]);

export function pcap(frames, { linkType = 1, isLittle = true, magic = 0xa1b2c3d4, snap = Infinity } = {}) {
  const words = (...values) => packed(isLittle, ...values.map((value) => [4, value]));
  const records = frames.flatMap((frame, index) => [
    words(9, 500 * index, Math.min(snap, frame.length), frame.length),
    frame.subarray(0, snap),
  ]);
  return Buffer.concat([words(magic), packed(isLittle, [2, 2], [2, 4]), words(0, 0, 65_535, linkType), ...records]);
}

export function pcapng(frames, isLittle = true) {
  const words = (...values) => packed(isLittle, ...values.map((value) => [4, value]));
  const block = (type, ...parts) => {
    const body = Buffer.concat(parts, 4 * Math.ceil(Buffer.concat(parts).length / 4));
    return Buffer.concat([words(type, body.length + 12), body, words(body.length + 12)]);
  };
  return Buffer.concat([
    block(0x0a0d0d0a, words(0x1a2b3c4d), packed(isLittle, [2, 1], [2, 0]), Buffer.alloc(8, 255)),
    block(1, packed(isLittle, [2, 147], [2, 0], [4, 0])),
    block(1, packed(isLittle, [2, 1], [2, 0], [4, 0], [2, 9], [2, 1], [1, 9], [3, 0])),
    block(4, words(0)),
    ...frames.map((frame, index) => block(6, words(1, 7, 500 * index, frame.length, frame.length), frame)),
  ]);
}
