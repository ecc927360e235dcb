import { joined, toDataView } from '../../core/bytes.js';
import { type CapturedFrame, ETHERNET_LINK } from './pcap.js';

/** An IP packet, as far as a transport needs it. */
export interface IpPacket {
  readonly source: string;
  readonly destination: string;
  /** The two addresses, as on the wire. */
  readonly addresses: Uint8Array;
  readonly protocol: number;
  readonly dscp: number;
  readonly ecn: number;
  readonly isFragment: boolean;
  /** Without a frame's padding. It is shorter than `payloadLength` if the capture cut it. */
  readonly payload: Uint8Array;
  readonly payloadLength: number;
}

export const UDP = { protocol: 17, headerBytes: 8 };

export enum EtherType {
  Ipv4 = 0x0800,
  Ipv6 = 0x86dd,
  MacControl = 0x8808,
}

const VLAN_TYPES = [0x8100, 0x88a8, 0x9100];
/** By link type: where its header has an EtherType, if it has one, and where the header ends. */
const LINKS = new Map<number, readonly [typeAt: number | undefined, bytes: number]>([
  [ETHERNET_LINK, [12, 14]],
  [113, [14, 16]],
  [276, [0, 20]],
  ...[0, 108].map((loopback) => [loopback, [undefined, 4]] as const),
  ...[12, 101, 228, 229].map((raw) => [raw, [undefined, 0]] as const),
]);
const IPV6 = { headerBytes: 40, optionHeaders: [0, 43, 60], fragmentHeader: 44 };
const IPV4_BYTES = 20;
const LEAST_FRAME_BYTES = 60;

export function isKnownLink(linkType: number): boolean {
  return LINKS.has(linkType);
}

function parseIpv4(bytes: Uint8Array): IpPacket | undefined {
  const [view, headerBytes] = [toDataView(bytes), 4 * (bytes[0] & 0xf)];
  if (headerBytes < IPV4_BYTES || bytes.length < headerBytes || view.getUint16(2) < headerBytes) return undefined;
  return {
    source: bytes.subarray(12, 16).join('.'),
    destination: bytes.subarray(16, 20).join('.'),
    addresses: bytes.subarray(12, 20),
    protocol: bytes[9],
    dscp: bytes[1] >> 2,
    ecn: bytes[1] & 3,
    isFragment: (view.getUint16(6) & 0x3fff) !== 0,
    payload: bytes.subarray(headerBytes, view.getUint16(2)),
    payloadLength: view.getUint16(2) - headerBytes,
  };
}

function parseIpv6(bytes: Uint8Array): IpPacket | undefined {
  if (bytes.length < IPV6.headerBytes) return undefined;
  const view = toDataView(bytes);
  const addressAt = (start: number): string =>
    new URL(
      `http://[${Array.from({ length: 8 }, (_, group) => view.getUint16(start + 2 * group).toString(16)).join(':')}]`,
    ).hostname.slice(1, -1);
  const [end, trafficClass] = [IPV6.headerBytes + view.getUint16(4), (view.getUint16(0) >> 4) & 0xff];
  let [protocol, start] = [bytes[6], IPV6.headerBytes];
  while (IPV6.optionHeaders.includes(protocol) && start + 2 <= bytes.length)
    [protocol, start] = [bytes[start], start + 8 * (bytes[start + 1] + 1)];
  return {
    source: addressAt(8),
    destination: addressAt(24),
    addresses: bytes.subarray(8, 40),
    protocol,
    dscp: trafficClass >> 2,
    ecn: trafficClass & 3,
    isFragment: protocol === IPV6.fragmentHeader,
    payload: bytes.subarray(start, end),
    payloadLength: Math.max(0, end - start),
  };
}

/** Nothing, if the frame holds something else. */
export function parseIpPacket({ linkType, bytes }: CapturedFrame): IpPacket | undefined {
  let [typeAt, start] = LINKS.get(linkType) ?? [undefined, Infinity];
  const etherType = (): number => (typeAt === undefined ? EtherType.Ipv4 : 256 * bytes[typeAt] + bytes[typeAt + 1]);
  while (VLAN_TYPES.includes(etherType())) [typeAt, start] = [start + 2, start + 4];
  if (![EtherType.Ipv4, EtherType.Ipv6].includes(etherType())) return undefined;
  const packet = bytes.subarray(start);
  return packet[0] >> 4 === 4 ? parseIpv4(packet) : packet[0] >> 4 === 6 ? parseIpv6(packet) : undefined;
}

/** Big-endian 16-bit words. */
export function encodeUint16s(...halves: number[]): Uint8Array {
  return Uint8Array.from(halves.flatMap((half) => [half >> 8, half & 0xff]));
}

export function encodeEthernetFrame(
  to: Uint8Array,
  from: Uint8Array,
  type: EtherType,
  payload: Uint8Array,
): Uint8Array {
  const frame = joined([to, from, encodeUint16s(type), payload]);
  return frame.length < LEAST_FRAME_BYTES ? joined([frame, new Uint8Array(LEAST_FRAME_BYTES - frame.length)]) : frame;
}

/** With no options, and not to be fragmented. */
export function encodeIpv4Header(addresses: Uint8Array, dscp: number, ecn: number, udpBytes: number): Uint8Array {
  const header = joined([
    encodeUint16s(0x4500 | (dscp << 2) | ecn, IPV4_BYTES + udpBytes, 0, 0x4000, (64 << 8) | UDP.protocol, 0),
    addresses,
  ]);
  const sum = header.reduce((total, byte, index) => total + (index % 2 === 0 ? 256 * byte : byte), 0);
  toDataView(header).setUint16(10, ~(sum % 0xffff || 0xffff));
  return header;
}
