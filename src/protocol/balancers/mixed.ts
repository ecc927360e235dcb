import { Fifo } from '../../core/fifo.js';
import type { PathOutcome } from '../balancer.js';
import { Bitmap } from './bitmap.js';

/** Reuses each value that came back unmarked, and asks the bitmap when there is none. */
export class Mixed extends Bitmap {
  /** There is seldom more than one, so the oldest is kept out of the queue. */
  private goodCount = 0;
  private oldestGood = 0;
  private readonly laterGood = new Fifo<number>();

  override nextEntropy(): number {
    if (this.goodCount === 0) return super.nextEntropy();
    const entropy = this.oldestGood;
    if (--this.goodCount > 0) this.oldestGood = this.laterGood.shift();
    return entropy;
  }

  override onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome !== 'good') super.onOutcome(entropy, outcome);
    else if (this.goodCount++ === 0) this.oldestGood = entropy;
    else this.laterGood.push(entropy);
  }
}
