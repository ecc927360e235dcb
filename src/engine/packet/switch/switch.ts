import type { Fabric } from '../../../fabric/fabric.js';
import { Flag } from '../../../protocol/header.js';
import { type Ledger, type PacketCounts, PortColumn } from '../../../result/measurement.js';
import type { ClosRouter } from '../../../topology/routing/clos-router.js';
import type { Arrivals } from '../arrivals.js';
import type { Lanes } from '../lanes.js';
import type { Pool } from '../pool.js';
import type { Port } from '../port.js';
import { lastOf } from '../queue.js';
import { laneOf, Meta, VirtualLane, Word } from '../record.js';
import type { SimulationNode } from '../scheduler.js';
import type { Forwarder } from './forwarder.js';
import { isMarkable, markingRise, trimmedMeta } from './treatment.js';

export interface SwitchSetup {
  readonly pool: Pool;
  readonly counts: PacketCounts;
  readonly ledger: Ledger;
  readonly fabric: Fabric;
  readonly lanes: Lanes;
  /** They have consecutive numbers. */
  readonly ports: readonly Port[];
  /** One of these two: hashing on a healthy Clos needs no table. */
  readonly router: ClosRouter | undefined;
  readonly forwarder: Forwarder | undefined;
}

export interface SwitchNode extends SimulationNode {
  /** When it first has work that no packet brings. */
  readonly firstWorkPs: number;
  /** Packets that it holds outside its ports' queues. */
  countHeld(): number;
  /** Pairs of a port and lane that packets came in by, and one that holds them back, each as `port * Lane.Count + lane`. */
  listWaits(): number[];
}

/** What every output-queued switch does: route, mark and trim. Subclasses differ in how they share out their buffer. */
export abstract class Switch implements SwitchNode {
  protected readonly pool: Pool;
  protected readonly ports: readonly Port[];
  private readonly router: ClosRouter | undefined;
  protected readonly firstPort: number;

  constructor(protected readonly setup: SwitchSetup) {
    this.pool = setup.pool;
    this.ports = setup.ports;
    this.router = setup.router;
    this.firstPort = setup.ports[0].number;
  }

  get firstWorkPs(): number {
    return Infinity;
  }

  abstract run(arrivals: Arrivals, startPs: number, limitPs: number): number;

  /** Reading the ports gains 4% on the lossless fabrics. */
  prefetch(head: number, tail: number): number {
    const { ports } = this;
    let read = this.router?.salt ?? 0;
    if (tail - head > ports.length * Word.Count) for (const port of ports) read ^= port.prefetch();
    return read;
  }

  countHeld(): number {
    return 0;
  }

  listWaits(): number[] {
    return [];
  }

  /** The index of the port by which a packet came. */
  protected ingressOf(record: number): number {
    return this.pool.words[record | Word.Port] - this.firstPort;
  }

  /** The port to leave by; the packet's lane may change. With no route, the packet has been dropped. */
  protected route(record: number, nowPs: number): Port | undefined {
    const { router } = this;
    if (router === undefined) return this.routeByTable(record, nowPs);
    const { words } = this.pool;
    return this.ports[router.portFor(words[record | Word.Destination], words[record | Word.Path])];
  }

  // Rare branches of the per-packet path are methods of their own, because V8 inlines only so many bytes in all.
  private routeByTable(record: number, nowPs: number): Port | undefined {
    const portIndex = (this.setup.forwarder as Forwarder).portIndexFor(record, nowPs);
    if (portIndex >= 0) return this.ports[portIndex];
    this.setup.counts.unroutable++;
    this.setup.counts.dropped++;
    this.pool.releaseExtension(record);
    return undefined;
  }

  /** Sends the oldest packet of a lane, marked according to the queue that it heads. */
  protected sendQueued(port: Port, lane: number, startPs: number): void {
    if (lane !== VirtualLane.Control && port.bytesIn(lane) > port.link.markFromBytes)
      this.considerMarking(port, lane, startPs);
    port.transmitQueued(lane, startPs);
  }

  /** The packet that a port's own full queue gives up: the newcomer, or the one queued last, whose position it then takes. */
  protected chooseVictim(port: Port, lane: number, record: number): number {
    const { pool } = this;
    // Always refusing the newcomer would lock out whichever sender's packets come just after a departure.
    if (
      lane === VirtualLane.Control ||
      port.headOf(lane) === 0 ||
      !this.setup.fabric.switch.eitherVictim ||
      port.draw() >= 0.5
    )
      return record;
    const last = lastOf(pool, port.queueOf(lane));
    pool.copyRecord(last, pool.scratch);
    pool.copyRecord(record, last);
    const grownBytes =
      (pool.words[record + Word.Meta] & Meta.SizeMask) - (pool.words[pool.scratch + Word.Meta] & Meta.SizeMask);
    port.grow(lane, grownBytes);
    return pool.scratch;
  }

  /** Deals with a packet that its queue has no room for. True if it lives on, trimmed, in the control lane. */
  protected trimOrDrop(port: Port, record: number): boolean {
    const { words } = this.pool;
    const meta = words[record + Word.Meta];
    const trimmed = trimmedMeta(meta, this.setup.lanes.services[laneOf(meta)], port.link.setup.toHost);
    if (trimmed === 0) {
      port.drop(record, PortColumn.Dropped);
      return false;
    }
    words[record + Word.Meta] = trimmed;
    port.count(PortColumn.Trimmed);
    this.setup.counts.trimmed++;
    return true;
  }

  /** The control lane has room of its own at every port. */
  protected enqueueControl(port: Port, record: number): void {
    const bytes = this.pool.words[record | Word.Meta] & Meta.SizeMask;
    if (port.heldBytes(VirtualLane.Control) + bytes > port.link.controlLimitBytes)
      port.drop(record, PortColumn.Dropped);
    else port.enqueue(VirtualLane.Control, record, bytes);
  }

  private considerMarking(port: Port, lane: number, nowPs: number): void {
    const { words } = this.pool;
    const head = port.headOf(lane);
    const bytes = port.bytesIn(lane);
    const { setup, queueShare, psPerByte } = port.link;
    const marking = setup.markings[lane];
    const meta = words[head + Word.Meta];
    if (marking === undefined || !isMarkable(meta)) return;
    const isVictim = !marking.victims && port.resumedAtPs > 0 && nowPs - port.resumedAtPs < bytes * psPerByte;
    if (bytes <= marking.fromBytes * queueShare || isVictim) return;
    const rise = markingRise(marking, bytes, queueShare);
    if (rise <= 1 && port.draw() >= rise * marking.maxProbability) return;
    words[head + Word.Meta] = meta | (Flag.Marked << Meta.HeaderShift);
    port.count(PortColumn.Marked);
    setup.counts.marked++;
  }
}
