import type { Random } from '../../core/random.js';
import { PS_PER_MS } from '../../core/units.js';
import type { Balancer, PathOutcome } from '../balancer.js';
import type { ConnectionContext } from '../congestion.js';

const RING_SIZE = 8;
const FREEZE_PS = 10 * PS_PER_MS;
const EXPLORING_PACKETS = 16;

/** Recycled entropy packet spraying: reuse values that came back unmarked, and otherwise try a random one. */
export class Reps implements Balancer {
  private readonly entropyValues: number;
  private readonly random: Random;
  private readonly ring: number[] = [];
  private writeIndex = 0;
  private unused = 0;
  private frozen = false;
  private thawAtPs = 0;
  private frozenIndex = 0;
  private toExplore = 0;

  constructor({ entropyValues, random }: ConnectionContext) {
    this.entropyValues = entropyValues;
    this.random = random;
  }

  nextEntropy(): number {
    if (this.toExplore > 0) {
      this.toExplore--;
    } else if (this.frozen && this.ring.length > 0) {
      this.frozenIndex = (this.frozenIndex + 1) % this.ring.length;
      return this.ring[this.frozenIndex];
    } else if (this.unused > 0) {
      return this.ring[(this.writeIndex - this.unused--) & (RING_SIZE - 1)];
    }
    return this.random.below(this.entropyValues);
  }

  onOutcome(entropy: number, outcome: PathOutcome, nowPs: number): void {
    // A timeout suggests a dead path, so exploring stops for a while and only proven values are used.
    if (outcome === 'timeout' && !this.frozen && this.toExplore === 0) {
      this.frozen = true;
      this.thawAtPs = nowPs + FREEZE_PS;
    }
    if (this.frozen && nowPs > this.thawAtPs) {
      this.frozen = false;
      this.ring.length = 0;
      this.writeIndex = 0;
      this.unused = 0;
      this.toExplore = EXPLORING_PACKETS;
    }
    if (outcome !== 'good') return;
    this.ring[this.writeIndex] = entropy;
    this.writeIndex = (this.writeIndex + 1) % RING_SIZE;
    this.unused = Math.min(RING_SIZE, this.unused + 1);
  }
}
