import { EventHeap } from '../../../core/event-heap.js';
import { PacketKind } from '../../../protocol/header.js';
import { packPathKey } from '../../../topology/routing/routing.js';
import type { Arrivals } from '../arrivals.js';
import { conditionAt } from '../link-faults.js';
import type { Port } from '../port.js';
import { forEachQueued } from '../queue.js';
import { kindOf, LinkLocalKind, laneOf, Meta, packMeta, TreeKind, VirtualLane, Word } from '../record.js';
import { type Account, LinkCreditAccount, OwnQueues } from './accounts.js';
import type { BackPressure } from './back-pressure.js';
import { Departures } from './departures.js';
import type { PortLoads } from './port-loads.js';
import { ReductionEngine } from './reduction-engine.js';
import { Switch, type SwitchSetup } from './switch.js';
import type { Telemetry } from './telemetry.js';
import type { BranchSetup } from './tree-branch.js';

export interface QueueingSetup extends SwitchSetup {
  /** At `portIndex * VirtualLane.Count + lane`. The first, which no packet comes in by, is that of `backPressure`. */
  readonly accounts: readonly Account[];
  readonly loads: PortLoads | undefined;
  readonly telemetry: Telemetry | undefined;
  readonly backPressure: BackPressure | undefined;
  /** Its positions in aggregation trees. */
  readonly branches: readonly BranchSetup[];
  /** The address that a connection's packets come from, as their headers would give it. */
  sourceOf(connection: number): number;
}

export enum SwitchEvent {
  /** Kept in `Departures`; its code orders it among the timers of one instant. */
  Departure,
  Report,
  Storm,
  GrantTurn,
  RequestAgain,
  ReorderTimeout,
  Reduced,
  Count = 8,
}

enum Code {
  /** Events of one instant go in order of their codes, and arrivals after them. */
  Arrival = 0x3fffffff,
}

/** While a packet waits here, its stamp holds its charge: its account times this, plus the bytes booked; 0 for none. */
const ACCOUNT_SCALE = 0x10000;
/** Loads go on being reported for this many intervals after the last packet, while they fade. */
const QUIET_REPORTS = 16;

/** A switch whose ports affect each other, through a buffer, flow control or the choice of port. Departures run in exact order. */
export class QueueingSwitch extends Switch {
  private readonly timers = new EventHeap();
  /** Only those that will free memory or start a packet; see `isFree`. Gains 6% over a heap of them all. */
  private readonly departures: Departures;
  /** At this time, all events up to this code have happened. */
  private settledPs = 0;
  private settledCode = 0;
  /** For each port, the charge of the packet being sent. */
  private readonly servingCharges: Float64Array;
  private readonly accounts: readonly Account[];
  private readonly reduction: ReductionEngine;
  private reportsLeft = 0;

  constructor(protected override readonly setup: QueueingSetup) {
    super(setup);
    this.accounts = setup.accounts;
    this.departures = new Departures(setup.ports.length);
    this.reduction = new ReductionEngine(
      setup.branches,
      setup.pool,
      setup.fabric.reduction?.delayPs ?? 0,
      (portIndex, record, nowPs) => {
        setup.ledger.injectedPackets++;
        this.dispatch(setup.ports[portIndex], record, 0, nowPs);
      },
    );
    this.servingCharges = new Float64Array(setup.ports.length);
    for (const [portIndex, port] of setup.ports.entries()) {
      if (port.link.faults.some((fault) => fault.pauses)) this.schedule(0, SwitchEvent.Storm, portIndex);
    }
  }

  override get firstWorkPs(): number {
    return this.timers.earliestPs;
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { pool, timers, departures } = this;
    const { records, count } = arrivals;
    for (let index = 0; ; ) {
      const nowPs = index < count ? startPs + pool.words[records[index] | Word.Time] : limitPs - 1;
      if (departures.earliestPs <= nowPs || timers.earliestPs <= nowPs) {
        this.fireNext();
      } else if (index < count) {
        const record = records[index++];
        const meta = pool.words[record | Word.Meta];
        this.settledPs = nowPs;
        this.settledCode = Code.Arrival;
        if (kindOf(meta) >= TreeKind.First) this.onFrame(record, meta, nowPs);
        else this.forward(record, meta, nowPs);
      } else {
        return Math.min(departures.earliestPs, timers.earliestPs);
      }
    }
  }

  override listWaits(): number[] {
    const waits: number[] = [];
    for (const port of this.ports) {
      for (let lane = VirtualLane.FirstData; lane < VirtualLane.Count; lane++) {
        if ((port.waiting & port.paused & (1 << lane)) === 0) continue;
        const accounts = new Set<number>();
        forEachQueued(this.pool, port.queueOf(lane), (record) =>
          accounts.add(Math.floor(this.pool.stampOf(record) / ACCOUNT_SCALE)),
        );
        accounts.delete(0);
        for (const account of accounts)
          waits.push(this.firstPort * VirtualLane.Count + account, port.number * VirtualLane.Count + lane);
      }
    }
    return waits;
  }

