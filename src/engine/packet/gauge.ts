import type { Link } from './link.js';
import { Meta } from './record.js';

/** What can be read of a port between windows. */
export interface PortGauge {
  /** In all lanes. */
  readonly waitingBytes: number;
  /** Bytes whose last bit has left by `nowPs`. */
  finishedBytes(nowPs: number): number;
  /** Completes this port's row in a copy of the ledger. */
  measure(rows: Float64Array, nowPs: number): void;
  forEachPacket(visit: (record: number) => void): void;
}

/** Of the packet with this meta word, which will take the link for `busyPs` more. */
export function countUnsentBytes(meta: number, busyPs: number, link: Link): number {
  return Math.min(meta & Meta.SizeMask, Math.ceil(Math.max(0, busyPs) / link.psPerByte));
}
