import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readUetCapture } from '../../src/formats/capture/uet.js';
import { ethernet, IPV4, IPV6, pcap, pcapng } from './captures.js';
import { decode, hex } from './support.js';

const ACK = { type: 7, psn: 0xa3583773, ackPsnOffset: 1, spdcid: 2 };

async function read(bytes, settings = {}) {
  const file = { name: 'capture', chunks: () => [bytes.subarray(0, 7), bytes.subarray(7, 50), bytes.subarray(50)] };
  const packets = [];
  for await (const packet of readUetCapture(
    file,
    { port: 4793, hasCrc: false, ...settings },
    { frames: 0, otherFrames: 0 },
  ))
    packets.push(packet);
  return packets;
}

const FRAMES = [ethernet('0806', Buffer.alloc(28)), ethernet('0800', IPV4)];

test.each([
  ['pcap', pcap(FRAMES), 500],
  ['big-endian pcap in nanoseconds', pcap(FRAMES, { isLittle: false, magic: 0xa1b23c4d }), 0.5],
  ['pcapng', pcapng(FRAMES), 0.5],
  ['big-endian pcapng', pcapng(FRAMES, false), 0.5],
  ['two VLAN tags', pcap([FRAMES[0], ethernet('88a8 0001 8100 0002 0800', IPV4)]), 500],
  ['raw IP', pcap([hex('00'), IPV4], { linkType: 101 }), 500],
  ['loopback', pcap([hex('00'), Buffer.concat([hex('02000000'), IPV4])], { linkType: 0 }), 500],
  ["Linux's cooked capture", pcap([hex('00'), ethernet('0000 0800', IPV4)], { linkType: 113 }), 500],
  [
    'its second version',
    pcap([hex('00'), Buffer.concat([hex('0800'), Buffer.alloc(18), IPV4])], { linkType: 276 }),
    500,
  ],
])('%s is read', async (_, bytes, timeUs) => {
  expect(await read(bytes)).toMatchObject([
    { frame: 2, timeUs, source: '198.51.100.1', entropy: 0xc000, ecn: 3, pds: ACK, crc: 'good', payloadBytes: 0 },
  ]);
});

test('IPv6 with options, and UET straight over IP, are read', async () => {
  const overIp = hex('4500 0024 0000 4000 40fd 0000 c6336401 c6336402 1234 0000 38000001 a3583773 00020002');
  expect(await read(pcap([IPV6, overIp], { linkType: 101 }))).toMatchObject([
    { destination: '2001:db8::2', pds: ACK, payloadBytes: 4 },
    { entropy: 0x1234, pds: ACK, payloadBytes: 0 },
  ]);
});

test('a wrong CRC shows when one is expected, and a cut one is not judged', async () => {
  const spoilt = Buffer.from(IPV4).fill(9, 39, 40);
  expect(await read(pcap([spoilt], { linkType: 101 }), { hasCrc: true })).toMatchObject([
    { crc: 'bad', payloadBytes: 0 },
  ]);
  const [cut] = await read(pcap([IPV4], { linkType: 101, snap: 41 }), { hasCrc: true });
  expect([cut.crc, cut.payloadBytes, cut.pds.psn]).toEqual([undefined, 0, ACK.psn]);
});

test('the command reads gzip, and gives what a truncated capture has before the error', () => {
  const whole = pcap([IPV4, IPV4], { linkType: 101 });
  expect(decode(gzipSync(whole))).toMatchObject({
    status: 0,
    frames: 2,
    otherFrames: 0,
    packets: [{ frame: 1 }, { frame: 2 }],
  });
  expect(decode(whole.subarray(0, -1))).toMatchObject({
    status: 2,
    packets: [{ frame: 1 }],
    stderr: expect.stringContaining('after 1 frame, the capture is truncated'),
  });
  expect(decode(whole, ' --port 5')).toMatchObject({
    status: 0,
    packets: [],
    stderr: expect.stringContaining('--port'),
  });
  expect(decode(Buffer.from('text'))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('expected a pcap or pcapng'),
  });
});
