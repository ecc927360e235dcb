import { FRACTION_STEP, nextState, randomFraction } from '../../core/random.js';
import { type PacketCounts, PortColumn } from '../../result/measurement.js';
import { chargeTurn, pickFairly } from './arbiter.js';
import type { Link } from './link.js';
import type { Pool } from './pool.js';
import { addQueuedBytes, append, forEachQueued, QueueWord, queuedBytesOf, shift } from './queue.js';
import { laneOf, Meta, VirtualLane, Word } from './record.js';

/** A port's row in the pool. With two lanes it is one cache line. */
export enum PortWord {
  /** A double. */
  BusyUntil,
  /** The meta word of the packet last sent. */
  Serving = 2,
  State,
  PeerPort,
  /** The far end's index in its scheduler. */
  PeerMember,
  /** These two are moved to the ledger before they can overflow. */
  SentBytes,
  SentPackets,
  /** A queue for each lane. */
  Control,
  Data = Control + 4,
}

export enum PortState {
  /** A bit for each lane that has a packet queued; and above those, one for each that is paused. */
  Lanes = 0xff,
  PausedShift = 8,
  Paused = 0xff << 8,
  /** Its switch is due to come back to it. */
  Listed = 1 << 16,
  /** Retries have run out on a dead link, so frames are given up at once until one gets through. */
  Flushing = 1 << 17,
  /** The top ten bits count the turns that control packets took from data. */
  ControlWin = 1 << 22,
}

enum Limit {
  SentBytes = 0x20000000,
  LineWords = 16,
}

export interface PortSetup {
  readonly link: Link;
  readonly peerPort: number;
  readonly peerMember: number;
  readonly randomKey: number;
}

/** The sending end of every link of one thread, by port number: its queues, its pause state and its counters. */
export class PortTable {
  /** Unset for a port that this thread has not built. */
  readonly links: Link[];
  /** A row of `PortColumn` for each port. */
  readonly ledger: Float64Array;
  readonly rowWords: number;
  /** Of any one lane of data. */
  readonly peakBytes: Float64Array;
  /** When a lane was last let go after being paused or out of credit. */
  readonly resumedAtPs: Float64Array;
  private readonly firstRow: number;
  private readonly randomStates: Int32Array;
  /** See `arbiter.ts`. */
  private readonly tags: Float64Array;

  constructor(
    readonly pool: Pool,
    private readonly counts: PacketCounts,
    portCount: number,
    readonly laneCount: number,
  ) {
    this.links = new Array(portCount).fill(undefined);
    this.ledger = new Float64Array(portCount * PortColumn.Count);
    this.rowWords =
      (Math.ceil((PortWord.Control + laneCount * QueueWord.Count) / Limit.LineWords) * Limit.LineWords) | 0;
    this.firstRow = pool.takeForGood(portCount * this.rowWords);
    this.peakBytes = new Float64Array(portCount);
    this.resumedAtPs = new Float64Array(portCount);
    this.randomStates = new Int32Array(portCount);
    this.tags = new Float64Array(portCount * (laneCount + 1));
  }

  open(port: number, { link, peerPort, peerMember, randomKey }: PortSetup): void {
    this.links[port] = link;
    this.pool.words[this.rowOf(port) | PortWord.PeerPort] = peerPort;
    this.pool.words[this.rowOf(port) | PortWord.PeerMember] = peerMember;
    this.randomStates[port] = randomKey;
  }

  rowOf(port: number): number {
    return (this.firstRow + Math.imul(port, this.rowWords)) | 0;
  }

  queueOf(port: number, lane: number): number {
    return this.rowOf(port) + PortWord.Control + lane * QueueWord.Count;
  }

  stateOf(port: number): number {
    return this.pool.words[this.rowOf(port) | PortWord.State];
  }

  setFlag(port: number, flag: PortState, isSet: boolean): void {
    const { words } = this.pool;
    const word = this.rowOf(port) | PortWord.State;
    words[word] = isSet ? words[word] | flag : words[word] & ~flag;
  }