  schedule(timePs: number, event: SwitchEvent, index: number): void {
    this.timers.push(timePs, index * SwitchEvent.Count + event);
  }

  /** Sends a packet that the switch has made itself, or has held back. It needs no room, and keeps the charge given. */
  originate(record: number, charge: number, nowPs: number): void {
    this.setup.ledger.injectedPackets++;
    const port = this.route(record, nowPs);
    if (port === undefined) this.release(charge, nowPs);
    else this.dispatch(port, record, charge, nowPs);
  }

  protected forward(record: number, meta: number, nowPs: number): void {
    const account = this.ingressOf(record) * VirtualLane.Count + laneOf(meta);
    const port = this.route(record, nowPs);
    if (laneOf(meta) === VirtualLane.Control) {
      if (port !== undefined) this.dispatch(port, record, 0, nowPs);
      return;
    }
    const bytes = meta & Meta.SizeMask;
    if (port === undefined) {
      // The sender may have spent credit on it.
      this.release(this.book(account, bytes, 0, this.ports[0], nowPs), nowPs);
      return;
    }
    const lane = laneOf(this.pool.words[record | Word.Meta]);
    let charge = this.book(
      account,
      bytes,
      port.busyUntilPs > nowPs ? port.heldBytes(lane) : port.bytesIn(lane),
      port,
      nowPs,
    );
    if (charge === 0) {
      const victim =
        this.accounts[account] instanceof OwnQueues ? this.chooseVictim(port, lane, this.charged(record, 0)) : record;
      if (this.trimOrDrop(port, victim)) this.dispatch(port, victim, 0, nowPs);
      return;
    }
    if (this.setup.backPressure?.isJammed(port, lane) && kindOf(meta) === PacketKind.Data) {
      charge = this.pushBack(this.setup.backPressure, port, record, charge, nowPs);
    }
    this.dispatch(port, record, charge, nowPs);
  }

  /** Gives the charge, or 0 if there is no room. */
  protected book(account: number, bytes: number, heldBytes: number, egress: Port, nowPs: number): number {
    return this.accounts[account].admit(bytes, heldBytes, egress, nowPs) ? account * ACCOUNT_SCALE + bytes : 0;
  }

  protected charged(record: number, charge: number): number {
    this.pool.doubles[record >> 1] = charge;
    return record;
  }

  protected onDeparture(portIndex: number, nowPs: number): void {
    this.release(this.servingCharges[portIndex], nowPs);
    this.startNext(this.ports[portIndex], nowPs);
  }

  protected onTimer(event: SwitchEvent, portIndex: number, nowPs: number): void {
    if (event === SwitchEvent.Reduced) {
      this.reduction.onDelayOver(nowPs);
      return;
    }
    if (event === SwitchEvent.Report) {
      const isLoaded = this.setup.loads?.report(
        nowPs,
        (port) => this.setup.forwarder?.seesDead(port.number - this.firstPort, nowPs) === true,
      );
      this.reportsLeft = isLoaded ? this.reportsLeft - 1 : 0;
      if (this.reportsLeft > 0)
        this.schedule(nowPs + (this.setup.fabric.routing.reportIntervalPs ?? 0), SwitchEvent.Report, 0);
      return;
    }
    const port = this.ports[portIndex];
    const { paused, untilPs } = conditionAt(port.link.faults, nowPs);
    if (port.hold(paused ? this.setup.lanes.losslessMask : 0, nowPs)) this.setup.counts.pauses++;
    this.startNext(port, nowPs);
    if (untilPs !== Infinity) this.schedule(untilPs, SwitchEvent.Storm, portIndex);
  }

  private fireNext(): void {
    const { departures, timers } = this;
    const { earliestPs: nowPs, earliestPortIndex: portIndex } = departures;
    if (
      timers.earliestPs < nowPs ||
      (timers.earliestPs === nowPs && timers.earliestCode < portIndex * SwitchEvent.Count)
    ) {
      this.fireTimer(timers.earliestPs, timers.pop());
      return;
    }
    departures.removeEarliest();
    this.settle(nowPs, portIndex * SwitchEvent.Count);
    this.ports[portIndex].listed = false;
    this.onDeparture(portIndex, nowPs);
  }

  private fireTimer(nowPs: number, code: number): void {
    this.settle(nowPs, code);
    this.onTimer(code % SwitchEvent.Count, (code / SwitchEvent.Count) | 0, nowPs);
  }

  private settle(nowPs: number, code: number): void {
    if (nowPs !== this.settledPs || code > this.settledCode) this.settledCode = code;
    this.settledPs = nowPs;
  }

