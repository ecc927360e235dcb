import { bytesIn, PS_PER_US } from '../../core/units.js';
import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';
import { MAX_WINDOW_BDPS } from '../settings.js';

export interface NsccSettings {
  readonly targetDelayPs: number;
  /** Quick adapt fires only when less than this share of the largest window was delivered. */
  readonly quickAdaptGate: number;
  readonly baseRttFromNacks: boolean;
  /** With receiver credit on, congestion at the last hop is the receiver's to handle. */
  readonly ignoreLastHopTrims: boolean;
}

// The gains are stated for a network of 100 Gb/s and 12 us, and scale from there.
const REFERENCE_RTT_PS = 12 * PS_PER_US;
const REFERENCE_BDP_BYTES = bytesIn(REFERENCE_RTT_PS, 100);
const DECREASE_GAIN = 0.8;
const LARGEST_CUT = 0.5;
const DELAY_GAIN = 0.0125;
const CALM_DELAY_PS = PS_PER_US;
const QUICK_ADAPT_TARGETS = 4;
const FULFIL_PACKETS = 8;

/** The constants that all of a network's connections share. */
export class NsccGains {
  readonly proportionalBytesPerPs: number;
  readonly fairBytes: number;
  readonly periodicBytes: number;
  readonly fast: number;

  constructor(
    readonly settings: NsccSettings,
    readonly network: Pick<ConnectionContext, 'lineRateGbps' | 'networkRttPs' | 'packetBytes' | 'payloadBytes'>,
  ) {
    const scale = bytesIn(network.networkRttPs, network.lineRateGbps) / REFERENCE_BDP_BYTES;
    this.proportionalBytesPerPs = (4 * network.payloadBytes * scale) / REFERENCE_RTT_PS;
    this.fairBytes = 5 * network.payloadBytes * scale;
    this.periodicBytes = 0.15 * network.payloadBytes * scale;
    this.fast = 0.25 * scale;
  }
}

/** UET's sender window, driven by ECN marks, delay and trims. */
export class Nscc implements CongestionController {
  windowBytes: number;
  readonly rateGbps = Infinity;
  private baseRttPs: number;
  private maxWindowBytes: number;
  private averageDelayPs = 0;
  /** Increases gather here, in bytes squared, until the next fulfil step divides them by the window. */
  private pendingIncrease = 0;
  private bytesSinceFulfil = 0;
  private lastBonusPs = 0;
  private lastCutPs = 0;
  private calmBytes = 0;
  private increasingFast = false;
  private achievedBytes = 0;
  private periodEndPs = 0;
  private bytesToIgnore = 0;
  private sawNack = false;

  constructor(
    private readonly gains: NsccGains,
    context: ConnectionContext,
  ) {
    this.windowBytes = context.initialWindowBytes;
    this.baseRttPs = context.baseRttPs;
    this.maxWindowBytes = MAX_WINDOW_BDPS * bytesIn(context.baseRttPs, context.lineRateGbps);
  }

  onAck(feedback: Feedback): void {
    const { gains } = this;
    const { bytes, marked } = feedback;
    const { targetDelayPs } = gains.settings;
    this.achievedBytes += bytes;
    this.bytesSinceFulfil += bytes;
    this.bytesToIgnore -= bytes;

    let delayPs = this.averageDelayPs;
    if (feedback.rttPs > 0) {
      this.observeRtt(feedback.rttPs);
      delayPs = feedback.rttPs - this.baseRttPs;
      // Long delay without a mark tells of one slow path, not of congestion.
      this.averageIn(!marked && delayPs > targetDelayPs ? this.baseRttPs / 4 : delayPs);
    }
    if (this.quickAdapt(feedback, marked, delayPs > QUICK_ADAPT_TARGETS * targetDelayPs)) return;

    if (marked) {
      // A mark with little delay is left to the balancer.
      if (delayPs >= targetDelayPs) this.decrease(feedback.nowPs);
    } else if (delayPs >= targetDelayPs) {
      this.pendingIncrease += gains.fairBytes * bytes;
    } else if (!this.increaseFast(bytes, delayPs < CALM_DELAY_PS)) {
      this.pendingIncrease += gains.proportionalBytesPerPs * bytes * (targetDelayPs - delayPs);
    }
    this.clamp();
    this.fulfilIfDue(feedback.nowPs);
  }

