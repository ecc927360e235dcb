import { joined } from '../../core/bytes.js';
import { ahead, Flag, PacketKind } from '../../protocol/header.js';
import type { Fields } from '../../protocol/wire/layout.js';
import { encodePacket, UET_PORT, type UetPacket } from '../../protocol/wire/packet.js';
import { CongestionType, ControlType, NackCode, NextHeader, PdsType } from '../../protocol/wire/pds.js';
import { Opcode } from '../../protocol/wire/ses.js';
import { encodeHeaders, type SimulatedPacket, withCrc } from './simulated.js';
import { CRC_BYTES, computeUetCrc } from './uet.js';

const NOTHING = new Uint8Array(0);
const RECEIVED_UNIT_BYTES = 256;
const CONTROL_TYPES = new Map([
  [PacketKind.Credit, ControlType.Credit],
  [PacketKind.RequestToSend, ControlType.AckRequest],
  [PacketKind.Probe, ControlType.Probe],
]);

function psnOffset(psn: number, base: number): number {
  return Math.max(-(2 ** 15), Math.min(2 ** 15 - 1, ahead(psn, base)));
}

function buildDataPacket({ header, part }: SimulatedPacket, common: Fields, isOrdered: boolean): UetPacket | undefined {
  if (part === undefined) return undefined;
  const { offset, bytes, messageBytes } = part;
  const { flags, psn, message } = header;
  return {
    pds: {
      ...common,
      type: isOrdered ? PdsType.RodRequest : PdsType.RudRequest,
      nextHeader: NextHeader.StandardRequest,
      syn: (flags & Flag.Opening) !== 0,
      clearPsnOffset: psnOffset(-1, psn),
    },
    ses: {
      opcode: Opcode.Write,
      messageId: message & 0xffff,
      startsMessage: offset === 0,
      endsMessage: offset + bytes === messageBytes,
      payloadLength: bytes % 2 ** 14,
      messageOffset: offset >>> 0,
      requestLength: messageBytes >>> 0,
    },
    payload: new Uint8Array(bytes),
  };
}

function buildUetPacket(packet: SimulatedPacket, isOrdered: boolean): UetPacket | undefined {
  const {
    kind,
    flags,
    psn,
    cumulativePsn,
    selectiveBasePsn,
    selectiveLow,
    selectiveHigh,
    receivedBytes,
    outOfOrderCount,
    creditQuanta,
  } = packet.header;
  const context = 1 + (packet.connection % 0xffff);
  const has = (flag: Flag): boolean => (flags & flag) !== 0;
  const common = {
    psn: psn >>> 0,
    spdcid: context,
    dpdcid: context,
    retransmission: has(Flag.Resent),
    ackRequested: has(Flag.AckRequest),
    marked: has(Flag.Marked),
  };
  if (kind === PacketKind.Data) return buildDataPacket(packet, common, isOrdered);
  if (kind === PacketKind.Ack) {
    const donePsn = (cumulativePsn - 1) >>> 0;
    const pds = {
      ...common,
      type: PdsType.AckCc,
      psn: donePsn,
      ackPsnOffset: psnOffset(psn, donePsn),
      answersProbe: has(Flag.AnswersProbe),

      sackPsnOffset: psnOffset(selectiveBasePsn, donePsn),
      sackBitmap: (BigInt(selectiveHigh >>> 0) << 32n) | BigInt(selectiveLow >>> 0),

      ccType: CongestionType.Nscc,
      receivedBytes: Math.ceil((receivedBytes >>> 0) / RECEIVED_UNIT_BYTES) % 2 ** 24,
      outOfOrderCount: Math.min(0xfffe, outOfOrderCount),
    };
    return { pds, payload: NOTHING };
  }
  if (kind === PacketKind.Nack) {
    const trimCode = has(Flag.LastHop) ? NackCode.TrimmedLastHop : NackCode.Trimmed;
    const code = has(Flag.Trimmed) ? trimCode : isOrdered ? NackCode.OutOfOrder : NackCode.InferredLoss;
    return {
      pds: { ...common, type: PdsType.Nack, code, payload: code === NackCode.OutOfOrder ? cumulativePsn >>> 0 : 0 },
      payload: NOTHING,
    };
  }
  const controlType = CONTROL_TYPES.get(kind);
  const grant = kind === PacketKind.Credit && { psn: 0, payload: creditQuanta >>> 0 };
  return controlType === undefined
    ? undefined
    : { pds: { ...common, type: PdsType.Control, controlType, ...grant }, payload: NOTHING };
}

/** As an IPv4 packet. Nothing, if UET has no such packet. */
export function simulatedUet(simulated: SimulatedPacket, isOrdered: boolean): Uint8Array | undefined {
  const packet = buildUetPacket(simulated, isOrdered);
  if (packet === undefined) return undefined;
  const body = encodePacket(packet);
  const { kind, flags } = simulated.header;
  const kept =
    kind === PacketKind.Data && flags & Flag.Trimmed ? encodePacket({ pds: packet.pds, payload: NOTHING }) : undefined;
  const { addresses, ip, udp } = encodeHeaders(simulated, UET_PORT, body.length + CRC_BYTES, kept?.length);
  return kept ? joined([ip, udp, kept]) : withCrc([ip, udp, body], computeUetCrc(addresses, udp, body), false);
}
