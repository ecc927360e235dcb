import { Chunk, type Pool } from './pool.js';
import { copyRecord, sizeOf, TrafficClass, Word } from './record.js';

/** A queue's row, as doubles. The first holds its two 32-bit positions. */
enum Value {
  Bytes = 1,
  PeakBytes,
  LimitBytes,
  MarkFromBytes,
  MarkAllBytes,
  Count,
}

enum Position {
  Head,
  Tail,
  Count = 12,
}

export interface QueueLimits {
  readonly limitBytes: number;
  readonly markFromBytes: number;
  readonly markAllBytes: number;
}

export function queueOf(port: number, trafficClass: number): number {
  return port * TrafficClass.Count + trafficClass;
}

/** The egress queues of every port, one for each class. A packet leaves its queue as its first bit is sent. */
export class Queues {
  private readonly values: Float64Array;
  private readonly positions: Int32Array;

  constructor(
    private readonly pool: Pool,
    portCount: number,
  ) {
    this.values = new Float64Array(portCount * TrafficClass.Count * Value.Count);
    this.positions = new Int32Array(this.values.buffer);
  }

  setLimits(queue: number, limits: QueueLimits, share = 1): void {
    this.values[queue * Value.Count + Value.LimitBytes] = limits.limitBytes * share;
    this.values[queue * Value.Count + Value.MarkFromBytes] = limits.markFromBytes * share;
    this.values[queue * Value.Count + Value.MarkAllBytes] = limits.markAllBytes * share;
  }

  bytes(queue: number): number {
    return this.values[queue * Value.Count + Value.Bytes];
  }

  peakBytes(queue: number): number {
    return this.values[queue * Value.Count + Value.PeakBytes];
  }

  limitBytes(queue: number): number {
    return this.values[queue * Value.Count + Value.LimitBytes];
  }

  markFromBytes(queue: number): number {
    return this.values[queue * Value.Count + Value.MarkFromBytes];
  }

  markAllBytes(queue: number): number {
    return this.values[queue * Value.Count + Value.MarkAllBytes];
  }

  /** The oldest packet, or 0. */
  first(queue: number): number {
    return this.positions[queue * Position.Count + Position.Head];
  }

  /** The newest packet. There must be one. */
  last(queue: number): number {
    return this.positions[queue * Position.Count + Position.Tail] - Word.Count;
  }

  push(queue: number, record: number): void {
    const { positions, pool } = this;
    const row = queue * Position.Count;
    let tail = positions[row + Position.Tail];
    if (tail === 0) {
      tail = pool.takeChunk();
      positions[row + Position.Head] = tail;
    } else if ((tail & Chunk.Mask) === 0) {
      tail = pool.extend(tail);
    }
    positions[row + Position.Tail] = tail + Word.Count;
    copyRecord(pool.words, record, tail);
    this.addBytes(queue, sizeOf(pool.words, record));
  }

  /** Puts a packet in the place of the newest, which the caller has copied out. */
  replaceLast(queue: number, record: number): void {
    const { words } = this.pool;
    this.addBytes(queue, sizeOf(words, record) - sizeOf(words, this.last(queue)));
    copyRecord(words, record, this.last(queue));
  }

  /** Removes the oldest packet. False if that leaves the queue empty. */
  shift(queue: number): boolean {
    const { positions, pool } = this;
    const row = queue * Position.Count;
    const head = positions[row + Position.Head];
    let next = head + Word.Count;
    this.values[queue * Value.Count + Value.Bytes] -= sizeOf(pool.words, head);
    if (next === positions[row + Position.Tail]) {
      next = 0;
      positions[row + Position.Tail] = 0;
    } else if ((next & Chunk.Mask) === 0) {
      next = pool.successorOf(head);
    }
    positions[row + Position.Head] = next;
    if ((next & Chunk.Mask) === 0) pool.release(head, head);
    return next !== 0;
  }

  forEach(queue: number, visit: (record: number) => void): void {
    this.pool.forEach(this.first(queue), this.positions[queue * Position.Count + Position.Tail], visit);
  }

  private addBytes(queue: number, bytes: number): void {
    const { values } = this;
    const row = queue * Value.Count;
    values[row + Value.Bytes] += bytes;
    if (values[row + Value.Bytes] > values[row + Value.PeakBytes])
      values[row + Value.PeakBytes] = values[row + Value.Bytes];
  }
}
