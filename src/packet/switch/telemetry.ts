import { FULL_LOAD, PacketKind } from '../../protocol/header.js';
import type { Pool } from '../pool.js';
import type { Port } from '../port.js';
import { DataWord, kindOf, Meta, Word } from '../record.js';

const MOST_LOAD = 2 ** 17;

/** A row for each port. */
enum Column {
  Load,
  LastStartPs,
  LastSendPs,
  LastQueuePs,
  Count,
}

/** In-band telemetry. Each port works out HPCC's measure of its load, and a packet keeps the highest on its way. */
export class Telemetry {
  private readonly rows: Float64Array;

  constructor(
    private readonly pool: Pool,
    portCount: number,
    private readonly rttPs: number,
  ) {
    this.rows = new Float64Array(portCount * Column.Count);
  }

  /** For every packet, as it starts. `queuedBytes` are those behind it. */
  stamp(port: Port, place: number, record: number, queuedBytes: number, nowPs: number): void {
    const { rows, rttPs } = this;
    const { words } = this.pool;
    const meta = words[record | Word.Meta];
    const row = place * Column.Count;
    const sincePs = Math.max(1, nowPs - rows[row + Column.LastStartPs]);
    const queuePs = queuedBytes * port.link.psPerByte;
    const sample = rows[row + Column.LastSendPs] / sincePs + Math.min(queuePs, rows[row + Column.LastQueuePs]) / rttPs;
    rows[row + Column.Load] += Math.min(1, sincePs / rttPs) * (sample - rows[row + Column.Load]);
    rows[row + Column.LastStartPs] = nowPs;
    rows[row + Column.LastSendPs] = (meta & Meta.SizeMask) * port.link.psPerByte;
    rows[row + Column.LastQueuePs] = queuePs;
    if (kindOf(meta) !== PacketKind.Data || (meta & Meta.Extended) === 0) return;
    const word = words[record | Word.Extra] + DataWord.Load;
    words[word] = Math.max(words[word], Math.round(Math.min(MOST_LOAD, rows[row + Column.Load]) * FULL_LOAD));
  }
}
