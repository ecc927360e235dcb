/** Shares a link's bytes by weight among those that are ready: start-time fair queueing. */
export class Arbiter {
  private readonly finishTags: number[];
  private virtualBytes = 0;

  constructor(private readonly weights: readonly number[]) {
    this.finishTags = weights.map(() => 0);
  }

  /** One of the bits of `ready`, which must have some. */
  pick(ready: number): number {
    const { finishTags } = this;
    let best = 31 - Math.clz32(ready & -ready);
    for (let index = best + 1; index < finishTags.length; index++) {
      if (ready & (1 << index) && finishTags[index] < finishTags[best]) best = index;
    }
    return best;
  }

  charge(index: number, bytes: number): void {
    this.virtualBytes = Math.max(this.virtualBytes, this.finishTags[index]);
    this.finishTags[index] = this.virtualBytes + bytes / this.weights[index];
  }
}
