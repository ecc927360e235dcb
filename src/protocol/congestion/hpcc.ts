import { bytesIn } from '../../core/units.js';
import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';

export interface TelemetrySettings {
  /** The load to aim for; HPCC's eta. */
  readonly targetLoad: number;
  readonly additiveGbps: number;
  readonly leastGbps: number;
}

/** Scales a rate and a window by the busiest hop's load (Li et al., SIGCOMM 2019), with no additive-only stages. */
export class Hpcc implements CongestionController {
  windowBytes: number;
  rateGbps: number;
  /** The rate that the telemetry now arriving tells of. It moves once a round trip. */
  private referenceGbps: number;
  private referenceSetPs: number;

  constructor(
    private readonly settings: TelemetrySettings,
    private readonly context: ConnectionContext,
  ) {
    this.rateGbps = context.lineRateGbps;
    this.referenceGbps = context.lineRateGbps;
    this.referenceSetPs = context.nowPs;
    this.windowBytes = this.windowFor(context.lineRateGbps);
  }

  onAck({ load, nowPs, rttPs }: Feedback): void {
    const { targetLoad, additiveGbps, leastGbps } = this.settings;
    if (rttPs === 0) return;
    const wantedGbps = (this.referenceGbps * targetLoad) / load + additiveGbps;
    this.rateGbps = Math.min(this.context.lineRateGbps, Math.max(leastGbps, wantedGbps));
    this.windowBytes = this.windowFor(this.rateGbps);
    if (nowPs - rttPs < this.referenceSetPs) return;
    this.referenceGbps = this.rateGbps;
    this.referenceSetPs = nowPs;
  }

  private windowFor(rateGbps: number): number {
    return bytesIn(this.context.networkRttPs, rateGbps) + this.context.packetBytes;
  }
}