  busyUntilPs(port: number): number {
    return this.pool.doubles[this.rowOf(port) >> 1];
  }

  keepBusy(port: number, untilPs: number): void {
    this.pool.doubles[this.rowOf(port) >> 1] = untilPs;
  }

  /** After a packet that began at `startPs`, from a sender that can fill only this share of the link. */
  rest(port: number, share: number, startPs: number): void {
    this.keepBusy(port, startPs + Math.ceil((this.busyUntilPs(port) - startPs) / share));
  }

  /** The size of the packet last sent. */
  servingBytes(port: number): number {
    return this.pool.words[this.rowOf(port) | PortWord.Serving] & Meta.SizeMask;
  }

  /** The oldest packet of a lane, or 0. */
  headOf(port: number, lane: number): number {
    return this.pool.words[this.queueOf(port, lane)];
  }

  bytesIn(port: number, lane: number): number {
    return queuedBytesOf(this.pool, this.queueOf(port, lane));
  }

  /** What a lane holds of a busy port's buffer: a packet counts until its last bit has left. */
  heldBytes(port: number, lane: number): number {
    const serving = this.pool.words[this.rowOf(port) | PortWord.Serving];
    return this.bytesIn(port, lane) + (laneOf(serving) === lane ? serving & Meta.SizeMask : 0);
  }

  /** In all lanes but the control lane. */
  dataBytes(port: number): number {
    let bytes = this.bytesIn(port, VirtualLane.FirstData);
    for (let lane = VirtualLane.FirstData + 1; lane < this.laneCount; lane++) bytes += this.bytesIn(port, lane);
    return bytes;
  }

  /** Makes room for a packet of this size, and gives its position for the caller to fill in. */
  enqueue(port: number, lane: number, bytes: number): number {
    const { pool } = this;
    const queue = this.queueOf(port, lane);
    pool.words[this.rowOf(port) | PortWord.State] |= 1 << lane;
    addQueuedBytes(pool, queue, bytes);
    if (lane !== VirtualLane.Control && queuedBytesOf(pool, queue) > this.peakBytes[port])
      this.peakBytes[port] = queuedBytesOf(pool, queue);
    return append(pool, queue);
  }

  /** Removes the oldest packet of a lane. */
  dequeue(port: number, lane: number, bytes: number): void {
    const { pool } = this;
    const queue = this.queueOf(port, lane);
    addQueuedBytes(pool, queue, -bytes);
    shift(pool, queue);
    if (pool.words[queue] === 0) pool.words[this.rowOf(port) | PortWord.State] &= ~(1 << lane);
  }

  /** The lane to serve now, of those that are `ready`. There must be one. */
  nextLane(port: number, ready: number): number {
    const data = ready & ~(1 << VirtualLane.Control);
    if (data !== ready && (data === 0 || controlWins(this.pool.words, this.rowOf(port)))) return VirtualLane.Control;
    return this.laneCount === 2 ? VirtualLane.FirstData : this.arbitrate(port, data);
  }

  /** Holds back these lanes from now on; a packet already begun is finished. True if none was held before. */
  hold(port: number, lanes: number, nowPs: number): boolean {
    const state = this.stateOf(port);
    const held = pausedLanes(state);
    if (held & ~lanes) this.resumedAtPs[port] = nowPs;
    this.pool.words[this.rowOf(port) | PortWord.State] = (state & ~PortState.Paused) | (lanes << PortState.PausedShift);
    if ((held === 0) === (lanes === 0)) return false;
    // Each pause adds its end less its start.
    this.count(port, PortColumn.PausedPs, held === 0 ? -nowPs : nowPs);
    if (held === 0) this.count(port, PortColumn.Pauses);
    return held === 0;
  }

  /** A draw from the port's own stream. */
  draw(port: number): number {
    const state = nextState(this.randomStates[port]);
    this.randomStates[port] = state;
    return randomFraction(state);
  }

  /** True with this chance, however small. */
  happens(port: number, chance: number): boolean {
    if (chance === 0) return false;
    const margin = chance - this.draw(port);
    return margin >= FRACTION_STEP || (margin > 0 && this.draw(port) < margin / FRACTION_STEP);
  }

