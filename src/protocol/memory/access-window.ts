import type { AccessOp } from './commands.js';

export interface AccessPattern {
  readonly op: AccessOp;
  readonly accesses: number;
  /** Remote accesses that may be under way. */
  readonly outstanding: number;
  /** How many accesses may be asked for beyond the one that is being worked on. */
  readonly prefetch: number;
  /** The work on each access's data. */
  readonly computePs: number;
}

/**
 * When an accelerator may issue its next access. It works on what it loads in order, and stalls while that has not
 * come. A store follows its work, and holds nothing up but a place among those outstanding.
 */
export class AccessWindow {
  issued = 0;
  private completed = 0;
  private outstanding = 0;
  private consumed = 0;
  /** When the work so far will be done. */
  private busyUntilPs: number;
  private lastDataPs: number;
  /** A ring: until an access is consumed, when its data came, or NaN; after that, when the work on it ended. */
  private readonly timesPs: Float64Array;

  constructor(
    private readonly pattern: AccessPattern,
    startPs: number,
  ) {
    this.busyUntilPs = startPs + (pattern.op === 'store' ? pattern.computePs : 0);
    this.lastDataPs = startPs;
    this.timesPs = new Float64Array(Math.min(pattern.accesses, pattern.prefetch + 1)).fill(startPs);
  }

  /** Infinity until every access has been answered. */
  get finishPs(): number {
    if (this.completed < this.pattern.accesses) return Infinity;
    return Math.ceil(this.pattern.op === 'store' ? this.lastDataPs : this.busyUntilPs);
  }

  /** Infinity if that depends on an answer. */
  nextIssuePs(isRemote: boolean): number {
    const { pattern, timesPs, issued } = this;
    if (issued === pattern.accesses || (isRemote && this.outstanding === pattern.outstanding)) return Infinity;
    if (pattern.op === 'store') return Math.ceil(this.busyUntilPs);
    return issued - this.consumed < timesPs.length ? Math.ceil(timesPs[issued % timesPs.length]) : Infinity;
  }

  /** Gives the access's number. */
  issue(nowPs: number, isRemote: boolean): number {
    const { busyUntilPs, pattern, timesPs } = this;
    if (isRemote) this.outstanding++;
    // Work keeps its fractions of a picosecond, unless it has had to wait.
    if (pattern.op === 'store') this.busyUntilPs = (nowPs < busyUntilPs + 1 ? busyUntilPs : nowPs) + pattern.computePs;
    else timesPs[this.issued % timesPs.length] = NaN;
    return this.issued++;
  }

  /** A local access may be answered ahead of its time. */
  onAnswer(access: number, atPs: number, isRemote: boolean): void {
    const { timesPs, pattern } = this;
    if (isRemote) this.outstanding--;
    this.completed++;
    this.lastDataPs = Math.max(this.lastDataPs, atPs);
    if (pattern.op === 'store') return;
    timesPs[access % timesPs.length] = atPs;
    for (; this.consumed < this.issued && !Number.isNaN(timesPs[this.consumed % timesPs.length]); this.consumed++) {
      const place = this.consumed % timesPs.length;
      this.busyUntilPs = Math.max(this.busyUntilPs, timesPs[place]) + pattern.computePs;
      timesPs[place] = this.busyUntilPs;
    }
  }
}
