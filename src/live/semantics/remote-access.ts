import { toDataView } from '../../core/bytes.js';
import {
  ATOMIC_RULES,
  type AtomicRule,
  applyAtomic,
  applyCompareSwap,
  COMPARE_SWAP,
  DATATYPES,
  IS_HOST_LITTLE,
} from '../../protocol/memory/atomics.js';
import { type FlatPacket, SesFlag } from '../../protocol/wire/flat-packet.js';
import { PdsType } from '../../protocol/wire/pds.js';
import { Opcode, ReturnCode } from '../../protocol/wire/ses.js';
import type { DeliveryOutcome } from '../delivery/response.js';
import { MOST_PAYLOAD_BYTES } from '../link/frame.js';
import type { AccessRight, Region } from './regions.js';

const DATATYPES_BY_CODE = new Map(Object.values(DATATYPES).map((datatype) => [datatype.code, datatype]));
const RULES_BY_CODE = new Map<number, AtomicRule>(Object.values(ATOMIC_RULES).map((rule) => [rule.code, rule]));

function listRequiredRights({ opcode, atomicOperation }: FlatPacket): readonly AccessRight[] {
  if (opcode === Opcode.Write) return ['write'];
  if (opcode === Opcode.Atomic) return ['atomic'];
  return opcode === Opcode.Read || atomicOperation === ATOMIC_RULES.read.code ? ['read'] : ['atomic', 'read'];
}

/** Of the whole message, so that one which fails changes nothing. */
function sliceRegion(region: Region, packet: FlatPacket, bytes: number): Uint8Array | undefined {
  const start = packet.bufferOffset;
  return start + bytes <= region.memory.length ? region.memory.subarray(start, start + bytes) : undefined;
}

function atomic(region: Region, packet: FlatPacket, payload: Uint8Array): DeliveryOutcome {
  const datatype = DATATYPES_BY_CODE.get(packet.atomicDatatype);
  const rule = RULES_BY_CODE.get(packet.atomicOperation);
  const fetches = packet.opcode === Opcode.FetchingAtomic;
  const swaps = fetches && packet.atomicOperation === COMPARE_SWAP.code;
  if (datatype === undefined || !(swaps || (rule && (rule.onFloats || !datatype.isFloat))))
    return { code: ReturnCode.UnsupportedAtomic };
  const isWhole = fetches
    ? payload.length === (swaps ? 2 * COMPARE_SWAP.fieldBytes : datatype.bytes) && packet.messageOffset === 0
    : payload.length % datatype.bytes === 0;
  if (!isWhole) return { code: ReturnCode.UnsupportedSize };
  const span = sliceRegion(region, packet, fetches ? datatype.bytes : packet.messageBytes);
  if (span === undefined) return { code: ReturnCode.BadAddress };
  if (packet.placeLow % datatype.bytes !== 0 || packet.messageOffset % datatype.bytes !== 0)
    return { code: ReturnCode.Unaligned };
  if (packet.sesFlags & SesFlag.InitiatorError) return 'done';
  const before = fetches ? new Uint8Array(span) : undefined;
  const memory = toDataView(span.subarray(packet.messageOffset));
  if (rule === undefined) applyCompareSwap(datatype, memory, toDataView(payload));
  else applyAtomic(rule, datatype, memory, toDataView(payload));
  return before === undefined ? 'done' : { code: ReturnCode.Ok, data: IS_HOST_LITTLE ? before.reverse() : before };
}

/** Carries out one packet of a write, a read or an atomic. Its payload must lie within its message. */
export function access(region: Region | undefined, packet: FlatPacket, payload: Uint8Array): DeliveryOutcome {
  if (region === undefined) return { code: ReturnCode.BadKey };
  if (!listRequiredRights(packet).every((right) => region.access.includes(right)))
    return { code: ReturnCode.NotPermitted };
  if (packet.type === PdsType.RudiRequest && !region.isIdempotent) return { code: ReturnCode.OperationViolation };
  if (packet.isAtomic) return atomic(region, packet, payload);
  const start = packet.bufferOffset;
  if (start + packet.messageBytes > region.memory.length) return { code: ReturnCode.BadAddress };
  if (packet.opcode === Opcode.Write) {
    if ((packet.sesFlags & SesFlag.InitiatorError) === 0) region.memory.set(payload, start + packet.messageOffset);
    return 'done';
  }
  if (packet.messageBytes > MOST_PAYLOAD_BYTES) return { code: ReturnCode.UnsupportedSize };
  // A copy, as a duplicate must get what the first one read.
  const data = Buffer.allocUnsafe(packet.messageBytes);
  data.set(region.memory.subarray(start, start + data.length));
  return { code: ReturnCode.Ok, data };
}
