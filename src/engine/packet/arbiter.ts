// Shares a link's bytes by weight among the queues that are ready: start-time fair queueing. Its state is in their rows.
import type { Pool } from './pool.js';
import { QueueDouble, QueueWord } from './queue.js';

function finishTagIndex(queues: number, index: number): number {
  return ((queues + index * QueueWord.Count) >> 1) | QueueDouble.FinishTag;
}

/** One of the bits of `ready`, which must have some. */
export function pickFairly({ doubles }: Pool, queues: number, ready: number): number {
  let best = 31 - Math.clz32(ready & -ready);
  for (let index = best + 1; ready >> index !== 0; index++) {
    if (ready & (1 << index) && doubles[finishTagIndex(queues, index)] < doubles[finishTagIndex(queues, best)])
      best = index;
  }
  return best;
}

/** `weightedBytes` is what was sent, over the queue's weight. */
export function chargeTurn({ doubles }: Pool, queues: number, index: number, weightedBytes: number): void {
  const virtualBytes = Math.max(
    doubles[(queues >> 1) | QueueDouble.VirtualBytes],
    doubles[finishTagIndex(queues, index)],
  );
  doubles[(queues >> 1) | QueueDouble.VirtualBytes] = virtualBytes;
  doubles[finishTagIndex(queues, index)] = virtualBytes + weightedBytes;
}
