import type { Fabric } from '../../fabric/fabric.js';
import { Flag, PacketKind } from '../../protocol/header.js';
import { type PacketCounts, PortColumn } from '../../result/measurement.js';
import type { Router } from '../../topology/routing.js';
import type { Arrivals } from '../arrivals.js';
import type { Pool } from '../pool.js';
import type { Ports } from '../ports.js';
import { queueOf } from '../queues.js';
import { Bit, kindOf, sizeOf, TrafficClass, Word } from '../record.js';
import type { Scheduler, SimulationNode } from '../scheduler.js';

export interface SwitchSetup {
  readonly pool: Pool;
  readonly ports: Ports;
  readonly counts: PacketCounts;
  readonly scheduler: Scheduler;
  readonly fabric: Fabric;
  readonly router: Router;
  readonly firstPort: number;
  readonly portCount: number;
  /** How many of its ports, from the first, lead to hosts. */
  readonly hostPorts: number;
}

/** What every output-queued switch does: route, mark and trim. Subclasses differ in how they share out their buffer. */
export abstract class Switch implements SimulationNode {
  protected readonly pool: Pool;
  protected readonly ports: Ports;
  protected readonly scheduler: Scheduler;
  protected readonly fabric: Fabric;
  protected readonly firstPort: number;
  private readonly counts: PacketCounts;
  private readonly router: Router;
  private readonly hostPorts: number;

  constructor(setup: SwitchSetup) {
    this.pool = setup.pool;
    this.ports = setup.ports;
    this.scheduler = setup.scheduler;
    this.fabric = setup.fabric;
    this.firstPort = setup.firstPort;
    this.counts = setup.counts;
    this.router = setup.router;
    this.hostPorts = setup.hostPorts;
  }

  abstract run(arrivals: Arrivals, startPs: number, limitPs: number): number;

  protected route(words: Int32Array, record: number): number {
    const entropy = words[record + Word.SizeAndEntropy] >>> 16;
    return this.router.portFor(words[record + Word.Destination], words[record + Word.Connection], entropy);
  }

  /** Sends the oldest packet of a class, marked according to the queue that it heads. */
  protected sendQueued(port: number, trafficClass: number, startPs: number): void {
    const { queues } = this.ports;
    const queue = queueOf(port, trafficClass);
    if (queues.bytes(queue) > queues.markFromBytes(queue)) this.considerMarking(port, queue);
    this.ports.transmitQueued(this.scheduler, port, trafficClass, startPs);
  }

  /** Deals with a packet that its queue has no room for. True if it lives on, trimmed, in the control class. */
  protected trimOrDrop(port: number, record: number): boolean {
    const { words } = this.pool;
    const flags = words[record + Word.Flags];
    if (!this.fabric.switch.trimming || kindOf(words, record) !== PacketKind.Data || flags & Flag.Trimmed) {
      this.ports.drop(port, record);
      return false;
    }
    const lastHop = port - this.firstPort < this.hostPorts ? Flag.LastHop : 0;
    words[record + Word.Flags] =
      (flags & ~Bit.ClassMask) | (TrafficClass.Control << Bit.ClassShift) | Flag.Trimmed | lastHop;
    words[record + Word.SizeAndEntropy] -= Math.max(
      0,
      sizeOf(words, record) - this.fabric.transport.framing.trimmedBytes,
    );
    this.ports.count(port, PortColumn.Trimmed);
    this.counts.trimmed++;
    return true;
  }

  /** The control class has room of its own at every port. */
  protected enqueueControl(port: number, record: number): void {
    const { ports } = this;
    const bytes = ports.heldBytes(port, TrafficClass.Control) + sizeOf(this.pool.words, record);
    if (bytes > ports.queues.limitBytes(queueOf(port, TrafficClass.Control))) ports.drop(port, record);
    else ports.enqueue(port, TrafficClass.Control, record);
  }

  private considerMarking(port: number, queue: number): void {
    const { queues } = this.ports;
    const { words } = this.pool;
    const record = queues.first(queue);
    if (kindOf(words, record) !== PacketKind.Data || words[record + Word.Flags] & Flag.Marked) return;
    const fromBytes = queues.markFromBytes(queue);
    const rise = (queues.bytes(queue) - fromBytes) / (queues.markAllBytes(queue) - fromBytes);
    if (rise <= 1 && this.ports.draw(port) >= rise * (this.fabric.ecn?.maxProbability ?? 0)) return;
    words[record + Word.Flags] |= Flag.Marked;
    this.ports.count(port, PortColumn.Marked);
    this.counts.marked++;
  }
}

export function lowestBit(mask: number): number {
  return 31 - Math.clz32(mask & -mask);
}
