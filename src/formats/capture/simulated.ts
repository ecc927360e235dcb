import { joined, toDataView } from '../../core/bytes.js';
import { Flag, type Header, PacketKind } from '../../protocol/header.js';
import type { TappedPacket } from '../../result/tapped.js';
import { EtherType, encodeEthernetFrame, encodeIpv4Header, encodeUint16s, UDP } from './frames.js';

export type SimulatedPacket = TappedPacket<Header>;

/** The code points that the captures use. They are an operator's choice. */
const DSCP = { data: 0, control: 46, trimmed: 10, trimmedLastHop: 12 };
const ECN = { notCapable: 0, capable: 2, marked: 3 };
const DYNAMIC_PORTS = 0xc000;
const PFC = { address: Uint8Array.of(1, 0x80, 0xc2, 0, 0, 1), opcode: 0x0101, priorities: 8, longestQuanta: 0xffff };

/** A locally administered address. */
export function buildMacAddress(node: number): Uint8Array {
  return encodeUint16s(0x0200, node >> 16, node & 0xffff);
}

/** The IP and UDP headers of a packet whose UDP payload has so many bytes. Host 0 is 10.0.0.1. */
export function encodeHeaders(
  { header, source, destination }: SimulatedPacket,
  port: number,
  bytes: number,
  keptBytes = bytes,
): { addresses: Uint8Array; ip: Uint8Array; udp: Uint8Array } {
  const { kind, flags, entropy } = header;
  const addresses = encodeUint16s(
    ...[source + 1, destination + 1].flatMap((host) => [0x0a00 | (host >> 16), host & 0xffff]),
  );
  const dscp =
    kind !== PacketKind.Data
      ? DSCP.control
      : flags & Flag.Trimmed
        ? flags & Flag.LastHop
          ? DSCP.trimmedLastHop
          : DSCP.trimmed
        : DSCP.data;
  const ecn = kind !== PacketKind.Data ? ECN.notCapable : flags & Flag.Marked ? ECN.marked : ECN.capable;
  return {
    addresses,
    ip: encodeIpv4Header(addresses, dscp, ecn, UDP.headerBytes + keptBytes),
    udp: encodeUint16s(DYNAMIC_PORTS | entropy, port, UDP.headerBytes + bytes, 0),
  };
}

export function withCrc(parts: readonly Uint8Array[], crc: number, isLittle: boolean): Uint8Array {
  const packet = joined([...parts, new Uint8Array(4)]);
  toDataView(packet).setUint32(packet.length - 4, crc, isLittle);
  return packet;
}

/** The simulator's pauses last until they are lifted, so each asks for the longest time. */
export function encodePauseFrame(from: Uint8Array, priority: number, pauses: boolean): Uint8Array {
  const quanta = Array.from({ length: PFC.priorities }, (_, own) =>
    own === priority && pauses ? PFC.longestQuanta : 0,
  );
  return encodeEthernetFrame(
    PFC.address,
    from,
    EtherType.MacControl,
    encodeUint16s(PFC.opcode, 1 << priority, ...quanta),
  );
}
