import { Chunk, type Pool } from './pool.js';
import { Word } from './record.js';

const PORT_RANGE = 2 ** 28;
/** Up to this many, insertion alone is quicker than spreading over buckets first. */
const FEW_ARRIVALS = 12;
/** Bounds insertion when very many packets arrive at one instant. */
const MOVES_PER_ARRIVAL = 32;

/** One node's packets for one window, in order of time and then of port. Equal packets keep their order of posting. */
export class Arrivals {
  count = 0;
  /** Positions in the pool. */
  records = new Int32Array(256);
  private keys = new Float64Array(256);
  private unsorted = new Int32Array(256);
  private bucketEnds = new Int32Array(257);

  constructor(private readonly pool: Pool) {}

  load(head: number, tail: number, windowPs: number): void {
    const count = this.gather(head, tail);
    const { words } = this.pool;
    const { records, keys, unsorted } = this;
    this.count = count;
    const source = count > FEW_ARRIVALS ? this.spread(count, windowPs) : unsorted;
    let movesLeft = MOVES_PER_ARRIVAL * count;
    for (let index = 0; index < count; index++) {
      const record = source[index];
      const key = words[record + Word.Time] * PORT_RANGE + words[record + Word.Port];
      let place = index;
      for (; place > 0 && keys[place - 1] > key; place--) {
        keys[place] = keys[place - 1];
        records[place] = records[place - 1];
      }
      keys[place] = key;
      records[place] = record;
      movesLeft -= index - place;
      if (movesLeft < 0) {
        this.sortSlowly(count);
        return;
      }
    }
  }

  private gather(head: number, tail: number): number {
    const lastChunk = (tail - 1) & ~Chunk.Mask;
    let count = 0;
    for (let chunk = head; ; chunk = this.pool.successorOf(chunk)) {
      if (count + Chunk.Words / Word.Count > this.unsorted.length) this.grow();
      const { unsorted } = this;
      const end = chunk === lastChunk ? tail : chunk + Chunk.Words;
      for (let record = chunk; record < end; record += Word.Count) unsorted[count++] = record;
      if (chunk === lastChunk) return count;
    }
  }

  /** A counting sort into as many spans of time as there are packets. */
  private spread(count: number, windowPs: number): Int32Array {
    const { words } = this.pool;
    const { records, unsorted, bucketEnds } = this;
    const bucketsPerPs = count / windowPs;
    for (let bucket = 0; bucket <= count; bucket++) bucketEnds[bucket] = 0;
    for (let index = 0; index < count; index++) {
      bucketEnds[((words[unsorted[index] + Word.Time] * bucketsPerPs) | 0) + 1]++;
    }
    for (let bucket = 1; bucket < count; bucket++) bucketEnds[bucket] += bucketEnds[bucket - 1];
    for (let index = 0; index < count; index++) {
      const record = unsorted[index];
      records[bucketEnds[(words[record + Word.Time] * bucketsPerPs) | 0]++] = record;
    }
    return records;
  }

  private sortSlowly(count: number): void {
    const { words } = this.pool;
    const sorted = Array.from(this.unsorted.subarray(0, count)).sort(
      (left, right) =>
        words[left + Word.Time] - words[right + Word.Time] || words[left + Word.Port] - words[right + Word.Port],
    );
    this.records.set(sorted);
  }

  private grow(): void {
    const length = 2 * this.unsorted.length;
    const unsorted = new Int32Array(length);
    unsorted.set(this.unsorted);
    this.unsorted = unsorted;
    this.records = new Int32Array(length);
    this.keys = new Float64Array(length);
    this.bucketEnds = new Int32Array(length + 1);
  }
}
