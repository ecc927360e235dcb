import { FRACTION_STEP, nextState, randomFraction } from '../../core/random.js';
import { Flag } from '../../protocol/header.js';
import { PortColumn } from '../../result/measurement.js';
import { chargeTurn, pickFairly } from './arbiter.js';
import { countUnsentBytes, type PortGauge } from './gauge.js';
import type { Link } from './link.js';
import { changeCredit, transmitThroughLinkLayer } from './link-layer.js';
import { append, createQueues, forEachQueued, QueueDouble, QueueWord, queuedBytesOf, shift } from './queue.js';
import { kindOf, LinkLocalKind, laneOf, Meta, packMeta, VirtualLane, Word } from './record.js';

enum Limit {
  /** Counts are moved to the ledger at this, so that on the port they stay small integers. */
  HotBytes = 0x20000000,
}

/** Data gets one turn in this many, or a flood of trimmed headers could starve it for ever. */
export const CONTROL_WINS = 1024;

export interface PortSetup {
  readonly link: Link;
  readonly number: number;
  readonly peerPort: number;
  /** The far end's index in its scheduler. */
  readonly peerMember: number;
  readonly randomKey: number;
}

/** The sending end of one link: its queues, its pause state and its counters. */
export class Port implements PortGauge {
  // What every packet touches comes first, to share a cache line.
  /** A bit for each lane that has a packet queued. */
  waiting = 0;
  /** The meta word of the packet last sent. */
  serving = 0;
  link: Link;
  readonly number: number = 0;
  private hotBytes = 0;
  private hotPackets = 0;
  private readonly peerPort: number = 0;
  private readonly peerMember: number = 0;
  /** A bit for each lane that is paused. */
  paused = 0;
  /** For the switch's use: whether it is due to come back to this port. */
  listed = false;
  private controlWins = 0;
  /** Of all lanes but the control lane. */
  queuedBytes = 0;
  /** The first of its queues, which is the control lane's. */
  private readonly queues: number = 0;
  /** Of any one lane of data. */
  private peakBytes = 0;
  /** Retries have run out on a dead link, so frames are given up at once until one gets through. */
  flushing = false;
  /** When a lane was last let go after being paused or out of credit. */
  resumedAtPs = 0;
  private randomState = 0;

  constructor({ link, number, peerPort, peerMember, randomKey }: PortSetup) {
    this.link = link;
    this.peerPort = peerPort;
    this.peerMember = peerMember;
    this.number = number;
    this.randomState = randomKey;
    this.queues = createQueues(link.pool, link.setup.weights.length);
  }

  get busyUntilPs(): number {
    return this.link.busyUntilPs[this.number];
  }

  get hasControl(): boolean {
    return this.link.pool.words[this.queues] !== 0;
  }

  /** See `SimulationNode`. */
  prefetch(): number {
    return this.link.pool.words[this.headOf(VirtualLane.FirstData)] ^ this.waiting;
  }

  queueOf(lane: number): number {
    return this.queues + lane * QueueWord.Count;
  }

  /** The oldest packet of a lane, or 0. */
  headOf(lane: number): number {
    return this.link.pool.words[this.queueOf(lane)];
  }

  bytesIn(lane: number): number {
    return queuedBytesOf(this.link.pool, this.queueOf(lane));
  }

  /** The lane to serve now. There must be one that is waiting and not paused. */
  nextLane(): number {
    const waiting = this.waiting & ~this.paused;
    const ready = waiting & ~(1 << VirtualLane.Control);
    if (ready === 0 || (ready !== waiting && ++this.controlWins % CONTROL_WINS !== 0)) return VirtualLane.Control;
    return this.link.setup.weights.length === 2 ? VirtualLane.FirstData : this.arbitrate(ready);
  }

  /** What a lane holds of a busy port's buffer: a packet counts until its last bit has left. */
  heldBytes(lane: number): number {
    return this.bytesIn(lane) + (laneOf(this.serving) === lane ? this.serving & Meta.SizeMask : 0);
  }

  /** A draw from the port's own stream. */
  draw(): number {
    this.randomState = nextState(this.randomState);
    return randomFraction(this.randomState);
  }

  /** True with this chance, however small. */
  happens(chance: number): boolean {
    if (chance === 0) return false;
    const margin = chance - this.draw();
    return margin >= FRACTION_STEP || (margin > 0 && this.draw() < margin / FRACTION_STEP);
  }

  count(column: PortColumn, amount = 1): void {
    this.link.setup.portLedger[this.number * PortColumn.Count + column] += amount;
  }

  enqueue(lane: number, record: number, bytes: number): void {
    const { pool } = this.link;
    pool.copyRecord(record, append(pool, this.queueOf(lane), bytes));
    this.waiting |= 1 << lane;
    if (lane === VirtualLane.Control) return;
    this.addQueued(bytes);
    if (this.bytesIn(lane) > this.peakBytes) this.peakBytes = this.bytesIn(lane);
  }

  /** After a queued packet of data has been replaced by one that is so much larger. */
  grow(lane: number, bytes: number): void {
    this.link.pool.doubles[(this.queueOf(lane) >> 1) | QueueDouble.Bytes] += bytes;
    this.addQueued(bytes);
  }

  changeLink(link: Link): void {
    this.link = link;
    this.addQueued(0);
  }

  /** Sends the oldest packet of a lane. */
  transmitQueued(lane: number, startPs: number): void {
    this.transmit(this.headOf(lane), startPs);
    shift(this.link.pool, this.queueOf(lane), this.serving & Meta.SizeMask);
    if (lane !== VirtualLane.Control) this.addQueued(-(this.serving & Meta.SizeMask) | 0);
    if (this.headOf(lane) === 0) this.waiting &= ~(1 << lane);
  }

