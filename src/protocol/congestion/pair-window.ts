import type { CongestionController, ConnectionContext, Feedback } from '../congestion.js';

/** The sender's side of back-pressure: a jammed port says how many pairs share it, and each keeps that share of a window. */
export class PairWindow implements CongestionController {
  windowBytes: number;
  readonly rateGbps = Infinity;
  private lastNoticePs = -Infinity;

  constructor(private readonly context: ConnectionContext) {
    this.windowBytes = context.initialWindowBytes;
  }

  onNotice(nowPs: number, pairs: number): void {
    this.windowBytes = Math.max(this.context.packetBytes, this.context.initialWindowBytes / pairs);
    this.lastNoticePs = nowPs;
  }

  onAck({ bytes, nowPs, rttPs }: Feedback): void {
    // A packet sent since the last notice has come through without causing another.
    if (rttPs > 0 && nowPs - rttPs > this.lastNoticePs + this.context.networkRttPs) {
      this.windowBytes = Math.min(this.context.initialWindowBytes, this.windowBytes + bytes);
    }
  }
}
