import type { CongestionController, ConnectionContext } from '../congestion.js';

export interface DelayTableSettings {
  /** Entries that each notice moves up the table. */
  readonly increase: number;
  /** The index falls by one each such time. */
  readonly recoveryPs: number;
  readonly entries: number;
}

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
    // The table is the operator's. This one is quadratic: gentle at first, and at entry 127 a gap of 143 packets.
    this.rateGbps = this.context.lineRateGbps / (1 + (this.index / 10.6) ** 2);
  }
}
