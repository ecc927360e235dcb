import { fractionOf, nextState } from '../core/random.js';
import { Flag } from '../protocol/header.js';
import { PortColumn } from '../result/measurement.js';
import { Link } from './link.js';
import { Queue } from './queue.js';
import { LinkLocalKind, Meta, TrafficClass, Word } from './record.js';

enum Limit {
  /** Counts are moved to the ledger at this, so that on the port they stay small integers. */
  HotBytes = 0x20000000,
}

/** The sending end of one link: its queues, its pause state and its counters. */
export class Port {
  // What every packet touches comes first, to share a cache line.
  /** A bit for each class that has a packet queued. */
  waiting = 0;
  /** The meta word of the packet last sent. */
  serving = 0;
  link: Link;
  readonly number: number = 0;
  private hotBytes = 0;
  private hotPackets = 0;
  private readonly peerPort: number = 0;
  /** The far end's index in its scheduler. */
  private readonly peerMember: number = 0;
  /** A bit for each class that is paused. */
  paused = 0;
  /** For the switch's use: whether it has the port on its list of backlogged ones. */
  listed = false;
  readonly data = new Queue();
  readonly control = new Queue();
  private randomState = 0;

  constructor(link: Link, peerPort: number, peerMember: number, number: number, randomKey: number) {
    this.link = link;
    this.peerPort = peerPort;
    this.peerMember = peerMember;
    this.number = number;
    this.randomState = randomKey;
  }

  get busyUntilPs(): number {
    return this.link.busyUntilPs[this.number];
  }

  queueOf(trafficClass: number): Queue {
    return trafficClass === TrafficClass.Control ? this.control : this.data;
  }

  /** The class to serve next. There must be one that is waiting and not paused. */
  nextClass(): number {
    return this.waiting & ~this.paused & (1 << TrafficClass.Control) ? TrafficClass.Control : TrafficClass.Data;
  }

  /** What a class holds of a busy port's buffer: a packet counts until its last bit has left. */
  heldBytes(trafficClass: number): number {
    const servingBytes = this.serving >>> Meta.ClassShift === trafficClass ? this.serving & Meta.SizeMask : 0;
    return this.queueOf(trafficClass).bytes + servingBytes;
  }

  /** A draw from the port's own stream. */
  draw(): number {
    this.randomState = nextState(this.randomState);
    return fractionOf(this.randomState);
  }

  count(column: PortColumn, amount = 1): void {
    this.link.setup.portLedger[this.number * PortColumn.Count + column] += amount;
  }

  enqueue(trafficClass: number, record: number, bytes: number): void {
    const { pool } = this.link;
    pool.copyRecord(record, this.queueOf(trafficClass).append(pool, bytes));
    this.waiting |= 1 << trafficClass;
  }

  /** Sends the oldest packet of a class. */
  transmitQueued(trafficClass: number, startPs: number): void {
    const queue = this.queueOf(trafficClass);
    this.transmit(queue.head, startPs);
    queue.shift(this.link.pool, this.serving & Meta.SizeMask);
    if (queue.head === 0) this.waiting &= ~(1 << trafficClass);
  }

  /** Starts a packet on an idle port, and posts it to the far end at once. */
  transmit(record: number, startPs: number): void {
    const lost = startPs >= this.link.faultFromPs && this.losesToFault(record, startPs);
    const { link } = this;
    const meta = link.pool.words[record | Word.Meta];
    const bytes = meta & Meta.SizeMask;
    const sendPs = Math.ceil(bytes * link.psPerByte);
    link.busyUntilPs[this.number] = startPs + sendPs;
    this.serving = meta;
    this.hotBytes += bytes;
    this.hotPackets++;
    if (meta & (Flag.Opening << Meta.HeaderShift) || this.hotBytes > Limit.HotBytes) this.book(meta);
    if (lost) return;
    const arrivalPs = startPs + Math.min(sendPs, link.leadPs) + link.delayPs;
    this.post(record, arrivalPs);
  }

  /** Tells the far end which of its classes are paused from now on. */
  sendPause(pausedClasses: number, nowPs: number): void {
    const { words, frame } = this.link.pool;
    words[frame + Word.Meta] = LinkLocalKind.Pause << Meta.HeaderShift;
    words[frame + Word.Sequence] = pausedClasses;
    this.post(frame, nowPs + this.link.setup.cablePs);
  }

  /** Obeys a pause frame that arrived at this port. A packet already begun is finished. */
  obeyPause(pausedClasses: number, nowPs: number): void {
    const wasPaused = this.paused !== 0;
    this.paused = pausedClasses;
    if (wasPaused === (pausedClasses !== 0)) return;
    // Each pause adds its end less its start.
    this.count(PortColumn.PausedPs, wasPaused ? nowPs : -nowPs);
    if (wasPaused) return;
    this.count(PortColumn.Pauses);
    this.link.setup.counts.pauses++;
  }

  /** Ends a packet at this port, and books it as `Dropped` or `Lost`. */
  drop(record: number, column: PortColumn): void {
    this.count(column);
    this.link.setup.counts.dropped++;
    this.link.pool.releaseExtension(record);
  }

  /** Bytes whose last bit has left by `nowPs`. */
  finishedBytes(nowPs: number): number {
    const unsentBytes = Math.ceil(Math.max(0, this.busyUntilPs - nowPs) / this.link.psPerByte);
    return (
      this.link.setup.portLedger[this.number * PortColumn.Count + PortColumn.SentBytes] + this.hotBytes - unsentBytes
    );
  }

  /** Completes this port's row in a copy of the ledger. */
  measure(rows: Float64Array, nowPs: number): void {
    const row = this.number * PortColumn.Count;
    rows[row + PortColumn.SentBytes] = this.finishedBytes(nowPs);
    rows[row + PortColumn.SentPackets] += this.hotPackets;
    rows[row + PortColumn.PeakQueueBytes] = this.data.peakBytes;
    if (this.paused !== 0) rows[row + PortColumn.PausedPs] += nowPs;
  }

  forEachPacket(visit: (record: number) => void): void {
    for (const { head, tail } of [this.control, this.data]) this.link.pool.forEach(head, tail, visit);
  }

  private post(record: number, timePs: number): void {
    const { scheduler, pool } = this.link;
    if (scheduler === undefined) this.link.setup.otherThreads?.post(record, this.peerPort, timePs);
    else pool.copyPacket(record, scheduler.reserve(this.peerMember, this.peerPort, timePs));
  }

  private book(meta: number): void {
    this.count(PortColumn.Connections, meta & (Flag.Opening << Meta.HeaderShift) ? 1 : 0);
    this.count(PortColumn.SentBytes, this.hotBytes);
    this.count(PortColumn.SentPackets, this.hotPackets);
    this.hotBytes = 0;
    this.hotPackets = 0;
  }

  private losesToFault(record: number, startPs: number): boolean {
    if (startPs >= this.link.changesAtPs) this.link = new Link(this.link.setup, this.link.faults, startPs);
    if (this.link.lossRate === 0 || this.draw() >= this.link.lossRate) return false;
    this.link.setup.counts.lostOnLinks++;
    this.drop(record, PortColumn.Lost);
    return true;
  }
}
