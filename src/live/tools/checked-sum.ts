import { scramble } from '../../core/random.js';
import { type GroupAlgorithm, joinGroup } from '../collective/group.js';
import type { Endpoint } from '../endpoint.js';

export interface SumTask {
  readonly bytes: number;
  readonly algorithm: GroupAlgorithm;
  readonly iterations: number;
}

export interface SumOutcome {
  /** The mean of a call. */
  readonly timeUs: number;
  readonly wrongElements: number;
  readonly retransmitted: number;
}

/** Each rank's value is a line through two scrambled numbers, so the sum has a closed form, and no two ranks cancel. */
function expectedElement(call: number, index: number, ones: number, ranks: number): number {
  const base = scramble(scramble(call) + index);
  return (Math.imul(base, ones) + Math.imul(scramble(base), ranks)) | 0;
}

/** One rank's share of timed all-reduces, whose every element is checked. */
export async function checkedSum(endpoint: Endpoint, members: readonly string[], task: SumTask): Promise<SumOutcome> {
  const { bytes, algorithm, iterations } = task;
  const group = await joinGroup(endpoint, members);
  const { rank, size } = group;
  const values = new Int32Array(bytes / Int32Array.BYTES_PER_ELEMENT);
  let [timedMs, wrongElements] = [0, 0];
  for (let call = 0; call <= iterations; call++) {
    for (let index = 0; index < values.length; index++) values[index] = expectedElement(call, index, 1, rank);
    await group.barrier();
    const startMs = performance.now();
    await group.allReduce(values, { algorithm });
    if (call > 0) timedMs += performance.now() - startMs;
    // Checking takes a core, which slower ranks still need.
    await group.barrier();
    for (let index = 0; index < values.length; index++)
      if (values[index] !== expectedElement(call, index, size, (size * (size - 1)) / 2)) wrongElements++;
  }
  group.close();
  return { timeUs: (1000 * timedMs) / iterations, wrongElements, retransmitted: endpoint.counters.retransmitted };
}
