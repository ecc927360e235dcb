import { joined } from '../../core/bytes.js';
import { Flag, PacketKind } from '../../protocol/header.js';
import { crc32 } from '../../protocol/wire/crc.js';
import { type HeaderLayout, writeFields } from '../../protocol/wire/layout.js';
import { encodeHeaders, type SimulatedPacket, withCrc } from './simulated.js';

const ROCE_PORT = 4791;
const ICRC_BYTES = 4;

/** Of a reliable connection. Data goes as sends, whose packets have the one header that the simulator counts. */
enum Opcode {
  SendFirst = 0x00,
  SendMiddle = 0x01,
  SendLast = 0x02,
  SendOnly = 0x04,
  Acknowledge = 0x11,
  Cnp = 0x81,
}

const BASE_HEADER: HeaderLayout = [
  ['opcode', 8],
  ['', 2],
  ['padBytes', 2],
  ['', 4],
  ['partitionKey', 16],
  ['', 1],
  ['becn', 1],
  ['', 6],
  ['queuePair', 24],
  ['ackRequested', 1],
  ['', 7],
  ['psn', 24],
];
const ACK_HEADER: HeaderLayout = [
  ['syndrome', 8],
  ['', 24],
];
const SYNDROME = { ackWithoutCredits: 0x1f, sequenceError: 0x60 };
const NOTICE_PADDING_BYTES = 16;
/** Queue pairs 0 and 1 are for management. */
const FIRST_QUEUE_PAIR = 2;
const LOW_24 = 0xffffff;
/** What routers may change counts as all ones: a link header, and these bytes of the IP, UDP and base headers. */
const MASKED = { leadBytes: 8, places: [1, 8, 10, 11, 26, 27, 32] };

function encodeBody({
  header: { kind, flags, psn, cumulativePsn },
  connection,
  part,
}: SimulatedPacket): Uint8Array | undefined {
  const common = { partitionKey: 0xffff, queuePair: FIRST_QUEUE_PAIR + (connection % (LOW_24 - FIRST_QUEUE_PAIR)) };
  if (kind === PacketKind.Cnp)
    return joined([
      writeFields(BASE_HEADER, { ...common, opcode: Opcode.Cnp, becn: true }),
      new Uint8Array(NOTICE_PADDING_BYTES),
    ]);
  if (kind === PacketKind.Ack || kind === PacketKind.Nack) {
    const [syndrome, named] =
      kind === PacketKind.Ack ? [SYNDROME.ackWithoutCredits, cumulativePsn - 1] : [SYNDROME.sequenceError, psn];
    return joined([
      writeFields(BASE_HEADER, { ...common, opcode: Opcode.Acknowledge, psn: named & LOW_24 }),
      writeFields(ACK_HEADER, { syndrome }),
    ]);
  }
  if (part === undefined || flags & Flag.Trimmed) return undefined;
  const [isLast, padBytes] = [part.offset + part.bytes === part.messageBytes, -part.bytes & 3];
  const opcode =
    part.offset === 0 ? (isLast ? Opcode.SendOnly : Opcode.SendFirst) : isLast ? Opcode.SendLast : Opcode.SendMiddle;
  const fields = { ...common, opcode, padBytes, ackRequested: (flags & Flag.AckRequest) !== 0, psn: psn & LOW_24 };
  return joined([writeFields(BASE_HEADER, fields), new Uint8Array(part.bytes + padBytes)]);
}

/** As an IPv4 packet of RoCEv2. Nothing, if that has no such packet. */
export function simulatedRoce(packet: SimulatedPacket): Uint8Array | undefined {
  const body = encodeBody(packet);
  if (body === undefined) return undefined;
  const { ip, udp } = encodeHeaders(packet, ROCE_PORT, body.length + ICRC_BYTES);
  const masked = joined([ip, udp, body]);
  for (const place of MASKED.places) masked[place] = 0xff;
  return withCrc([ip, udp, body], crc32(new Uint8Array(MASKED.leadBytes).fill(0xff), masked), true);
}
