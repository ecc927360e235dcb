import type { CongestionController, ConnectionContext } from '../congestion.js';

export interface DelayTableSettings {
  /** Entries that each notice moves up the table. */
  readonly increase: number;
  /** The index falls by one each such time. */
  readonly recoveryPs: number;
  readonly entries: number;
}

/** The table is the operator's. In this one every entry slows a sender by the same share. */
const ENTRIES_PER_HALVING = 32;

/** InfiniBand's congestion control: notices raise an index into a table of gaps between packets, and a timer lowers it. */
export class DelayTable implements CongestionController {
  readonly windowBytes = Infinity;
  rateGbps: number;
  private index = 0;
  private nextStepPs = 0;

  constructor(
    private readonly settings: DelayTableSettings,
    private readonly context: ConnectionContext,
  ) {
    this.rateGbps = context.lineRateGbps;
  }

  onSend(nowPs: number): void {
    if (this.index > 0) this.move(nowPs, 0);
  }

  onNotice(nowPs: number): void {
    if (this.index === 0) this.nextStepPs = nowPs + this.settings.recoveryPs;
    this.move(nowPs, this.settings.increase);
  }

  private move(nowPs: number, rise: number): void {
    const { recoveryPs, entries } = this.settings;
    const steps = Math.floor((nowPs - this.nextStepPs) / recoveryPs) + 1;
    this.nextStepPs += steps * recoveryPs;
    this.index = Math.min(entries - 1, Math.max(0, this.index - steps) + rise);
    this.rateGbps = this.context.lineRateGbps * 2 ** (-this.index / ENTRIES_PER_HALVING);
  }
}
