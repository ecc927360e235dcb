import type { Arrivals } from '../arrivals.js';
import type { Port } from '../port.js';
import { Meta, TrafficClass, Word } from '../record.js';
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
      const nowPs = startPs + Math.floor(pool.stampOf(record));
      const port = this.route(record);
      if (port.waiting !== 0 && port.busyUntilPs <= nowPs) this.catchUp(port, nowPs);
      if (port.busyUntilPs <= nowPs) port.transmit(record, nowPs);
      else this.admit(port, record);
    }
    return this.backlogCount === 0 ? Infinity : this.catchUpAll(limitPs - 1);
  }

  /** Sends every queued packet whose turn comes by `nowPs`. There must be one. */
  private catchUp(port: Port, nowPs: number): void {
    do this.sendQueued(port, port.nextClass(), port.busyUntilPs);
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
    const trafficClass = meta >>> Meta.ClassShift;
    const bytes = meta & Meta.SizeMask;
    const limitBytes = trafficClass === TrafficClass.Control ? port.link.controlLimitBytes : port.link.dataLimitBytes;
    if (port.heldBytes(trafficClass) + bytes <= limitBytes) port.enqueue(trafficClass, record, bytes);
    else this.overflow(port, trafficClass, record);
    if (port.listed) return;
    port.listed = true;
    this.backlog[this.backlogCount++] = port;
  }

  private overflow(port: Port, trafficClass: number, record: number): void {
    const { pool } = this;
    const queue = port.queueOf(trafficClass);
    let victim = record;
    // Always refusing the newcomer would lock out whichever sender's packets come just after a departure.
    const mayEvict = this.fabric.switch.eitherVictim && trafficClass !== TrafficClass.Control;
    if (mayEvict && queue.head !== 0 && port.draw() < 0.5) {
      victim = pool.scratch;
      pool.copyRecord(queue.last, victim);
      pool.copyRecord(record, queue.last);
      queue.bytes +=
        (pool.words[record + Word.Meta] & Meta.SizeMask) - (pool.words[victim + Word.Meta] & Meta.SizeMask);
    }
    if (this.trimOrDrop(port, victim)) this.enqueueControl(port, victim);
  }
}
