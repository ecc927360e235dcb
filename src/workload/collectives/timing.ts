import { PS_PER_US, psPerByte } from '../../core/units.js';
import type { HostProfile } from '../../fabric/hosts/constants.js';
import { connectionGbpsOf, leastCallPsOf, stagingPsOf, stepPsOf } from '../../fabric/hosts/constants.js';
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
  const staged = stages.find(({ kind, steps }) => kind === 'switches' && steps[0] > 0);
  let latencyPs = host ? PS_PER_US * host.launchUs + stagingPsOf(host, (staged?.connectionBytes[0] ?? 0) / rounds) : 0;
  let flowingPs = 0;
  let inTurnPs = 0;
  const totalsPs = [0, 0];
  const plainTotalsPs = [0, 0];
  for (const { kind, steps, pathPs, linkPs, connectionBytes, chunkBytes, openingShare, windowPs } of stages) {
    // At least so many: a chain meets a new one at each step across.
    const domains = 1 + steps[1] * openingShare;
    let busyPs = windowPs;
    let chainPs = pathPs;
    let oneChunkPs = 0;
    for (let level = 0; level < steps.length; level++) {
      const depth = steps[level] * openingShare;
      const mostGbps = host ? connectionGbpsOf(host, terms, level === 0, domains) : Infinity;
      const levelPs = linkPs[level] * slowing(kind, level);
      const copyPs = connectionBytes[level] * psPerByte(mostGbps);
      const chunkShare = kind === 'switches' ? 0 : Math.min(1, chunkBytes / connectionBytes[level]);
      // A tree's channels cross a domain in different orders, so a few chunks keep only some of a link's channels busy.
      const busyShare = host && terms.algorithm === 'tree' && level === 0 ? Math.min(1, 1 / (chunkShare * depth)) : 1;
      totalsPs[level] += levelPs;
      plainTotalsPs[level] += linkPs[level];
      busyPs = Math.max(busyPs, levelPs, copyPs);
      chainPs += steps[level] * chunkShare * Math.max(openingShare * busyShare * levelPs, copyPs);
      oneChunkPs = Math.max(oneChunkPs, chunkShare * Math.max(levelPs, copyPs));
      if (host)
        latencyPs += steps[level] * stepPsOf(host, kind === 'switches' ? kind : protocol, level === 0, terms, domains);
    }
    // A ring hides its delays behind its other chunks. A pipeline must fill.
    const lastHopPs = pathPs / (steps[0] + steps[1]);
    const stagePs = kind === 'ring' ? Math.max(busyPs, chainPs - lastHopPs) : busyPs;
    latencyPs += kind === 'ring' ? lastHopPs : Math.max(pathPs, chainPs - oneChunkPs);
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
