import { bytesIn, psPerByte } from '../../core/units.js';
import type { CongestionController, ConnectionContext } from '../congestion.js';

export interface DcqcnSettings {
  /** The weight of each period in alpha; the paper's g. */
  readonly gain: number;
  readonly alphaPeriodPs: number;
  /** The rate is cut at the end of each such period that had a CNP. 0: at each CNP, as in the paper. */
  readonly decreasePeriodPs: number;
  readonly increasePeriodPs: number;
  /** Infinity: there is no byte counter, and the timer alone leads to hyper increase. */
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
  /** No timer runs before the first CNP. */
  private firstNoticePs = Infinity;
  private nextAlphaPs = Infinity;
  private nextCutPs = Infinity;
  private nextIncreasePs = Infinity;
  private hasNoticeForAlpha = false;
  private timerSteps = 0;
  private byteSteps = 0;
  private bytesSinceStep = 0;

  constructor(
    private readonly settings: DcqcnSettings,
    context: Pick<ConnectionContext, 'lineRateGbps'>,
  ) {
    this.lineRateGbps = context.lineRateGbps;
    this.rateGbps = context.lineRateGbps;
    this.targetGbps = context.lineRateGbps;
  }

  onSend(nowPs: number, wireBytes: number): void {
    this.catchUp(nowPs);
    if (this.nextIncreasePs === Infinity) return;
    this.bytesSinceStep += wireBytes;
    if (this.bytesSinceStep < this.settings.increaseBytes) return;
    this.bytesSinceStep = 0;
    this.byteSteps++;
    this.increase();
  }

  /** At a very low rate a gap spans several increases, each of which shortens the rest of it. */
  gapPs(nowPs: number, wireBytes: number): number {
    let { rateGbps, targetGbps, timerSteps, nextIncreasePs } = this;
    let leftBytes = wireBytes;
    let fromPs = nowPs;
    while (fromPs + leftBytes * psPerByte(rateGbps) > nextIncreasePs) {
      leftBytes -= bytesIn(nextIncreasePs - fromPs, rateGbps);
      fromPs = nextIncreasePs;
      nextIncreasePs += this.settings.increasePeriodPs;
      targetGbps = this.raised(targetGbps, ++timerSteps);
      rateGbps = (rateGbps + targetGbps) / 2;
    }
    return fromPs - nowPs + leftBytes * psPerByte(rateGbps);
  }

  onNotice(nowPs: number): void {
    const { alphaPeriodPs, decreasePeriodPs } = this.settings;
    if (this.firstNoticePs === Infinity) {
      this.firstNoticePs = nowPs;
      this.nextAlphaPs = nowPs + alphaPeriodPs;
    }
    this.catchUp(nowPs);
    this.updateAlpha(nowPs);
    this.hasNoticeForAlpha = true;
    if (decreasePeriodPs === 0) this.cut(nowPs);
    else this.nextCutPs = nowPs + decreasePeriodPs - ((nowPs - this.firstNoticePs) % decreasePeriodPs);
  }

  private catchUp(nowPs: number): void {
    while (this.nextCutPs <= nowPs || this.nextIncreasePs <= nowPs) {
      if (this.nextCutPs < this.nextIncreasePs) {
        this.cut(this.nextCutPs);
      } else {
        this.nextIncreasePs += this.settings.increasePeriodPs;
        this.timerSteps++;
        this.increase();
      }
    }
  }

  private updateAlpha(nowPs: number): void {
    if (nowPs < this.nextAlphaPs) return;
    const { gain, alphaPeriodPs } = this.settings;
    const quietPeriods = Math.floor((nowPs - this.nextAlphaPs) / alphaPeriodPs);
    this.alpha += gain * (Number(this.hasNoticeForAlpha) - this.alpha);
    this.alpha *= (1 - gain) ** quietPeriods;
    this.hasNoticeForAlpha = false;
    this.nextAlphaPs += (quietPeriods + 1) * alphaPeriodPs;
  }

  private cut(nowPs: number): void {
    const { increasePeriodPs, leastGbps, clampTarget } = this.settings;
    this.updateAlpha(nowPs);
    if (clampTarget || this.timerSteps + this.byteSteps > 0) this.targetGbps = this.rateGbps;
    this.rateGbps = Math.max(Math.min(leastGbps, this.lineRateGbps), this.rateGbps * (1 - this.alpha / 2));
    this.nextCutPs = Infinity;
    this.nextIncreasePs = nowPs + increasePeriodPs;
    this.timerSteps = 0;
    this.byteSteps = 0;
    this.bytesSinceStep = 0;
  }

  private increase(): void {
    this.targetGbps = this.raised(this.targetGbps, this.timerSteps);
    this.rateGbps = (this.rateGbps + this.targetGbps) / 2;
    // Halving the gap never closes it, so the last millionth is forgiven and the timer stops.
    if (this.rateGbps > this.lineRateGbps * (1 - 1e-6)) {
      this.rateGbps = this.lineRateGbps;
      this.nextIncreasePs = Infinity;
    }
  }

  private raised(targetGbps: number, timerSteps: number): number {
    return Math.min(targetGbps + this.targetStepGbps(timerSteps), this.lineRateGbps);
  }

  private targetStepGbps(timerSteps: number): number {
    const { fastRecoverySteps, increaseBytes, additiveGbps, hyperGbps } = this.settings;
    const { byteSteps } = this;
    if (Math.max(timerSteps, byteSteps) <= fastRecoverySteps) return 0;
    if (increaseBytes === Infinity) return timerSteps > fastRecoverySteps + 1 ? hyperGbps : additiveGbps;
    const hyperSteps = Math.min(timerSteps, byteSteps) - fastRecoverySteps;
    return hyperSteps > 0 ? hyperSteps * hyperGbps : additiveGbps;
  }
}
