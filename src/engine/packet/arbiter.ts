// Shares a link's bytes by weight among the queues that are ready: start-time fair queueing.
// Its state is a row of `tags` from `row`: the virtual time in bytes, and then each queue's finish tag.

/** One of the bits of `ready`, which must have some. */
export function pickFairly(tags: Float64Array, row: number, ready: number): number {
  let best = 31 - Math.clz32(ready & -ready);
  for (let index = best + 1; ready >> index !== 0; index++) {
    if (ready & (1 << index) && tags[row + 1 + index] < tags[row + 1 + best]) best = index;
  }
  return best;
}

/** `weightedBytes` is what was sent, over the queue's weight. */
export function chargeTurn(tags: Float64Array, row: number, index: number, weightedBytes: number): void {
  tags[row] = Math.max(tags[row], tags[row + 1 + index]);
  tags[row + 1 + index] = tags[row] + weightedBytes;
}
