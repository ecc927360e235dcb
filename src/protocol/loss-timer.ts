import type { Balancer } from './balancer.js';
import type { SendLog } from './send-log.js';

const LEAST_WAIT_RTTS = 8;
const PEAK_RTTS = 4;
const PEAK_DECAY = 1 / 256;

/**
 * Finds losses by their age, as TCP's RACK and tail probe do, where counting cannot: switches that reorder at will put
 * any number of packets past a hole.
 */
export class LossTimer {
  /** The longest of the recent round trips. */
  peakRttPs = 0;
  /** When the newest packet that is known to have arrived was sent. */
  private answeredSentPs = -Infinity;
  private probes = 0;
  private lastProbePs = -Infinity;

  constructor(
    private readonly log: SendLog,
    private readonly networkRttPs: number,
    private readonly balancer: Balancer | undefined,
  ) {}

  get waitPs(): number {
    return Math.ceil(Math.max(LEAST_WAIT_RTTS * this.networkRttPs, PEAK_RTTS * this.peakRttPs)) * 2 ** this.probes;
  }

  get duePs(): number {
    const oldestPs = this.log.oldestSentPs();
    return (oldestPs < this.answeredSentPs ? oldestPs : Math.max(oldestPs, this.lastProbePs)) + this.waitPs;
  }

  onSample(nowPs: number, rttPs: number): void {
    this.peakRttPs = Math.max(rttPs, this.peakRttPs * (1 - PEAK_DECAY));
    this.answeredSentPs = Math.max(this.answeredSentPs, nowPs - rttPs);
    this.probes = 0;
  }

  /** At `duePs`: marks for resending what later packets have overtaken; or, with no such news, one packet to bring some. Gives the count of the first kind. */
  expire(nowPs: number): number {
    const { log } = this;
    const latestPs = Math.min(nowPs - this.waitPs, this.answeredSentPs - 1);
    let lost = 0;
    for (let psn = log.findSentBy(latestPs, log.basePsn); psn !== log.nextPsn; psn = log.findSentBy(latestPs, psn)) {
      log.markToResend(psn);
      this.balancer?.onOutcome?.(log.entropyOf(psn), 'timeout', nowPs, 0);
      lost++;
    }
    if (lost > 0) return lost;
    log.markToResend(log.findSentBy(nowPs, log.basePsn));
    this.probes++;
    this.lastProbePs = nowPs;
    return 0;
  }
}
