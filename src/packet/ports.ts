import { fractionOf, nextState } from '../core/random.js';
import { psPerByte } from '../core/units.js';
import { Flag } from '../protocol/header.js';
import { type PacketCounts, PortColumn } from '../result/measurement.js';
import type { LinkFault } from '../topology/faults.js';
import { conditionAt, type PortCondition } from './link-faults.js';
import type { Pool } from './pool.js';
import { type QueueLimits, Queues, queueOf } from './queues.js';
import { Bit, classOf, copyPacket, LinkLocalKind, sizeOf, TrafficClass, Word } from './record.js';
import type { Scheduler } from './scheduler.js';

// What a transmission touches fits one cache line: five doubles, then six words.
enum Value {
  BusyUntilPs,
  PsPerByte,
  /** The link's latency and that of the switch at its end. */
  DelayPs,
  SentBytes,
  /** Transmissions from this time on must consult the port's faults. */
  FaultFromPs,
  Count = 8,
}

enum Field {
  PeerPort = 10,
  /** The peer's index in this node's scheduler, or -1 if it has another. */
  PeerMember,
  LeadBytes,
  SentPackets,
  /** Classes with a packet queued in the low byte, paused classes in the next. */
  Classes,
  /** The class and the size of the packet last sent. */
  Serving,
  Count,
}

const PAUSED_SHIFT = 8;
const CLASSES_MASK = 0xff;
const SERVING_CLASS_SHIFT = 16;

export interface PortSetup {
  readonly peerPort: number;
  readonly peerMember: number;
  readonly rateGbps: number;
  readonly linkPs: number;
  readonly peerLatencyPs: number;
  readonly leadBytes: number;
  readonly limits: readonly QueueLimits[];
  readonly randomKey: number;
  readonly faults: readonly LinkFault[] | undefined;
}

interface FaultyPort {
  readonly setup: PortSetup;
  condition: PortCondition;
}

/** The sending end of every link: its queues, its pause state, its faults and its counters. */
export class Ports {
  readonly queues: Queues;
  /** A row of `PortColumn` for each port. Complete only after `measure`. */
  private readonly counters: Float64Array;
  private readonly values: Float64Array;
  private readonly fields: Int32Array;
  private readonly randomStates: Int32Array;
  private readonly linkPs: Float64Array;
  private readonly faulty = new Map<number, FaultyPort>();

  constructor(
    private readonly pool: Pool,
    private readonly counts: PacketCounts,
    private readonly portCount: number,
  ) {
    this.queues = new Queues(pool, portCount);
    this.counters = new Float64Array(portCount * PortColumn.Count);
    this.values = new Float64Array(portCount * Value.Count);
    this.fields = new Int32Array(this.values.buffer);
    this.randomStates = new Int32Array(portCount);
    this.linkPs = new Float64Array(portCount);
  }

  connect(port: number, setup: PortSetup): void {
    const { values, fields } = this;
    values[port * Value.Count + Value.DelayPs] = setup.linkPs + setup.peerLatencyPs;
    fields[port * Field.Count + Field.PeerPort] = setup.peerPort;
    fields[port * Field.Count + Field.PeerMember] = setup.peerMember;
    this.randomStates[port] = setup.randomKey;
    this.linkPs[port] = setup.linkPs;
    const condition = conditionAt(setup.faults ?? [], 0);
    if (setup.faults !== undefined) this.faulty.set(port, { setup, condition });
    this.apply(port, setup, condition);
  }

  busyUntilPs(port: number): number {
    return this.values[port * Value.Count + Value.BusyUntilPs];
  }

  /** A bit for each class that has a packet queued and is not paused. */
  readyClasses(port: number): number {
    const classes = this.fields[port * Field.Count + Field.Classes];
    return classes & ~(classes >> PAUSED_SHIFT) & CLASSES_MASK;
  }

  isPaused(port: number, trafficClass: number): boolean {
    return (this.fields[port * Field.Count + Field.Classes] & (1 << (PAUSED_SHIFT + trafficClass))) !== 0;
  }

  /** What a class holds of a busy port's buffer: a packet counts until its last bit has left. */
  heldBytes(port: number, trafficClass: number): number {
    const serving = this.fields[port * Field.Count + Field.Serving];
    const servingBytes = serving >> SERVING_CLASS_SHIFT === trafficClass ? serving & Bit.SizeMask : 0;
    return this.queues.bytes(queueOf(port, trafficClass)) + servingBytes;
  }

  /** A draw from the port's own stream. */
  draw(port: number): number {
    this.randomStates[port] = nextState(this.randomStates[port]);
    return fractionOf(this.randomStates[port]);
  }

  count(port: number, column: PortColumn): void {
    this.counters[port * PortColumn.Count + column]++;
  }

  enqueue(port: number, trafficClass: number, record: number): void {
    this.queues.push(queueOf(port, trafficClass), record);
    this.fields[port * Field.Count + Field.Classes] |= 1 << trafficClass;
  }

  /** Sends the oldest packet of a class. */
  transmitQueued(scheduler: Scheduler, port: number, trafficClass: number, startPs: number): void {
    const queue = queueOf(port, trafficClass);
    this.transmit(scheduler, port, this.queues.first(queue), startPs);
    if (!this.queues.shift(queue)) this.fields[port * Field.Count + Field.Classes] &= ~(1 << trafficClass);
  }

