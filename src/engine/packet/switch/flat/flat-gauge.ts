import { PortColumn } from '../../../../result/measurement.js';
import { countUnsentBytes, type PortGauge } from '../../gauge.js';
import type { Link } from '../../link.js';
import { Cell, Chain, type PortTable } from './port-table.js';

export class FlatGauge implements PortGauge {
  constructor(
    private readonly table: PortTable,
    private readonly link: Link,
    private readonly number: number,
  ) {}

  get waitingBytes(): number {
    return this.cell(Cell.Control + Chain.Bytes) + this.cell(Cell.Data + Chain.Bytes);
  }

  finishedBytes(nowPs: number): number {
    const { link, number } = this;
    const busyPs = this.table.doubles[(number * Cell.Count) >> 1] - nowPs;
    const bookedBytes = link.setup.portLedger[number * PortColumn.Count + PortColumn.SentBytes];
    return bookedBytes + this.cell(Cell.SentBytes) - countUnsentBytes(this.cell(Cell.Serving), busyPs, link);
  }

  measure(rows: Float64Array, nowPs: number): void {
    const row = this.number * PortColumn.Count;
    rows[row + PortColumn.SentBytes] = this.finishedBytes(nowPs);
    rows[row + PortColumn.SentPackets] += this.cell(Cell.SentPackets);
    rows[row + PortColumn.PeakQueueBytes] = this.cell(Cell.PeakBytes);
  }

  forEachPacket(visit: (record: number) => void): void {
    this.link.pool.forEach(this.cell(Cell.Control), this.cell(Cell.Control + Chain.Tail), visit);
    this.link.pool.forEach(this.cell(Cell.Data), this.cell(Cell.Data + Chain.Tail), visit);
  }

  private cell(cell: number): number {
    return this.table.cells[this.number * Cell.Count + cell];
  }
}
