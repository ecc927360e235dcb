import type { Pool } from './pool.js';
import { RecordSize, Word } from './record.js';

enum Limit {
  /** Up to this many, insertion alone is quicker than spreading over buckets first. */
  FewArrivals = 10,
  /** Bounds insertion when very many packets arrive at one instant. */
  MovesPerArrival = 32,
}

/** One node's packets for one window, in order of time and then of port. Equal packets keep their order of posting. */
export class Arrivals {
  count = 0;
  /** Where their mailbox begins. */
  head = 0;
  /** Positions in the pool. */
  records = new Int32Array(0);
  private bucketStarts = new Int32Array(0);

  constructor(private readonly pool: Pool) {}

  /** The mailbox lies from `head` up to `tail`. */
  load(head: number, tail: number, windowPs: number): void {
    const count = (tail - head) >> RecordSize.Shift;
    this.count = count;
    this.head = head;
    if (count > this.records.length) this.grow(count);
    const { records } = this;
    if (count > Limit.FewArrivals && !this.isInOrder(head, tail)) this.spread(head, tail, windowPs);
    else for (let index = 0; index < count; index++) records[index] = head + (index << RecordSize.Shift);
    if (count > 1 && !this.insert(count)) this.sortSlowly();
  }

  /** So are all that came by one link. */
  private isInOrder(head: number, tail: number): boolean {
    const { words } = this.pool;
    let record = head + Word.Count;
    while (record < tail && words[record | Word.Time] > words[record - Word.Count + Word.Time]) record += Word.Count;
    return record === tail;
  }

  /** A counting sort into spans of time, up to twice as many as there are packets. */
  private spread(head: number, tail: number, windowPs: number): void {
    const { words } = this.pool;
    const { records, bucketStarts } = this;
    const shift = 32 - Math.clz32((windowPs / (2 * this.count)) | 0);
    const buckets = (windowPs >> shift) + 1;
    for (let record = head; record < tail; record += Word.Count) bucketStarts[words[record | Word.Time] >> shift]++;
    for (let bucket = 0, sum = 0; bucket < buckets; bucket++) {
      const held = bucketStarts[bucket];
      bucketStarts[bucket] = sum;
      sum = (sum + held) | 0;
    }
    for (let record = head; record < tail; record += Word.Count)
      records[bucketStarts[words[record | Word.Time] >> shift]++] = record;
    bucketStarts.fill(0, 0, buckets);
  }

  /** False if that takes too many moves. */
  private insert(count: number): boolean {
    const { doubles } = this.pool;
    const { records } = this;
    let movesLeft = Limit.MovesPerArrival * count;
    let latest = doubles[records[0] >> 1];
    for (let index = 1; index < count && movesLeft > 0; index++) {
      const record = records[index];
      const stamp = doubles[record >> 1];
      if (stamp >= latest) {
        latest = stamp;
        continue;
      }
      let place = index;
      do records[place] = records[--place];
      while (place > 0 && doubles[records[place - 1] >> 1] > stamp);
      records[place] = record;
      movesLeft -= index - place;
    }
    return movesLeft > 0;
  }

  private sortSlowly(): void {
    const { pool, records } = this;
    records.subarray(0, this.count).sort((left, right) => Math.sign(pool.stampOf(left) - pool.stampOf(right)));
  }

  private grow(count: number): void {
    this.records = new Int32Array(2 * count);
    this.bucketStarts = new Int32Array(4 * count + 1);
  }
}
