import { Fifo } from '../../core/fifo.js';
import type { Random } from '../../core/random.js';
import type { Balancer, PathOutcome } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

/** The first form of REPS: count upward through the first window, then recycle without a bound or freezing. */
export class RepsLegacy implements Balancer {
  private readonly entropyValues: number;
  private readonly random: Random;
  private readonly good = new Fifo<number>();
  private readonly countingPackets: number;
  private counted = 0;

  constructor({ entropyValues, random, initialWindowBytes, payloadBytes }: ConnectionContext) {
    this.entropyValues = entropyValues;
    this.random = random;
    this.countingPackets = Math.min(entropyValues, Math.floor(initialWindowBytes / payloadBytes));
  }

  nextEntropy(): number {
    if (this.counted < this.countingPackets) return this.counted++;
    return this.good.size > 0 ? this.good.shift() : this.random.below(this.entropyValues);
  }

  onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome === 'good') this.good.push(entropy);
  }
}
