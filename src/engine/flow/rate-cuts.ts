import { Random } from '../../core/random.js';
import { remembered } from '../../core/remembered.js';
import { bytesIn, PS_PER_MS, PS_PER_US, psPerByte } from '../../core/units.js';
import { depthBytes } from '../../fabric/depth.js';
import type { Service } from '../../fabric/fabric.js';
import { markingChance } from '../../fabric/mechanisms/ecn.js';
import { Dcqcn } from '../../protocol/congestion/dcqcn.js';

const STEP_PS = 2 * PS_PER_US;
/** By then the link's use has settled. */
const MOST_STEPS = (20 * PS_PER_MS) / STEP_PS;
/** So many queue pairs are followed, and each stands for an equal part of the rest. */
const FOLLOWED_PAIRS = 8;
/** Overloads within this factor share one simulation. */
const LIKENESS = 1.1;

/** A fluid model of a link that queue pairs overload from their start, and of DCQCN's answer to its marks. */
class OverloadedLink {
  /** After each step: the time for which the link has been sending. */
  private readonly busyPs = [0];
  private readonly senders: { controller: Dcqcn; queuedBytes: number; noticesPs: number[]; quietPs: number }[];
  private readonly random = new Random(1);

  constructor(
    private readonly service: Service,
    private readonly lineRateGbps: number,
    private readonly overload: number,
  ) {
    this.senders = Array.from({ length: FOLLOWED_PAIRS }, () => ({
      controller: new Dcqcn(service.dcqcn, { lineRateGbps }),
      queuedBytes: 0,
      noticesPs: [],
      quietPs: 0,
    }));
  }

  /** For how long it stands idle before it has been sending for `sendingPs`. */
  idlePs(sendingPs: number): number {
    const { busyPs } = this;
    while (busyPs[busyPs.length - 1] < sendingPs && busyPs.length <= MOST_STEPS) this.step();
    let [low, high] = [0, busyPs.length - 1];
    if (busyPs[high] < sendingPs) {
      const lateShare = (busyPs[high] - busyPs[high / 2]) / ((high / 2) * STEP_PS);
      return high * STEP_PS + (sendingPs - busyPs[high]) / lateShare - sendingPs;
    }
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (busyPs[middle] < sendingPs) low = middle;
      else high = middle;
    }
    return Math.round(low * STEP_PS - busyPs[low]);
  }

  private markChance(queueBytes: number): number {
    const { ecn } = this.service;
    if (ecn === undefined) return 0;
    const [minBytes, maxBytes] = [ecn.min, ecn.max].map((depth) => depthBytes(depth, this.lineRateGbps));
    return markingChance(queueBytes, minBytes, maxBytes, ecn.maxProbability);
  }

  private step(): void {
    const { service, lineRateGbps, senders, busyPs } = this;
    const { queuePairs, packetBytes, transport } = service;
    const nowPs = (busyPs.length - 1) * STEP_PS;
    const pairsEach = (this.overload * queuePairs) / senders.length;
    let queueBytes = 0;
    for (const sender of senders) {
      const { controller, noticesPs } = sender;
      while (noticesPs[0] <= nowPs) controller.onNotice(noticesPs.shift() as number);
      // A connection's queue pairs share its NIC.
      const bytes = bytesIn(STEP_PS, Math.min(controller.rateGbps, lineRateGbps / queuePairs));
      controller.onSend(nowPs, bytes);
      sender.queuedBytes += bytes;
      queueBytes += pairsEach * sender.queuedBytes;
    }
    const sentBytes = Math.min(queueBytes, bytesIn(STEP_PS, lineRateGbps));
    const markChance = this.markChance(queueBytes - sentBytes);
    for (const sender of senders) {
      const bytes = (sender.queuedBytes * sentBytes) / queueBytes;
      sender.queuedBytes -= bytes;
      if (nowPs < sender.quietPs || this.random.fraction() >= 1 - Math.exp((-markChance * bytes) / packetBytes))
        continue;
      sender.quietPs = nowPs + (transport.noticeIntervalPs ?? 0);
      sender.noticesPs.push(nowPs + transport.networkRttPs);
    }
    busyPs.push(busyPs[busyPs.length - 1] + sentBytes * psPerByte(lineRateGbps));
  }
}

export function cutsRates({ congestion }: Service): boolean {
  return congestion === 'dcqcn';
}

/** The time that flows lose as DCQCN cuts their rates below their fair shares, and raises them slowly. */
export class RateCuts {
  private readonly links = new Map<Service, Map<number, OverloadedLink>>();

  /** For a flow that took `sendingPs` at its fair share, in which its own link would have sent `overload` times as much. */
  delayPs(service: Service, lineRateGbps: number, overload: number, sendingPs: number): number {
    const grade = Math.round(Math.log(overload) / Math.log(LIKENESS));
    if (!cutsRates(service) || !(grade > 0)) return 0;
    const links = remembered(this.links, service, () => new Map());
    return remembered(links, grade, () => new OverloadedLink(service, lineRateGbps, LIKENESS ** grade)).idlePs(
      sendingPs,
    );
  }
}
