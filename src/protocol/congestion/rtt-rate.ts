import { bytesIn, throughputGbps } from '../../core/units.js';
import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';
import { MAX_WINDOW_BDPS } from '../settings.js';

const PROBING_GAIN = 1.25;
const DRAINING_GAIN = 0.9;

/**
 * A rate and a cap on bytes in flight, in the manner of BBR. Delay on one path is the balancer's to deal with. When
 * most of a round trip's packets are late, the window falls to what the delivered rate needs.
 */
export class RttRate implements CongestionController {
  windowBytes: number;
  private roundStartPs: number;
  private deliveredBytes = 0;
  private samples = 0;
  private late = 0;
  private rttSumPs = 0;

  constructor(
    private readonly targetDelayPs: number,
    private readonly context: ConnectionContext,
  ) {
    this.windowBytes = context.initialWindowBytes;
    this.roundStartPs = context.nowPs;
  }

  get rateGbps(): number {
    return Math.min(this.context.lineRateGbps, PROBING_GAIN * throughputGbps(this.windowBytes, this.context.baseRttPs));
  }

  onAck({ bytes, nowPs, rttPs }: Feedback): void {
    const { baseRttPs, packetBytes, lineRateGbps } = this.context;
    const allowedPs = baseRttPs + this.targetDelayPs;
    this.deliveredBytes += bytes;
    if (rttPs === 0) return;
    this.samples++;
    this.rttSumPs += rttPs;
    if (rttPs > allowedPs) this.late++;
    if (nowPs - rttPs < this.roundStartPs) return;
    const isCalm = this.rttSumPs / this.samples < baseRttPs + this.targetDelayPs / 4;
    if (2 * this.late > this.samples) {
      const neededBytes = (DRAINING_GAIN * this.deliveredBytes * allowedPs) / (nowPs - this.roundStartPs);
      this.windowBytes = Math.max(this.windowBytes / 2, Math.min(this.windowBytes, neededBytes));
    } else {
      this.windowBytes = this.windowBytes * (isCalm ? PROBING_GAIN : 1) + packetBytes;
    }
    this.windowBytes = Math.max(
      packetBytes,
      Math.min(this.windowBytes, MAX_WINDOW_BDPS * bytesIn(baseRttPs, lineRateGbps)),
    );
    this.roundStartPs = nowPs;
    this.deliveredBytes = 0;
    this.samples = 0;
    this.late = 0;
    this.rttSumPs = 0;
  }

  onTimeout({ bytes }: Feedback): void {
    this.windowBytes = Math.max(this.context.packetBytes, this.windowBytes - bytes);
  }
}
