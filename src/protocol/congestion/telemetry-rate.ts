import { bytesIn } from '../../core/units.js';
import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';
import type { TelemetrySettings } from './hpcc.js';

const WINDOW_BDPS = 2;
/** Each round trip closes this share of the gap to the target, since its effect shows only in the next. */
const GAIN = 0.5;

/**
 * A rate for packets that switches spread over many paths. One busy path is the switches' to avoid, so this follows
 * the mean load that a round trip's packets met.
 */
export class TelemetryRate implements CongestionController {
  rateGbps: number;
  private roundStartPs: number;
  private loadSum = 0;
  private samples = 0;

  constructor(
    private readonly settings: TelemetrySettings,
    private readonly context: ConnectionContext,
  ) {
    this.rateGbps = context.lineRateGbps;
    this.roundStartPs = context.nowPs;
  }

  get windowBytes(): number {
    return WINDOW_BDPS * bytesIn(this.context.networkRttPs, this.rateGbps) + this.context.packetBytes;
  }

  onAck({ load, nowPs, rttPs }: Feedback): void {
    const { targetLoad, additiveGbps, leastGbps } = this.settings;
    if (rttPs === 0) return;
    this.loadSum += load;
    this.samples++;
    if (nowPs - rttPs < this.roundStartPs) return;
    const wantedGbps = this.rateGbps * Math.min(2, ((targetLoad * this.samples) / this.loadSum) ** GAIN) + additiveGbps;
    this.rateGbps = Math.min(this.context.lineRateGbps, Math.max(leastGbps, wantedGbps));
    this.roundStartPs = nowPs;
    this.loadSum = 0;
    this.samples = 0;
  }
}
