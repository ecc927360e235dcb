import { Chunk, type Pool } from './pool.js';
import { Word } from './record.js';

enum Limit {
  /** Up to this many, insertion alone is quicker than spreading over buckets first. */
  FewArrivals = 10,
  /** Bounds insertion when very many packets arrive at one instant. */
  MovesPerArrival = 32,
}

/** One node's packets for one window, in order of time and then of port. Equal packets keep their order of posting. */
export class Arrivals {
  count = 0;
  /** Positions in the pool. */
  records = new Int32Array(256);
  private spare = new Int32Array(256);
  private bucketStarts = new Int32Array(2 * 256 + 1);

  constructor(private readonly pool: Pool) {}

  load(head: number, tail: number, windowPs: number): void {
    const count = this.gather(head, tail);
    this.count = count;
    if (count > Limit.FewArrivals) this.spread(count, windowPs);
    const { doubles } = this.pool;
    const { records } = this;
    let movesLeft = Limit.MovesPerArrival * count;
    let latest = doubles[records[0] >> 1];
    for (let index = 1; index < count; index++) {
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
      if (movesLeft < 0) {
        this.sortSlowly();
        return;
      }
    }
  }

  private gather(head: number, tail: number): number {
    const lastChunk = (tail - 1) & ~Chunk.Mask;
    let count = 0;
    for (let chunk = head; ; chunk = this.pool.successorOf(chunk)) {
      if (count + Chunk.Words / Word.Count > this.records.length) this.grow();
      const { records } = this;
      const end = chunk === lastChunk ? tail : chunk + Chunk.Words;
      for (let record = chunk; record < end; record += Word.Count) records[count++] = record;
      if (chunk === lastChunk) return count;
    }
  }

  /** A counting sort into spans of time, twice as many as there are packets. */
  private spread(count: number, windowPs: number): void {
    const { doubles } = this.pool;
    const { records, spare, bucketStarts } = this;
    const buckets = 2 * count;
    const bucketsPerPs = buckets / windowPs;
    for (let index = 0; index < count; index++) bucketStarts[((doubles[records[index] >> 1] * bucketsPerPs) | 0) + 1]++;
    for (let bucket = 1, sum = 0; bucket <= buckets; bucket++) {
      sum = (sum + bucketStarts[bucket]) | 0;
      bucketStarts[bucket] = sum;
    }
    for (let index = 0; index < count; index++) {
      const record = records[index];
      spare[bucketStarts[(doubles[record >> 1] * bucketsPerPs) | 0]++] = record;
    }
    for (let bucket = 0; bucket <= buckets; bucket++) bucketStarts[bucket] = 0;
    this.records = spare;
    this.spare = records;
  }

  private sortSlowly(): void {
    const { pool, records } = this;
    records.set(
      Array.from(records.subarray(0, this.count)).sort((left, right) => pool.stampOf(left) - pool.stampOf(right)),
    );
  }

  private grow(): void {
    const records = new Int32Array(2 * this.records.length);
    records.set(this.records);
    this.records = records;
    this.spare = new Int32Array(records.length);
    this.bucketStarts = new Int32Array(2 * records.length + 1);
  }
}