  count(port: number, column: PortColumn, amount = 1): void {
    this.ledger[port * PortColumn.Count + column] += amount;
  }

  countSent(port: number, row: number, bytes: number, packets: number): void {
    const { words } = this.pool;
    words[row | PortWord.SentPackets] += packets;
    words[row | PortWord.SentBytes] += bytes;
    if (words[row | PortWord.SentBytes] > Limit.SentBytes) this.bookSent(port);
  }

  /** Ends a packet at this port, and books it as `Dropped` or `Lost`. */
  drop(port: number, record: number, column: PortColumn): void {
    this.count(port, column);
    this.counts.dropped++;
    if (column === PortColumn.Lost) this.counts.lostOnLinks++;
    this.pool.releaseExtension(record);
  }

  /** In all lanes. */
  waitingBytes(port: number): number {
    return this.bytesIn(port, VirtualLane.Control) + this.dataBytes(port);
  }

  /** Bytes whose last bit has left by `nowPs`. */
  finishedBytes(port: number, nowPs: number): number {
    if (this.links[port] === undefined) return 0;
    const unsentBytes = Math.ceil(Math.max(0, this.busyUntilPs(port) - nowPs) / this.links[port].psPerByte);
    const bookedBytes = this.ledger[port * PortColumn.Count + PortColumn.SentBytes];
    return (
      bookedBytes +
      this.pool.words[this.rowOf(port) | PortWord.SentBytes] -
      Math.min(this.servingBytes(port), unsentBytes)
    );
  }

  /** The ledger as it stands between windows. Also visits every queued packet. */
  measure(nowPs: number, visit: (record: number) => void): Float64Array {
    const rows = new Float64Array(this.ledger.length);
    for (let port = 0, row = 0; row < rows.length; port++, row += PortColumn.Count) {
      if (this.links[port] === undefined) continue;
      for (let column = 0; column < PortColumn.Count; column++) rows[row + column] = this.ledger[row + column];
      rows[row + PortColumn.SentBytes] = this.finishedBytes(port, nowPs);
      rows[row + PortColumn.SentPackets] += this.pool.words[this.rowOf(port) | PortWord.SentPackets];
      rows[row + PortColumn.PeakQueueBytes] = this.peakBytes[port];
      if (this.stateOf(port) & PortState.Paused) rows[row + PortColumn.PausedPs] += nowPs;
      for (let lane = 0; lane < this.laneCount; lane++) forEachQueued(this.pool, this.queueOf(port, lane), visit);
    }
    return rows;
  }

  private arbitrate(port: number, ready: number): number {
    const row = port * (this.laneCount + 1);
    const lane = pickFairly(this.tags, row, ready);
    const bytes = this.pool.words[this.headOf(port, lane) | Word.Meta] & Meta.SizeMask;
    chargeTurn(this.tags, row, lane, bytes / this.links[port].setup.weights[lane]);
    return lane;
  }

  private bookSent(port: number): void {
    const { words } = this.pool;
    const row = this.rowOf(port);
    this.count(port, PortColumn.SentBytes, words[row | PortWord.SentBytes]);
    this.count(port, PortColumn.SentPackets, words[row | PortWord.SentPackets]);
    words[row | PortWord.SentBytes] = 0;
    words[row | PortWord.SentPackets] = 0;
  }
}

export function pausedLanes(state: number): number {
  return (state & PortState.Paused) >> PortState.PausedShift;
}

/** Those that have a packet queued, and are not paused. */
export function readyLanes(state: number): number {
  return state & ~(state >> PortState.PausedShift) & PortState.Lanes;
}

/** When both wait. Data gets one turn in 1,024, or a flood of trimmed headers could starve it for ever. */
export function controlWins(words: Int32Array, row: number): boolean {
  const state = (words[row | PortWord.State] + PortState.ControlWin) | 0;
  words[row | PortWord.State] = state;
  return (state & -PortState.ControlWin) !== 0;
}
