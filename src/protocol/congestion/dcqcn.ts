import type { CongestionController, ConnectionContext } from '../congestion.js';

export interface DcqcnSettings {
  /** The weight of each notice in alpha; the paper's g. */
  readonly gain: number;
  readonly alphaPeriodPs: number;
  readonly increasePeriodPs: number;
  readonly increaseBytes: number;
  /** Increases that only climb back toward the rate before the cut; the paper's F. */
  readonly fastRecoverySteps: number;
  readonly additiveGbps: number;
  readonly hyperGbps: number;
  readonly leastGbps: number;
  /** If false, cuts with no increase between them keep the target of the first, as ConnectX NICs do by default. */
  readonly clampTarget: boolean;
}

/** RoCE's rate control (Zhu et al., SIGCOMM 2015). Its timers are caught up on use, so an idle connection is free. */
export class Dcqcn implements CongestionController {
  readonly windowBytes = Infinity;
  rateGbps: number;
  private readonly lineRateGbps: number;
  private targetGbps: number;
  private alpha = 1;
  /** No timer runs before the first notice. */
  private lastNoticePs = Infinity;
  private nextIncreasePs = Infinity;
  private timerSteps = 0;
  private byteSteps = 0;
  private bytesSinceStep = 0;

  constructor(
    private readonly settings: DcqcnSettings,
    context: ConnectionContext,
  ) {
    this.lineRateGbps = context.lineRateGbps;
    this.rateGbps = context.lineRateGbps;
    this.targetGbps = context.lineRateGbps;
  }

  onSend(nowPs: number, wireBytes: number): void {
    if (this.nextIncreasePs === Infinity) return;
    this.catchUp(nowPs);
    this.bytesSinceStep += wireBytes;
    if (this.bytesSinceStep < this.settings.increaseBytes) return;
    this.bytesSinceStep = 0;
    this.byteSteps++;
    this.increase();
  }

  onNotice(nowPs: number): void {
    const { gain, alphaPeriodPs, increasePeriodPs, leastGbps, clampTarget } = this.settings;
    this.catchUp(nowPs);
    if (nowPs > this.lastNoticePs) this.alpha *= (1 - gain) ** Math.floor((nowPs - this.lastNoticePs) / alphaPeriodPs);
    if (clampTarget || this.timerSteps + this.byteSteps > 0) this.targetGbps = this.rateGbps;
    this.rateGbps = Math.max(Math.min(leastGbps, this.lineRateGbps), this.rateGbps * (1 - this.alpha / 2));
    this.alpha += gain * (1 - this.alpha);
    this.lastNoticePs = nowPs;
    this.nextIncreasePs = nowPs + increasePeriodPs;
    this.timerSteps = 0;
    this.byteSteps = 0;
    this.bytesSinceStep = 0;
  }

  private catchUp(nowPs: number): void {
    while (this.nextIncreasePs <= nowPs) {
      this.nextIncreasePs += this.settings.increasePeriodPs;
      this.timerSteps++;
      this.increase();
    }
  }

  private increase(): void {
    const { fastRecoverySteps, additiveGbps, hyperGbps } = this.settings;
    const hyperSteps = Math.min(this.timerSteps, this.byteSteps) - fastRecoverySteps;
    if (hyperSteps > 0) this.targetGbps += hyperSteps * hyperGbps;
    else if (Math.max(this.timerSteps, this.byteSteps) > fastRecoverySteps) this.targetGbps += additiveGbps;
    this.targetGbps = Math.min(this.targetGbps, this.lineRateGbps);
    this.rateGbps = (this.rateGbps + this.targetGbps) / 2;
    // Halving the gap never closes it, so the last millionth is forgiven and the timer stops.
    if (this.rateGbps > this.lineRateGbps * (1 - 1e-6)) {
      this.rateGbps = this.lineRateGbps;
      this.nextIncreasePs = Infinity;
    }
  }
}
