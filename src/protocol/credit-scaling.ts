import type { Random } from '../core/random.js';
import { Flag } from './header.js';
import type { CreditScalingSettings } from './settings.js';

const INTERVAL_RTTS = 1.5;
const TOLERATED_MARKED_SHARE = 0.3;
/** After this many silent intervals every trace of congestion has decayed, so the rest need not be replayed. */
const FORGETTING_INTERVALS = 64;

/** Slows a receiver's grants while the fabric before its last hop is congested. */
export class CreditScaling {
  private share = 1;
  private markedShare = 0;
  private increases = 0;
  private nextUpdatePs: number;
  private arrivals = 0;
  private wholePackets = 0;
  private markedPackets = 0;
  private fabricTrims = 0;

  constructor(
    private readonly settings: CreditScalingSettings,
    private readonly networkRttPs: number,
    private readonly random: Random,
  ) {
    this.nextUpdatePs = this.drawIntervalPs();
  }

  onArrival(nowPs: number, flags: number): void {
    this.shareAt(nowPs);
    this.arrivals++;
    if ((flags & Flag.Trimmed) === 0) {
      this.wholePackets++;
      if (flags & Flag.Marked) this.markedPackets++;
    } else if ((flags & Flag.LastHop) === 0) {
      this.fabricTrims++;
    }
  }

  /** The share of the full rate to grant now. */
  shareAt(nowPs: number): number {
    for (let intervals = 1; this.nextUpdatePs <= nowPs; intervals++) {
      this.update();
      const forgotten = intervals > FORGETTING_INTERVALS;
      this.nextUpdatePs = (forgotten ? nowPs : this.nextUpdatePs) + this.drawIntervalPs();
    }
    return this.share;
  }

  /** Jitter keeps receivers from moving in step. */
  private drawIntervalPs(): number {
    return INTERVAL_RTTS * this.networkRttPs * (0.75 + this.random.fraction() / 2);
  }

  private update(): void {
    const { increase, decrease, gain, leastShare } = this.settings;
    this.markedShare += gain * (this.markedPackets / Math.max(1, this.wholePackets) - this.markedShare);
    const excess = decrease > 0 ? this.markedShare - TOLERATED_MARKED_SHARE : 0;
    if (this.fabricTrims > 0) this.share -= this.fabricTrims / this.arrivals;
    if (excess > 0) this.share *= 1 - excess * decrease;
    if (this.fabricTrims > 0 || excess > 0) {
      this.increases = 0;
    } else {
      this.share += this.markedPackets === 0 ? increase * 2 ** Math.min(this.increases, 30) : increase;
      this.increases++;
    }
    this.share = Math.min(1, Math.max(leastShare, this.share));
    this.arrivals = 0;
    this.wholePackets = 0;
    this.markedPackets = 0;
    this.fabricTrims = 0;
  }
}
