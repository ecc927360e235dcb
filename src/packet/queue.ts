import { Chunk, type Pool } from './pool.js';
import { Word } from './record.js';

/** One lane's packets at one port: a chain in the pool. A packet leaves it as its first bit is sent. */
export class Queue {
  /** The oldest packet, or 0. */
  head = 0;
  tail = 0;
  bytes = 0;
  peakBytes = 0;

  /** The newest packet. There must be one. */
  get last(): number {
    return this.tail - Word.Count;
  }

  /** Makes room for a packet of this size, and gives its position for the caller to fill in. */
  append(pool: Pool, bytes: number): number {
    let record = this.tail;
    if ((record & Chunk.Mask) === 0) {
      record = pool.extend(record);
      if (this.head === 0) this.head = record;
    }
    this.tail = record + Word.Count;
    this.bytes += bytes;
    if (this.bytes > this.peakBytes) this.peakBytes = this.bytes;
    return record;
  }

  /** Removes the oldest packet, which has this size. */
  shift(pool: Pool, bytes: number): void {
    const { head } = this;
    const next = head + Word.Count;
    this.bytes -= bytes;
    if (next === this.tail) {
      this.head = 0;
      this.tail = 0;
      pool.release(head, head);
    } else if ((next & Chunk.Mask) === 0) {
      this.head = pool.successorOf(head);
      pool.release(head, head);
    } else {
      this.head = next;
    }
  }
}
