import type { Arrivals } from '../arrivals.js';
import type { Port } from '../port.js';
import { laneOf, Meta, VirtualLane, Word } from '../record.js';
import { Switch, type SwitchSetup } from './switch.js';

/**
 * A switch whose ports each have their own buffer. They cannot affect each other, so there is no heap of departures:
 * a port catches up when a packet comes to it, and at the end of the window.
 */
export class PerPortSwitch extends Switch {
  /** The first `backlogCount` are the ports that may have a packet queued. */
  private readonly backlog: Port[];
  private backlogCount = 0;

  constructor(setup: SwitchSetup) {
    super(setup);
    this.backlog = [...setup.ports];
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { pool } = this;
    const { records, count } = arrivals;
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const nowPs = startPs + pool.words[record | Word.Time];
      const port = this.route(record, nowPs);
      if (port === undefined) continue;
      if (port.waiting !== 0 && port.busyUntilPs <= nowPs) this.catchUp(port, nowPs);
      if (port.busyUntilPs <= nowPs) port.transmit(record, nowPs);
      else this.admit(port, record);
    }
    return this.backlogCount === 0 ? Infinity : this.catchUpAll(limitPs - 1);
  }

  /** Sends every queued packet whose turn comes by `nowPs`. There must be one. */
  private catchUp(port: Port, nowPs: number): void {
    do this.sendQueued(port, port.nextLane(), port.busyUntilPs);
    while (port.waiting !== 0 && port.busyUntilPs <= nowPs);
  }

  private catchUpAll(nowPs: number): number {
    const { backlog } = this;
    let nextPs = Infinity;
    for (let index = this.backlogCount - 1; index >= 0; index--) {
      const port = backlog[index];
      if (port.waiting !== 0 && port.busyUntilPs <= nowPs) this.catchUp(port, nowPs);
      if (port.waiting === 0) {
        port.listed = false;
        backlog[index] = backlog[--this.backlogCount];
      } else if (port.busyUntilPs < nextPs) {
        nextPs = port.busyUntilPs;
      }
    }
    return nextPs;
  }

  private admit(port: Port, record: number): void {
    const meta = this.pool.words[record | Word.Meta];
    const lane = laneOf(meta);
    const bytes = meta & Meta.SizeMask;
    if (
      port.heldBytes(lane) + bytes <=
      (lane === VirtualLane.Control ? port.link.controlLimitBytes : port.link.dataLimitBytes)
    ) {
      port.enqueue(lane, record, bytes);
    } else {
      const victim = this.chooseVictim(port, lane, record);
      if (this.trimOrDrop(port, victim)) this.enqueueControl(port, victim);
    }
    if (port.listed) return;
    port.listed = true;
    this.backlog[this.backlogCount++] = port;
  }
}