  /** A port is listed while its departure is awaited. One that was sending with nothing to do afterwards is listed now. */
  private isFree(port: Port, nowPs: number): boolean {
    if (port.listed) return false;
    const { busyUntilPs } = port;
    const portIndex = port.number - this.firstPort;
    if (busyUntilPs < nowPs || (busyUntilPs === nowPs && portIndex * SwitchEvent.Count <= this.settledCode))
      return true;
    this.awaitDeparture(port, 0);
    return false;
  }

  private onFrame(frame: number, meta: number, nowPs: number): void {
    const portIndex = this.ingressOf(frame);
    if (kindOf(meta) < LinkLocalKind.First) {
      this.onTreePacket(frame, meta, portIndex, nowPs);
      return;
    }
    if (kindOf(meta) === LinkLocalKind.LoadReport) {
      this.setup.loads?.onReport(portIndex, frame);
      return;
    }
    this.ports[portIndex].obey(frame, nowPs);
    this.startNext(this.ports[portIndex], nowPs);
  }

  /** Its slot is its room, so it takes none of the buffer, and its link has the credit back at once. */
  private onTreePacket(record: number, meta: number, portIndex: number, nowPs: number): void {
    const account = this.accounts[portIndex * VirtualLane.Count + laneOf(meta)];
    this.setup.ledger.consumedPackets++;
    if (account instanceof LinkCreditAccount) account.release(meta & Meta.SizeMask, nowPs);
    const duePs = this.reduction.receive(record, portIndex, nowPs);
    if (duePs !== Infinity) this.schedule(duePs, SwitchEvent.Reduced, 0);
  }

  private dispatch(port: Port, record: number, charge: number, nowPs: number): void {
    const meta = this.pool.words[record | Word.Meta];
    const lane = laneOf(meta);
    const { loads, telemetry } = this.setup;
    if (loads !== undefined) loads.onQueued(port.number - this.firstPort, meta & Meta.SizeMask, nowPs);
    if ((port.paused & (1 << lane)) === 0 && this.isFree(port, nowPs)) {
      telemetry?.stamp(port, port.number - this.firstPort, record, 0, nowPs);
      port.transmit(record, nowPs);
      if (charge !== 0) this.awaitDeparture(port, charge);
      this.keepReporting(nowPs);
    } else if (lane === VirtualLane.Control) {
      this.enqueueControl(port, this.charged(record, 0));
    } else {
      port.enqueue(lane, this.charged(record, charge), meta & Meta.SizeMask);
    }
  }

  private startNext(port: Port, nowPs: number): void {
    if ((port.waiting & ~port.paused) === 0 || !this.isFree(port, nowPs)) return;
    const lane = port.nextLane();
    const head = port.headOf(lane);
    const charge = this.pool.stampOf(head);
    this.setup.telemetry?.stamp(port, port.number - this.firstPort, head, port.queuedBytes, nowPs);
    this.sendQueued(port, lane, nowPs);
    this.awaitDeparture(port, charge);
    this.keepReporting(nowPs);
  }

  private awaitDeparture(port: Port, charge: number): void {
    port.listed = true;
    this.servingCharges[port.number - this.firstPort] = charge;
    this.departures.add(port.busyUntilPs, port.number - this.firstPort);
  }

  private keepReporting(nowPs: number): void {
    const { reportIntervalPs } = this.setup.fabric.routing;
    if (reportIntervalPs === undefined) return;
    if (this.reportsLeft === 0) this.schedule(nowPs + reportIntervalPs, SwitchEvent.Report, 0);
    this.reportsLeft = QUIET_REPORTS;
  }

  private release(charge: number, nowPs: number): void {
    if (charge === 0) return;
    const account = Math.floor(charge / ACCOUNT_SCALE);
    this.accounts[account].release(charge - account * ACCOUNT_SCALE, nowPs);
  }

  /** Tells the sender, and moves the packet off its link's account if there is room. Gives its new charge. */
  private pushBack(backPressure: BackPressure, port: Port, record: number, charge: number, nowPs: number): number {
    const { words, scratch } = this.pool;
    const connection = words[record | Word.Connection];
    const bytes = words[record | Word.Meta] & Meta.SizeMask;
    const pairs = backPressure.pairsToTell(port, connection, nowPs);
    if (pairs > 0) {
      const service = this.setup.lanes.services[laneOf(words[record | Word.Meta])];
      words[scratch + Word.Path] = packPathKey(connection, words[record | Word.Sequence] & 0xffff);
      words[scratch + Word.Destination] = this.setup.sourceOf(connection);
      words[scratch + Word.Meta] = packMeta(
        PacketKind.Cnp,
        VirtualLane.Control,
        service?.transport.framing.controlBytes ?? 0,
      );
      words[scratch + Word.Connection] = connection;
      words[scratch + Word.Sequence] = pairs;
      this.originate(scratch, 0, nowPs);
    }
    if (!backPressure.buffer.take(bytes)) return charge;
    this.release(charge, nowPs);
    return bytes;
  }
}
