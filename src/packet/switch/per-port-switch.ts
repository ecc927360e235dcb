import type { Arrivals } from '../arrivals.js';
import { queueOf } from '../queues.js';
import { classOf, copyRecord, sizeOf, TrafficClass, Word } from '../record.js';
import { lowestBit, Switch, type SwitchSetup } from './switch.js';

/**
 * A switch whose ports each have their own buffer. They cannot affect each other, so there is no heap of departures:
 * a port catches up when a packet comes to it, and at the end of the window.
 */
export class PerPortSwitch extends Switch {
  /** Ports that may have a packet queued, and a flag for each port that is on that list. */
  private readonly backlog: number[];
  private readonly listed: boolean[];
  private backlogCount = 0;

  constructor(setup: SwitchSetup) {
    super(setup);
    this.backlog = Array.from({ length: setup.portCount }, () => 0);
    this.listed = Array.from({ length: setup.portCount }, () => false);
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { ports, pool } = this;
    const { records, count } = arrivals;
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const nowPs = startPs + pool.words[record + Word.Time];
      const port = this.route(pool.words, record);
      if (ports.readyClasses(port) !== 0 && ports.busyUntilPs(port) <= nowPs) this.catchUp(port, nowPs);
      if (ports.busyUntilPs(port) <= nowPs) ports.transmit(this.scheduler, port, record, nowPs);
      else this.admit(port, record);
    }
    return this.backlogCount === 0 ? Infinity : this.catchUpAll(limitPs - 1);
  }

  /** Sends every queued packet whose turn comes by `nowPs`. */
  private catchUp(port: number, nowPs: number): void {
    const { ports } = this;
    while (ports.readyClasses(port) !== 0 && ports.busyUntilPs(port) <= nowPs) {
      this.sendQueued(port, lowestBit(ports.readyClasses(port)), ports.busyUntilPs(port));
    }
  }

  private catchUpAll(nowPs: number): number {
    const { ports, backlog } = this;
    let nextPs = Infinity;
    let kept = 0;
    for (let index = 0; index < this.backlogCount; index++) {
      const port = backlog[index];
      this.catchUp(port, nowPs);
      if (ports.readyClasses(port) === 0) {
        this.listed[port - this.firstPort] = false;
      } else {
        backlog[kept++] = port;
        if (ports.busyUntilPs(port) < nextPs) nextPs = ports.busyUntilPs(port);
      }
    }
    this.backlogCount = kept;
    return nextPs;
  }

  private admit(port: number, record: number): void {
    const { ports } = this;
    const { words } = this.pool;
    const trafficClass = classOf(words, record);
    const limitBytes = ports.queues.limitBytes(queueOf(port, trafficClass));
    if (ports.heldBytes(port, trafficClass) + sizeOf(words, record) <= limitBytes)
      ports.enqueue(port, trafficClass, record);
    else this.overflow(port, trafficClass, record);
    if (this.listed[port - this.firstPort]) return;
    this.listed[port - this.firstPort] = true;
    this.backlog[this.backlogCount++] = port;
  }

  private overflow(port: number, trafficClass: number, record: number): void {
    const { ports, pool } = this;
    const queue = queueOf(port, trafficClass);
    let victim = record;
    // Always refusing the newcomer would lock out whichever sender's packets come just after a departure.
    const mayEvict = this.fabric.switch.eitherVictim && trafficClass !== TrafficClass.Control;
    if (mayEvict && ports.queues.first(queue) !== 0 && ports.draw(port) < 0.5) {
      victim = pool.scratch;
      copyRecord(pool.words, ports.queues.last(queue), victim);
      ports.queues.replaceLast(queue, record);
    }
    if (this.trimOrDrop(port, victim)) this.enqueueControl(port, victim);
  }
}