  /** Starts a packet on an idle port, and posts it to the far end at once. */
  transmit(record: number, startPs: number): void {
    if (startPs < this.link.carefulFromPs)
      this.post(record, this.occupy(this.link.pool.words[record | Word.Meta], startPs));
    else transmitThroughLinkLayer(this, record, startPs);
  }

  /** Takes the link for a packet. Gives the time at which the far end will have acted on it. */
  occupy(meta: number, startPs: number): number {
    const { link } = this;
    const bytes = meta & Meta.SizeMask;
    const sendPs = Math.ceil(bytes * link.psPerByte);
    link.busyUntilPs[this.number] = startPs + sendPs;
    this.serving = meta;
    this.hotBytes += bytes;
    this.hotPackets++;
    if (meta & (Flag.Opening << Meta.HeaderShift) || this.hotBytes > Limit.HotBytes) this.book(meta);
    return startPs + Math.min(sendPs, link.leadPs) + link.delayPs;
  }

  /** After a packet that began at `startPs`, from a sender that can fill only this share of the link. */
  rest(share: number, startPs: number): void {
    this.link.busyUntilPs[this.number] = startPs + Math.ceil((this.busyUntilPs - startPs) / share);
  }

  post(record: number, timePs: number): void {
    const { scheduler, pool } = this.link;
    if (scheduler === undefined) this.postToOtherThread(record, timePs);
    else pool.copyPacket(record, scheduler.reserve(this.peerMember, this.peerPort, timePs));
  }

  /** Sends the pool's `frame`, with any further words that the caller has put there. */
  sendFrame(kind: LinkLocalKind, lane: number, value: number, nowPs: number): void {
    const { words, frame } = this.link.pool;
    words[frame + Word.Meta] = packMeta(kind, lane, 0);
    words[frame + Word.Sequence] = value;
    this.post(frame, nowPs + this.link.setup.cablePs);
  }

  /** Obeys a pause frame or a return of credit that arrived at this port. */
  obey(frame: number, nowPs: number): void {
    const { words } = this.link.pool;
    const lane = laneOf(words[frame + Word.Meta]);
    const value = words[frame + Word.Sequence];
    if (kindOf(words[frame + Word.Meta]) === LinkLocalKind.Credit) changeCredit(this, lane, -value, nowPs);
    else if (this.hold((this.paused & ~(1 << lane)) | (value << lane), nowPs)) this.link.setup.counts.pauses++;
  }

  /** Holds back these lanes from now on; a packet already begun is finished. True if none was held before. */
  hold(lanes: number, nowPs: number): boolean {
    const wasHeld = this.paused !== 0;
    if (this.paused & ~lanes) this.resumedAtPs = nowPs;
    this.paused = lanes;
    if (wasHeld === (lanes !== 0)) return false;
    // Each pause adds its end less its start.
    this.count(PortColumn.PausedPs, wasHeld ? nowPs : -nowPs);
    if (!wasHeld) this.count(PortColumn.Pauses);
    return !wasHeld;
  }

  /** Ends a packet at this port, and books it as `Dropped` or `Lost`. */
  drop(record: number, column: PortColumn): void {
    const { counts } = this.link.setup;
    this.count(column);
    counts.dropped++;
    if (column === PortColumn.Lost) counts.lostOnLinks++;
    this.link.pool.releaseExtension(record);
  }

  get waitingBytes(): number {
    return this.queuedBytes + this.bytesIn(VirtualLane.Control);
  }

  finishedBytes(nowPs: number): number {
    const unsentBytes = countUnsentBytes(this.serving, this.busyUntilPs - nowPs, this.link);
    return (
      this.link.setup.portLedger[this.number * PortColumn.Count + PortColumn.SentBytes] + this.hotBytes - unsentBytes
    );
  }

  measure(rows: Float64Array, nowPs: number): void {
    const row = this.number * PortColumn.Count;
    rows[row + PortColumn.SentBytes] = this.finishedBytes(nowPs);
    rows[row + PortColumn.SentPackets] += this.hotPackets;
    rows[row + PortColumn.PeakQueueBytes] = this.peakBytes;
    if (this.paused !== 0) rows[row + PortColumn.PausedPs] += nowPs;
  }

  forEachPacket(visit: (record: number) => void): void {
    for (const lane of this.link.setup.weights.keys()) forEachQueued(this.link.pool, this.queueOf(lane), visit);
  }

  private postToOtherThread(record: number, timePs: number): void {
    this.link.setup.otherThreads?.post(record, this.peerPort, timePs);
  }

  private addQueued(bytes: number): void {
    this.queuedBytes += bytes;
    this.link.setup.queuedPs[this.number] = this.queuedBytes * this.link.psPerByte;
  }

  private arbitrate(ready: number): number {
    const { pool, weights } = this.link.setup;
    const lane = pickFairly(pool, this.queues, ready);
    chargeTurn(pool, this.queues, lane, (pool.words[this.headOf(lane) | Word.Meta] & Meta.SizeMask) / weights[lane]);
    return lane;
  }

  private book(meta: number): void {
    this.count(PortColumn.Connections, meta & (Flag.Opening << Meta.HeaderShift) ? 1 : 0);
    this.count(PortColumn.SentBytes, this.hotBytes);
    this.count(PortColumn.SentPackets, this.hotPackets);
    this.hotBytes = 0;
    this.hotPackets = 0;
  }
}
