import type { Fabric } from '../../fabric/fabric.js';
import { Flag, PacketKind } from '../../protocol/header.js';
import { type PacketCounts, PortColumn } from '../../result/measurement.js';
import type { Router } from '../../topology/routing.js';
import type { Arrivals } from '../arrivals.js';
import type { Pool } from '../pool.js';
import type { Port } from '../port.js';
import { kindOf, Meta, TrafficClass, Word } from '../record.js';
import type { SimulationNode } from '../scheduler.js';

export interface SwitchSetup {
  readonly pool: Pool;
  readonly counts: PacketCounts;
  readonly fabric: Fabric;
  readonly router: Router;
  /** They have consecutive numbers. */
  readonly ports: readonly Port[];
  /** How many of its ports, from the first, lead to hosts. */
  readonly hostPorts: number;
}

/** What every output-queued switch does: route, mark and trim. Subclasses differ in how they share out their buffer. */
export abstract class Switch implements SimulationNode {
  protected readonly pool: Pool;
  protected readonly ports: readonly Port[];
  protected readonly fabric: Fabric;
  protected readonly firstPort: number;
  private readonly counts: PacketCounts;
  private readonly router: Router;
  private readonly hostPorts: number;

  constructor(setup: SwitchSetup) {
    this.pool = setup.pool;
    this.ports = setup.ports;
    this.fabric = setup.fabric;
    this.firstPort = setup.ports[0].number;
    this.counts = setup.counts;
    this.router = setup.router;
    this.hostPorts = setup.hostPorts;
  }

  abstract run(arrivals: Arrivals, startPs: number, limitPs: number): number;

  prefetch(): number {
    return this.ports.length ^ this.router.salt;
  }

  protected route(record: number): Port {
    const { words } = this.pool;
    return this.ports[this.router.portFor(words[record | Word.Destination], words[record | Word.Path])];
  }

  /** Sends the oldest packet of a class, marked according to the queue that it heads. */
  protected sendQueued(port: Port, trafficClass: number, startPs: number): void {
    if (trafficClass !== TrafficClass.Control && port.data.bytes > port.link.markFromBytes) this.considerMarking(port);
    port.transmitQueued(trafficClass, startPs);
  }

  /** Deals with a packet that its queue has no room for. True if it lives on, trimmed, in the control class. */
  protected trimOrDrop(port: Port, record: number): boolean {
    const { words } = this.pool;
    const meta = words[record + Word.Meta];
    if (!this.fabric.switch.trimming || kindOf(meta) !== PacketKind.Data || meta & (Flag.Trimmed << Meta.HeaderShift)) {
      port.drop(record, PortColumn.Dropped);
      return false;
    }
    const flags = Flag.Trimmed | (port.number - this.firstPort < this.hostPorts ? Flag.LastHop : 0);
    const bytes = Math.min(meta & Meta.SizeMask, this.fabric.transport.framing.trimmedBytes);
    const kept = meta & ~(Meta.ClassMask | Meta.SizeMask);
    words[record + Word.Meta] = kept | (TrafficClass.Control << Meta.ClassShift) | (flags << Meta.HeaderShift) | bytes;
    port.count(PortColumn.Trimmed);
    this.counts.trimmed++;
    return true;
  }

  /** The control class has room of its own at every port. */
  protected enqueueControl(port: Port, record: number): void {
    const bytes = this.pool.words[record | Word.Meta] & Meta.SizeMask;
    if (port.heldBytes(TrafficClass.Control) + bytes > port.link.controlLimitBytes)
      port.drop(record, PortColumn.Dropped);
    else port.enqueue(TrafficClass.Control, record, bytes);
  }

  private considerMarking(port: Port): void {
    const { words } = this.pool;
    const { head, bytes } = port.data;
    const { markFromBytes, markAllBytes } = port.link;
    const meta = words[head + Word.Meta];
    if (kindOf(meta) !== PacketKind.Data || meta & (Flag.Marked << Meta.HeaderShift)) return;
    const rise = (bytes - markFromBytes) / (markAllBytes - markFromBytes);
    if (rise <= 1 && port.draw() >= rise * (this.fabric.ecn?.maxProbability ?? 0)) return;
    words[head + Word.Meta] = meta | (Flag.Marked << Meta.HeaderShift);
    port.count(PortColumn.Marked);
    this.counts.marked++;
  }
}
