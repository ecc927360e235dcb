import { PS_PER_US, psPerByte } from '../../core/units.js';
import type { HostProfile } from '../../fabric/hosts/constants.js';
import { connectionGbpsOf, leastCallPsOf, stepPsOf } from '../../fabric/hosts/constants.js';
import type { Algorithm, CollectiveOp, Protocol } from '../../protocol/collective/collective.js';
import type { Stage } from '../../protocol/collective/outline.js';

/** For inside domains, and for across them. */
export type ByLevel = [inside: number, across: number];

/** What a stage of a collective asks of the network, apart from what hosts cost. */
export interface StageTerms {
  readonly kind: Stage['kind'];
  /** Along its longest chain: the steps, and the network's own delay. */
  readonly steps: ByLevel;
  readonly pathPs: number;
  /** What its busiest link needs, if it has it to itself. */
  readonly linkPs: ByLevel;
  /** The same for the hosts' own links, which every step of a chain crosses. */
  readonly hostLinkPs: ByLevel;
  /** Through its busiest connection; and in one chunk. */
  readonly connectionBytes: ByLevel;
  readonly chunkBytes: number;
  /** The share of the links' load that the first chunks meet: in an all-reduce, only one of its two directions. */
  readonly openingShare: number;
  /** What its chunks or slots in flight allow. */
  readonly windowPs: number;
}

export interface CollectiveTerms {
  readonly op: CollectiveOp;
  readonly algorithm: Algorithm;
  readonly protocol: Protocol;
  readonly pairsPerConnection: number;
  readonly stages: readonly StageTerms[];
  /** What the busiest link needs for all the stages. */
  readonly linkPs: ByLevel;
  readonly rounds: number;
}

export interface CollectiveTime {
  /** Before and after its data flows, however busy the network is. */
  readonly latencyPs: number;
  /** The least time that its data takes. */
  readonly flowingPs: number;
}

/** The time of a pipelined collective. `slowing` multiplies the times of links, by a stage's kind and level. */
export function timeOf(
  terms: CollectiveTerms,
  host: HostProfile | undefined,
  slowing: (kind: Stage['kind'], level: number) => number = () => 1,
): CollectiveTime {
  const { protocol, stages, rounds } = terms;
  let [latencyPs, flowingPs, inTurnPs] = [PS_PER_US * (host?.launchUs ?? 0), 0, 0];
  const totalsPs = [0, 0];
  const plainTotalsPs = [0, 0];
  for (const {
    kind,
    steps,
    pathPs,
    linkPs,
    hostLinkPs,
    connectionBytes,
    chunkBytes,
    openingShare,
    windowPs,
  } of stages) {
    let [busyPs, ownBusyPs, chainPs, oneChunkPs, stepsPs] = [windowPs, windowPs, pathPs, 0, 0];
    for (let level = 0; level < steps.length; level++) {
      const mostGbps = host ? connectionGbpsOf(host, terms, level === 0) : Infinity;
      const [levelPs, copyPs] = [linkPs[level] * slowing(kind, level), connectionBytes[level] * psPerByte(mostGbps)];
      const chunkShare = kind === 'switches' ? 0 : Math.min(1, chunkBytes / connectionBytes[level]);
      totalsPs[level] += levelPs;
      plainTotalsPs[level] += linkPs[level];
      busyPs = Math.max(busyPs, levelPs, copyPs);
      const ownPs = hostLinkPs[level] * slowing(kind, level);
      chainPs += steps[level] * chunkShare * Math.max(openingShare * ownPs, copyPs);
      oneChunkPs = Math.max(oneChunkPs, chunkShare * Math.max(ownPs, copyPs));
      ownBusyPs = Math.max(ownBusyPs, openingShare * ownPs, copyPs);
      if (host) stepsPs += steps[level] * stepPsOf(host, kind === 'switches' ? kind : protocol, level === 0);
    }
    // A ring hides its delays behind its other chunks. A pipeline must fill.
    const lastHopPs = pathPs / (steps[0] + steps[1]);
    const stagePs = kind === 'ring' ? Math.max(busyPs, chainPs - lastHopPs) : busyPs;
    latencyPs += kind === 'ring' ? lastHopPs : Math.max(pathPs, chainPs - oneChunkPs);
    // While some chunks wait for their hosts, others use the links that they share.
    latencyPs += Math.max(0, stepsPs - (stagePs - Math.max(ownBusyPs, kind === 'ring' ? chainPs - lastHopPs : 0)));
    flowingPs = Math.max(flowingPs, stagePs);
    inTurnPs += stagePs;
  }
  for (let level = 0; level < totalsPs.length; level++) {
    if (totalsPs[level] > 0)
      flowingPs = Math.max(flowingPs, (terms.linkPs[level] * totalsPs[level]) / plainTotalsPs[level]);
  }
  // Stages overlap, but for one round.
  latencyPs += Math.max(0, inTurnPs - flowingPs) / rounds;
  return { latencyPs, flowingPs: Math.max(flowingPs, (host ? leastCallPsOf(host) : 0) - latencyPs) };
}