  /** Starts a packet on an idle port, and posts it to the far end at once. */
  transmit(scheduler: Scheduler, port: number, record: number, startPs: number): void {
    const { values, fields } = this;
    const valueRow = port * Value.Count;
    const fieldRow = port * Field.Count;
    const { words } = this.pool;
    const bytes = sizeOf(words, record);
    const lost = startPs >= values[valueRow + Value.FaultFromPs] && this.losesToFault(port, record, startPs);
    const perBytePs = values[valueRow + Value.PsPerByte];
    values[valueRow + Value.BusyUntilPs] = startPs + Math.ceil(bytes * perBytePs);
    values[valueRow + Value.SentBytes] += bytes;
    fields[fieldRow + Field.SentPackets]++;
    fields[fieldRow + Field.Serving] = bytes | (classOf(words, record) << SERVING_CLASS_SHIFT);
    if (words[record + Word.Flags] & Flag.Opening) this.count(port, PortColumn.Connections);
    if (lost) return;
    const leadPs = Math.ceil(Math.min(bytes, fields[fieldRow + Field.LeadBytes]) * perBytePs);
    const posted = this.post(scheduler, fieldRow, startPs + leadPs + values[valueRow + Value.DelayPs]);
    copyPacket(this.pool.words, record, posted);
  }

  /** Tells the far end which of its classes are paused from now on. */
  sendPause(scheduler: Scheduler, port: number, pausedClasses: number, nowPs: number): void {
    const frame = this.post(scheduler, port * Field.Count, nowPs + this.linkPs[port]);
    this.pool.words[frame + Word.Flags] = LinkLocalKind.Pause;
    this.pool.words[frame + Word.Sequence] = pausedClasses;
  }

  /** Obeys a pause frame that arrived at this port. A packet already begun is finished. */
  obeyPause(port: number, pausedClasses: number, nowPs: number): void {
    const field = port * Field.Count + Field.Classes;
    const wasPaused = this.fields[field] >> PAUSED_SHIFT !== 0;
    this.fields[field] = (this.fields[field] & CLASSES_MASK) | (pausedClasses << PAUSED_SHIFT);
    if (wasPaused === (pausedClasses !== 0)) return;
    // Each pause adds its end less its start.
    this.counters[port * PortColumn.Count + PortColumn.PausedPs] += wasPaused ? nowPs : -nowPs;
    if (wasPaused) return;
    this.count(port, PortColumn.Pauses);
    this.counts.pauses++;
  }

  /** Ends a packet that found no room at this port. */
  drop(port: number, record: number): void {
    this.count(port, PortColumn.Dropped);
    this.counts.dropped++;
    this.pool.releaseExtension(record);
  }

  queuedBytes(port: number): number {
    let bytes = 0;
    for (let trafficClass = 0; trafficClass < TrafficClass.Count; trafficClass++) {
      bytes += this.queues.bytes(queueOf(port, trafficClass));
    }
    return bytes;
  }

  /** Bytes whose last bit has left by `nowPs`. */
  finishedBytes(port: number, nowPs: number): number {
    const unsentPs = Math.max(0, this.busyUntilPs(port) - nowPs);
    const row = port * Value.Count;
    return (
      this.values[row + Value.SentBytes] - (unsentPs > 0 ? Math.ceil(unsentPs / this.values[row + Value.PsPerByte]) : 0)
    );
  }

  measure(nowPs: number): Float64Array {
    const rows = this.counters.slice();
    for (let port = 0; port < this.portCount; port++) {
      const row = port * PortColumn.Count;
      rows[row + PortColumn.SentBytes] = this.finishedBytes(port, nowPs);
      rows[row + PortColumn.SentPackets] = this.fields[port * Field.Count + Field.SentPackets] >>> 0;
      rows[row + PortColumn.PeakQueueBytes] = this.queues.peakBytes(queueOf(port, TrafficClass.Data));
      if (this.fields[port * Field.Count + Field.Classes] >> PAUSED_SHIFT !== 0)
        rows[row + PortColumn.PausedPs] += nowPs;
    }
    return rows;
  }

  forEachPacket(visit: (record: number) => void): void {
    for (let queue = 0; queue < this.portCount * TrafficClass.Count; queue++) this.queues.forEach(queue, visit);
  }

  private post(scheduler: Scheduler, fieldRow: number, timePs: number): number {
    const member = this.fields[fieldRow + Field.PeerMember];
    const peerPort = this.fields[fieldRow + Field.PeerPort];
    return member >= 0 ? scheduler.reserve(member, peerPort, timePs) : scheduler.outside.reserveAt(peerPort, timePs);
  }

  private apply(port: number, setup: PortSetup, condition: PortCondition): void {
    const row = port * Value.Count;
    this.values[row + Value.PsPerByte] = psPerByte(setup.rateGbps * condition.rateShare);
    this.values[row + Value.FaultFromPs] = condition.lossRate > 0 ? 0 : condition.untilPs;
    // A slowed link cannot feed a cut-through port at full rate.
    this.fields[port * Field.Count + Field.LeadBytes] = condition.rateShare < 1 ? Bit.SizeMask : setup.leadBytes;
    for (let trafficClass = 0; trafficClass < setup.limits.length; trafficClass++) {
      this.queues.setLimits(queueOf(port, trafficClass), setup.limits[trafficClass], condition.queueShare);
    }
  }

  private losesToFault(port: number, record: number, startPs: number): boolean {
    const faulty = this.faulty.get(port) as FaultyPort;
    if (startPs >= faulty.condition.untilPs) {
      faulty.condition = conditionAt(faulty.setup.faults ?? [], startPs);
      this.apply(port, faulty.setup, faulty.condition);
    }
    if (faulty.condition.lossRate === 0 || this.draw(port) >= faulty.condition.lossRate) return false;
    this.count(port, PortColumn.Lost);
    this.counts.lostOnLinks++;
    this.counts.dropped++;
    this.pool.releaseExtension(record);
    return true;
  }
}
