import type { CongestionController, ConnectionContext } from '../congestion.js';

/** InfiniBand's CCTI_Increase, CCTI_Timer and CCTI_Limit. The CCTI is a sender's index into the table. */
interface CctSettings {
  readonly cctiIncrease: number;
  readonly cctiTimerPs: number;
  readonly cctiLimit: number;
}

/** The table is the operator's. In this one every entry slows a sender by the same share. */
const ENTRIES_PER_HALVING = 32;

/**
 * InfiniBand's congestion control. Each BECN raises the index into the congestion control table (CCT) of injection rate
 * delays, and each expiry of a timer lowers it by one.
 */
export class CctRateControl implements CongestionController {
  readonly windowBytes = Infinity;
  rateGbps: number;
  private ccti = 0;
  private timerExpiryPs = 0;

  constructor(
    private readonly settings: CctSettings,
    private readonly context: ConnectionContext,
  ) {
    this.rateGbps = context.lineRateGbps;
  }

  onSend(nowPs: number): void {
    if (this.ccti > 0) this.updateCcti(nowPs, 0);
  }

  onNotice(nowPs: number): void {
    if (this.ccti === 0) this.timerExpiryPs = nowPs + this.settings.cctiTimerPs;
    this.updateCcti(nowPs, this.settings.cctiIncrease);
  }

  private updateCcti(nowPs: number, increase: number): void {
    const { cctiTimerPs, cctiLimit } = this.settings;
    const expiries = Math.floor((nowPs - this.timerExpiryPs) / cctiTimerPs) + 1;
    this.timerExpiryPs += expiries * cctiTimerPs;
    this.ccti = Math.min(cctiLimit, Math.max(0, this.ccti - expiries) + increase);
    this.rateGbps = this.context.lineRateGbps * 2 ** (-this.ccti / ENTRIES_PER_HALVING);
  }
}
