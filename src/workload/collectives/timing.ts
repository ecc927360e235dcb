import { psPerByte } from '../../core/units.js';
import type { HostProfile } from '../../fabric/hosts/constants.js';
import type { CollectiveStage } from '../../protocol/collective/stage.js';
import { type CallKind, HostCosts } from './host-costs.js';

/** For inside domains, and for across them. */
export type ByLevel = [inside: number, across: number];

/** What a stage of a collective asks of the network, apart from what hosts cost. */
export interface StageTerms {
  readonly kind: CollectiveStage['kind'];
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

export interface CollectiveTerms extends CallKind {
  readonly stages: readonly StageTerms[];
  /** What the busiest link needs for all the stages. */
  readonly linkPs: ByLevel;
  readonly rounds: number;
}

interface CollectiveTime {
  /** Before and after its data flows, however busy the network is. */
  readonly latencyPs: number;
  /** The least time that its data takes. */
  readonly flowingPs: number;
}

/** Multiplies the times of links, by a stage's kind and level. */
type Slowing = (kind: CollectiveStage['kind'], level: number) => number;

function estimateStageTime(
  stage: StageTerms,
  terms: CollectiveTerms,
  costs: HostCosts | undefined,
  slowing: Slowing,
): CollectiveTime {
  const { kind, steps, pathPs, linkPs, hostLinkPs, connectionBytes, chunkBytes, openingShare, windowPs } = stage;
  // At least so many: a chain meets a new one at each step across.
  const domains = 1 + steps[1] * openingShare;
  let busyPs = windowPs;
  let ownBusyPs = windowPs;
  let chainPs = pathPs;
  let oneChunkPs = 0;
  let stepsPs = 0;
  for (let level = 0; level < steps.length; level++) {
    const mostGbps = costs?.connectionGbps(level === 0, domains) ?? Infinity;
    const ownPs = hostLinkPs[level] * slowing(kind, level);
    const copyPs = connectionBytes[level] * psPerByte(mostGbps);
    const chunkShare = kind === 'switches' ? 0 : Math.min(1, chunkBytes / connectionBytes[level]);
    // A tree's channels cross a domain in different orders, so a few chunks keep only some of a link's channels busy.
    const busyShare =
      terms.algorithm === 'tree' && level === 0 ? Math.min(1, 1 / (chunkShare * steps[0] * openingShare)) : 1;
    busyPs = Math.max(busyPs, linkPs[level] * slowing(kind, level), copyPs);
    ownBusyPs = Math.max(ownBusyPs, openingShare * ownPs, copyPs);
    chainPs += steps[level] * chunkShare * Math.max(openingShare * busyShare * ownPs, copyPs);
    oneChunkPs = Math.max(oneChunkPs, chunkShare * Math.max(ownPs, copyPs));
    if (costs)
      stepsPs +=
        steps[level] * (kind === 'switches' ? costs.switchStepPs(level === 0) : costs.stepPs(level === 0, domains));
  }
  // A ring hides its delays behind its other chunks. A pipeline must fill.
  const fillPs = kind === 'ring' ? pathPs / (steps[0] + steps[1]) : Math.max(pathPs, chainPs - oneChunkPs);
  const leastPs = kind === 'ring' ? chainPs - fillPs : 0;
  const flowingPs = Math.max(busyPs, leastPs);
  // While some chunks wait for their hosts, others use the links that they share.
  const hiddenPs = flowingPs - Math.max(ownBusyPs, leastPs);
  return { latencyPs: fillPs + Math.max(0, stepsPs - hiddenPs), flowingPs };
}

/** The time of a pipelined collective. */
export function estimateCollectiveTime(
  terms: CollectiveTerms,
  host: HostProfile | undefined,
  slowing: Slowing = () => 1,
): CollectiveTime {
  const { stages, rounds } = terms;
  const staged = stages.find(({ kind, steps }) => kind === 'switches' && steps[0] > 0);
  const costs = host && new HostCosts(host, terms, (staged?.connectionBytes[0] ?? 0) / rounds);
  let latencyPs = costs?.launchPs ?? 0;
  let flowingPs = 0;
  let inTurnPs = 0;
  for (const stage of stages) {
    const time = estimateStageTime(stage, terms, costs, slowing);
    latencyPs += time.latencyPs;
    flowingPs = Math.max(flowingPs, time.flowingPs);
    inTurnPs += time.flowingPs;
  }
  for (let level = 0; level < terms.linkPs.length; level++) {
    const plainPs = stages.reduce((sum, { linkPs }) => sum + linkPs[level], 0);
    const slowedPs = stages.reduce((sum, { kind, linkPs }) => sum + linkPs[level] * slowing(kind, level), 0);
    if (plainPs > 0) flowingPs = Math.max(flowingPs, (terms.linkPs[level] * slowedPs) / plainPs);
  }
  // Stages overlap, but for one round.
  latencyPs += Math.max(0, inTurnPs - flowingPs) / rounds;
  return { latencyPs, flowingPs: Math.max(flowingPs, (costs?.leastCallPs ?? 0) - latencyPs) };
}
