import { EventHeap } from '../../core/event-heap.js';
import type { Arrivals } from '../arrivals.js';
import { queueOf } from '../queues.js';
import { classOf, kindOf, LinkLocalKind, sizeOf, TrafficClass, Word } from '../record.js';
import type { IngressAccount, SharedBuffer } from './shared-buffer.js';
import { lowestBit, Switch, type SwitchSetup } from './switch.js';

/** A switch whose ports draw on one buffer, with or without PFC. Departures free it, so they run in exact time order. */
export class SharedBufferSwitch extends Switch {
  /** The last bits of the packets being sent, by port. */
  private readonly departures = new EventHeap();
  /** For each port, what the packet being sent holds of the buffer, and the port by which it came. */
  private readonly servingBytes: number[];
  private readonly servingIngress: number[];

  constructor(
    setup: SwitchSetup,
    private readonly buffer: SharedBuffer,
    /** One for each port if the data class is lossless. */
    private readonly accounts: readonly IngressAccount[] | undefined,
  ) {
    super(setup);
    this.servingBytes = Array.from({ length: setup.portCount }, () => 0);
    this.servingIngress = Array.from({ length: setup.portCount }, () => 0);
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { pool, departures } = this;
    const { records, count } = arrivals;
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const nowPs = startPs + pool.words[record + Word.Time];
      while (departures.earliestPs <= nowPs) this.finishNext();
      if (kindOf(pool.words, record) === LinkLocalKind.Pause) this.onPause(record, nowPs);
      else this.forward(record, nowPs);
    }
    while (departures.earliestPs < limitPs) this.finishNext();
    return departures.earliestPs;
  }

  private onPause(frame: number, nowPs: number): void {
    const port = this.pool.words[frame + Word.Port];
    this.ports.obeyPause(port, this.pool.words[frame + Word.Sequence], nowPs);
    if (this.ports.busyUntilPs(port) <= nowPs) this.startNext(port, nowPs);
  }

  private forward(record: number, nowPs: number): void {
    const { ports, pool } = this;
    const port = this.route(pool.words, record);
    const holdsBuffer = classOf(pool.words, record) !== TrafficClass.Control;
    if (holdsBuffer && !this.admit(port, record, nowPs) && !this.trimOrDrop(port, record)) return;
    const trafficClass = classOf(pool.words, record);
    if (ports.busyUntilPs(port) <= nowPs && !ports.isPaused(port, trafficClass)) {
      this.noteServing(port, record);
      ports.transmit(this.scheduler, port, record, nowPs);
      this.departures.push(ports.busyUntilPs(port), port);
    } else if (trafficClass === TrafficClass.Control) {
      this.enqueueControl(port, record);
    } else {
      ports.enqueue(port, trafficClass, record);
    }
  }

  private admit(port: number, record: number, nowPs: number): boolean {
    const { words } = this.pool;
    const bytes = sizeOf(words, record);
    if (this.accounts === undefined) {
      const queuedBytes = this.ports.queues.bytes(queueOf(port, classOf(words, record)));
      return this.buffer.admit(queuedBytes + this.servingBytes[port - this.firstPort], bytes);
    }
    const ingress = words[record + Word.Port];
    const account = this.accounts[ingress - this.firstPort];
    const wasPaused = account.paused;
    const admitted = this.buffer.charge(account, bytes);
    if (account.paused !== wasPaused) this.announce(ingress, account, nowPs);
    return admitted;
  }

  private finishNext(): void {
    const nowPs = this.departures.earliestPs;
    const port = this.departures.pop();
    const bytes = this.servingBytes[port - this.firstPort];
    this.servingBytes[port - this.firstPort] = 0;
    if (this.accounts === undefined) {
      this.buffer.release(bytes);
    } else if (bytes > 0) {
      const ingress = this.servingIngress[port - this.firstPort];
      const account = this.accounts[ingress - this.firstPort];
      const wasPaused = account.paused;
      this.buffer.discharge(account, bytes);
      if (account.paused !== wasPaused) this.announce(ingress, account, nowPs);
    }
    this.startNext(port, nowPs);
  }

  private startNext(port: number, nowPs: number): void {
    const { ports } = this;
    if (ports.readyClasses(port) === 0) return;
    const trafficClass = lowestBit(ports.readyClasses(port));
    this.noteServing(port, ports.queues.first(queueOf(port, trafficClass)));
    this.sendQueued(port, trafficClass, nowPs);
    this.departures.push(ports.busyUntilPs(port), port);
  }

  private noteServing(port: number, record: number): void {
    const { words } = this.pool;
    this.servingBytes[port - this.firstPort] =
      classOf(words, record) === TrafficClass.Control ? 0 : sizeOf(words, record);
    this.servingIngress[port - this.firstPort] = words[record + Word.Port];
  }

  private announce(ingress: number, account: IngressAccount, nowPs: number): void {
    this.ports.sendPause(this.scheduler, ingress, account.paused ? 1 << TrafficClass.Data : 0, nowPs);
  }
}
