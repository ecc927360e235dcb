import { EventHeap } from '../../core/event-heap.js';
import type { Arrivals } from '../arrivals.js';
import type { Port } from '../port.js';
import { kindOf, LinkLocalKind, Meta, portOfStamp, TrafficClass, Word } from '../record.js';
import type { IngressAccount, SharedBuffer } from './shared-buffer.js';
import { Switch, type SwitchSetup } from './switch.js';

/** A switch whose ports draw on one buffer, with or without PFC. Departures free it, so they run in exact time order. */
export class SharedBufferSwitch extends Switch {
  /** The last bits of the packets being sent, by the port's place in the switch. */
  private readonly departures = new EventHeap();
  /** For each port, the place of the one by which the packet being sent came. */
  private readonly servingIngress: number[];

  constructor(
    setup: SwitchSetup,
    private readonly buffer: SharedBuffer,
    /** One for each port if the data class is lossless. */
    private readonly accounts: readonly IngressAccount[] | undefined,
  ) {
    super(setup);
    this.servingIngress = setup.ports.map(() => 0);
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { pool, departures } = this;
    const { records, count } = arrivals;
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const nowPs = startPs + Math.floor(pool.stampOf(record));
      while (departures.earliestPs <= nowPs) this.finishNext();
      if (kindOf(pool.words[record | Word.Meta]) === LinkLocalKind.Pause) this.onPause(record, nowPs);
      else this.forward(record, nowPs);
    }
    while (departures.earliestPs < limitPs) this.finishNext();
    return departures.earliestPs;
  }

  private ingressOf(record: number): number {
    return portOfStamp(this.pool.stampOf(record)) - this.firstPort;
  }

  private onPause(frame: number, nowPs: number): void {
    const port = this.ports[this.ingressOf(frame)];
    port.obeyPause(this.pool.words[frame + Word.Sequence], nowPs);
    if (port.busyUntilPs <= nowPs) this.startNext(port, nowPs);
  }

  private forward(record: number, nowPs: number): void {
    const port = this.route(record);
    const meta = this.pool.words[record | Word.Meta];
    let trafficClass = meta >>> Meta.ClassShift;
    if (trafficClass !== TrafficClass.Control && !this.admit(port, record, meta & Meta.SizeMask, nowPs)) {
      if (!this.trimOrDrop(port, record)) return;
      trafficClass = TrafficClass.Control;
    }
    if (port.busyUntilPs <= nowPs && (port.paused & (1 << trafficClass)) === 0) {
      port.transmit(record, nowPs);
      this.awaitDeparture(port, this.ingressOf(record));
    } else if (trafficClass === TrafficClass.Control) {
      this.enqueueControl(port, record);
    } else {
      port.enqueue(trafficClass, record, meta & Meta.SizeMask);
    }
  }

  private admit(port: Port, record: number, bytes: number, nowPs: number): boolean {
    if (this.accounts === undefined) {
      return this.buffer.admit(port.busyUntilPs > nowPs ? port.heldBytes(TrafficClass.Data) : 0, bytes);
    }
    const ingress = this.ingressOf(record);
    const account = this.accounts[ingress];
    const wasPaused = account.paused;
    const admitted = this.buffer.charge(account, bytes);
    if (account.paused !== wasPaused) this.announce(ingress, account, nowPs);
    return admitted;
  }

  private awaitDeparture(port: Port, ingress: number): void {
    this.servingIngress[port.number - this.firstPort] = ingress;
    this.departures.push(port.busyUntilPs, port.number - this.firstPort);
  }

  private finishNext(): void {
    const nowPs = this.departures.earliestPs;
    const place = this.departures.pop();
    const port = this.ports[place];
    if (port.serving >>> Meta.ClassShift !== TrafficClass.Control) {
      this.release(this.servingIngress[place], port.serving & Meta.SizeMask, nowPs);
    }
    this.startNext(port, nowPs);
  }

  private release(ingress: number, bytes: number, nowPs: number): void {
    if (this.accounts === undefined) {
      this.buffer.release(bytes);
      return;
    }
    const account = this.accounts[ingress];
    const wasPaused = account.paused;
    this.buffer.discharge(account, bytes);
    if (account.paused !== wasPaused) this.announce(ingress, account, nowPs);
  }

  private startNext(port: Port, nowPs: number): void {
    if ((port.waiting & ~port.paused) === 0) return;
    const trafficClass = port.nextClass();
    const ingress = this.ingressOf(port.queueOf(trafficClass).head);
    this.sendQueued(port, trafficClass, nowPs);
    this.awaitDeparture(port, ingress);
  }

  private announce(ingress: number, account: IngressAccount, nowPs: number): void {
    this.ports[ingress].sendPause(account.paused ? 1 << TrafficClass.Data : 0, nowPs);
  }
}
