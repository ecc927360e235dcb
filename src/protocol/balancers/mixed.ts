import { Fifo } from '../../core/fifo.js';
import type { PathOutcome } from '../balancer.js';
import { Bitmap } from './bitmap.js';

/** Reuses each value that came back unmarked, and asks the bitmap when there is none. */
export class Mixed extends Bitmap {
  private readonly good = new Fifo<number>();

  override nextEntropy(): number {
    return this.good.size > 0 ? this.good.shift() : super.nextEntropy();
  }

  override onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome === 'good') this.good.push(entropy);
    else super.onOutcome(entropy, outcome);
  }
}
