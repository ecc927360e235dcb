import { toDataView } from '../../core/bytes.js';
import { InputError } from '../../core/errors.js';
import { crc32c } from '../../protocol/wire/crc.js';
import { decodePacket, type UetPacket } from '../../protocol/wire/packet.js';
import type { InputFile } from '../input.js';
import { type IpPacket, isKnownLink, parseIpPacket, UDP } from './frames.js';
import { readCapture } from './pcap.js';

export interface CapturedPacket
  extends Omit<UetPacket, 'payload'>,
    Pick<IpPacket, 'source' | 'destination' | 'dscp' | 'ecn'> {
  frame: number;
  /** From the capture's first frame. */
  timeUs?: number;
  /** The UDP source port, or the entropy header's value. */
  entropy: number;
  /** On the wire, without a CRC. */
  payloadBytes: number;
  /** Left out if none is there, or it was not captured. */
  crc?: 'good' | 'bad';
  /** Cut by a switch: its UDP length is more than its IP length allows. */
  trimmed?: true;
}

interface DecodeSettings {
  readonly port: number | 'any';
  /** No bit says that a CRC is there. Unless this does, one is seen only where it is right. */
  readonly hasCrc: boolean;
}

interface CaptureCounts {
  frames: number;
  /** Those that are not UET, or are fragments of IP. */
  otherFrames: number;
}

export const CRC_BYTES = 4;
/** UET has no protocol number of its own; the reference provider takes this experimental one. */
const OVER_IP = { protocol: 253, headerBytes: 4 };

/** It covers the addresses and all that follows, with a UDP checksum taken as 0. */
export function computeUetCrc(addresses: Uint8Array, header: Uint8Array, body: Uint8Array): number {
  return crc32c(
    addresses,
    header.length === UDP.headerBytes ? Uint8Array.of(...header.subarray(0, 6), 0, 0) : header,
    body,
  );
}

function decodeCapturedPacket(
  ip: IpPacket,
  { port, hasCrc }: DecodeSettings,
): Omit<CapturedPacket, 'frame'> | undefined {
  const { source, destination, dscp, ecn, payload, payloadLength } = ip;
  const { headerBytes } = [UDP, OVER_IP].find(({ protocol }) => protocol === ip.protocol) ?? { headerBytes: Infinity };
  if (ip.isFragment || payload.length < headerBytes) return undefined;
  const [view, isUdp] = [toDataView(payload), ip.protocol === UDP.protocol];
  if (isUdp && port !== 'any' && view.getUint16(2) !== port && view.getUint16(0) !== port) return undefined;
  const isTrimmed = isUdp && view.getUint16(4) > payloadLength;
  const canCheck = !isTrimmed && payload.length === payloadLength && payloadLength >= headerBytes + CRC_BYTES;
  const isGood =
    canCheck &&
    view.getUint32(payloadLength - CRC_BYTES) ===
      computeUetCrc(ip.addresses, payload.subarray(0, headerBytes), payload.subarray(headerBytes, -CRC_BYTES));
  const end = Math.max(headerBytes, payloadLength - (isGood || (hasCrc && !isTrimmed) ? CRC_BYTES : 0));
  const body = payload.subarray(headerBytes, end);
  const { payload: rest, error, ...headers } = decodePacket(body);
  return {
    source,
    destination,
    entropy: view.getUint16(0),
    dscp,
    ecn,
    ...headers,
    payloadBytes: rest.length + end - headerBytes - body.length,
    ...(canCheck && (isGood || hasCrc) && { crc: isGood ? 'good' : 'bad' }),
    // A trimmed packet need keep only its PDS header.
    ...(isTrimmed && { trimmed: true }),
    ...(error !== undefined && !(isTrimmed && headers.pds) && { error }),
  };
}

/** The UET packets of a capture. `counts` follows its frames. */
export async function* readUetCapture(
  file: InputFile,
  settings: DecodeSettings,
  counts: CaptureCounts,
): AsyncGenerator<CapturedPacket> {
  let firstNs: bigint | undefined;
  for await (const frame of readCapture(file)) {
    const { number, timeNs, linkType } = frame;
    if (!isKnownLink(linkType))
      throw new InputError(
        `${file.name}: frame ${number} has link type ${linkType}; expected Ethernet, raw IP, loopback or Linux's cooked capture.`,
      );
    const ip = parseIpPacket(frame);
    const packet = ip && decodeCapturedPacket(ip, settings);
    firstNs ??= timeNs;
    counts.frames = number;
    if (packet === undefined) counts.otherFrames++;
    else
      yield {
        frame: number,
        ...(timeNs !== undefined && { timeUs: Number(timeNs - (firstNs ?? 0n)) / 1000 }),
        ...packet,
      };
  }
}