  onNack(feedback: Feedback): void {
    const { settings, network } = this.gains;
    if (settings.baseRttFromNacks && feedback.rttPs > 0) this.observeRtt(feedback.rttPs);
    this.bytesToIgnore -= feedback.bytes;
    this.averageIn(network.networkRttPs);
    this.sawNack = true;
    if (this.quickAdapt(feedback, true, false) || (feedback.lastHop && settings.ignoreLastHopTrims)) return;
    this.windowBytes -= feedback.bytes;
    this.clamp();
  }

  onTimeout(feedback: Feedback): void {
    this.windowBytes = Math.max(this.windowBytes - feedback.bytes, this.gains.network.packetBytes);
  }

  private observeRtt(rttPs: number): void {
    if (rttPs >= this.baseRttPs) return;
    this.baseRttPs = rttPs;
    this.maxWindowBytes = MAX_WINDOW_BDPS * bytesIn(rttPs, this.gains.network.lineRateGbps);
  }

  private averageIn(delayPs: number): void {
    this.averageDelayPs += DELAY_GAIN * (delayPs - this.averageDelayPs);
  }

  /** Drops the window to what was delivered lately, when that is very little. True if the signal is used up. */
  private quickAdapt(feedback: Feedback, congested: boolean, veryLate: boolean): boolean {
    const { settings, network } = this.gains;
    // Signals from packets that were in flight at the last drop say nothing new.
    let usedUp = congested && this.bytesToIgnore > 0;
    if (!usedUp && feedback.nowPs > this.periodEndPs) {
      const starved = this.achievedBytes < this.maxWindowBytes * settings.quickAdaptGate;
      if (this.periodEndPs !== 0 && (this.sawNack || veryLate) && starved) {
        this.windowBytes = Math.max(this.achievedBytes, network.packetBytes);
        this.bytesToIgnore = feedback.inFlightBytes;
        this.sawNack = false;
        usedUp = true;
      }
      this.achievedBytes = 0;
      this.periodEndPs = feedback.nowPs + this.baseRttPs + settings.targetDelayPs;
    }
    if (usedUp) {
      this.pendingIncrease = 0;
      this.bytesSinceFulfil = 0;
    }
    return usedUp;
  }

  private increaseFast(bytes: number, calm: boolean): boolean {
    this.calmBytes = calm ? this.calmBytes + bytes : 0;
    this.increasingFast = calm && (this.increasingFast || this.calmBytes > this.windowBytes);
    if (this.increasingFast) this.windowBytes += this.gains.fast * bytes;
    return this.increasingFast;
  }

  private decrease(nowPs: number): void {
    this.increasingFast = false;
    this.calmBytes = 0;
    const excessPs = this.averageDelayPs - this.gains.settings.targetDelayPs;
    if (excessPs <= 0 || nowPs - this.lastCutPs <= this.baseRttPs) return;
    this.windowBytes *= 1 - Math.min(LARGEST_CUT, (DECREASE_GAIN * excessPs) / this.averageDelayPs);
    this.lastCutPs = nowPs;
  }

  private fulfilIfDue(nowPs: number): void {
    const { networkRttPs, packetBytes } = this.gains.network;
    const sinceBonusPs = nowPs - this.lastBonusPs;
    if (this.bytesSinceFulfil <= FULFIL_PACKETS * packetBytes && sinceBonusPs <= networkRttPs) return;
    this.windowBytes += this.pendingIncrease / this.windowBytes;
    if (sinceBonusPs >= networkRttPs) {
      this.windowBytes += this.gains.periodicBytes;
      this.lastBonusPs = nowPs;
    }
    this.pendingIncrease = 0;
    this.bytesSinceFulfil = 0;
    this.clamp();
  }

  private clamp(): void {
    this.windowBytes = Math.max(Math.min(this.windowBytes, this.maxWindowBytes), this.gains.network.packetBytes);
  }
}
