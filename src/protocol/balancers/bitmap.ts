import type { PathOutcome } from '../balancer.js';
import { Oblivious } from './oblivious.js';

const LARGEST_PENALTY = 15;
const TRIM_PENALTY = 4;

/** The oblivious walk, skipping values that lately met congestion. */
export class Bitmap extends Oblivious {
  private penalties: Uint8Array | undefined = undefined;

  override nextEntropy(): number {
    const { penalties, mask } = this;
    let entropy = super.nextEntropy();
    if (penalties === undefined || penalties[entropy & mask] === 0) return entropy;
    // Only the first value skipped is forgiven a point, so penalties fade at the pace of sending.
    penalties[entropy & mask]--;
    for (let skipped = 0; skipped <= mask; skipped++) {
      entropy = super.nextEntropy();
      if (penalties[entropy & mask] === 0) break;
    }
    return entropy;
  }

  onOutcome(entropy: number, outcome: PathOutcome): void {
    if (outcome === 'good' || outcome === 'presumed-lost') return;
    const penalty = outcome === 'marked' ? 1 : outcome === 'trimmed' ? TRIM_PENALTY : LARGEST_PENALTY;
    const index = entropy & this.mask;
    this.penalties ??= new Uint8Array(this.mask + 1);
    this.penalties[index] = Math.min(LARGEST_PENALTY, this.penalties[index] + penalty);
  }
}
