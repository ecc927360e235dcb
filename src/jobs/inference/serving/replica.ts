import { ACTIVATION_BYTES } from '../../../workload/models/roofline.js';
import { countExpertLayers } from '../../../workload/models/transformer.js';
import { Batcher, type BatchLimits, type BatchVisit } from './batcher.js';
import type { ModelShard } from './shard.js';

/** What a replica's collectives take when they meet no other traffic. Sizes are those of nccl-tests. */
export interface CollectiveTimes {
  allReducePs(group: number, bytes: number): number;
  allToAllPs(bytes: number): number;
}

/** A span in which a replica stands still, as other traffic or a fault holds up its collectives. */
export interface Pause {
  readonly startPs: number;
  readonly endPs: number;
}

/** An iteration's collectives of one kind: their mean size over the groups, and the time that all take. */
export interface ReplicaCalls {
  readonly calls: number;
  readonly bytes: number;
  readonly timePs: number;
}

export interface Iteration {
  readonly startPs: number;
  readonly followsIdle: boolean;
  /** Without pauses. */
  readonly workPs: number;
  readonly allReduce: ReplicaCalls;
  readonly allToAll: ReplicaCalls;
}

export interface IterationListener {
  add(iteration: Iteration): void;
}

interface ReplicaSetting {
  readonly shard: ModelShard;
  readonly limits: BatchLimits;
  /** Unset if communication is free. */
  readonly times?: CollectiveTimes;
  /** In order, and apart from each other. */
  readonly pauses?: readonly Pause[];
  readonly untilPs?: number;
  readonly listener?: IterationListener;
}

/** Where a replica's time went. */
export class Usage {
  matricesPs = 0;
  attentionPs = 0;
  allReducePs = 0;
  allToAllPs = 0;
  pausedPs = 0;
  /** In iterations that left a request waiting for that reason. */
  heldPs = { batch: 0, cache: 0 };
  /** On one tensor group. */
  peakRequests = 0;
  peakCacheTokens = 0;

  get busyPs(): number {
    return this.matricesPs + this.attentionPs + this.allReducePs + this.allToAllPs + this.pausedPs;
  }
}

const ALL_REDUCES_PER_LAYER = 2;

/** The groups of a replica meet at every exchange, so each part of an iteration takes as long as it does on the slowest. */
function timeIteration(
  batchers: readonly Batcher[],
  { shard, times }: ReplicaSetting,
  usage: Usage,
): Omit<Iteration, 'startPs' | 'followsIdle'> {
  const { model, split, roofline } = shard;
  const allReduces = split.tp > 1 ? ALL_REDUCES_PER_LAYER * model.layers : 0;
  const exchanges = split.ep > 1 ? countExpertLayers(model) : 0;
  let mostTokens = 0;
  let allTokens = 0;
  let sampledTokens = 0;
  let attentionPs = 0;
  let allReducePs = 0;
  for (let group = 0; group < batchers.length; group++) {
    const { batch } = batchers[group];
    if (batch.tokens === 0) continue;
    mostTokens = Math.max(mostTokens, batch.tokens);
    allTokens += batch.tokens;
    sampledTokens = Math.max(sampledTokens, batch.sampledTokens);
    attentionPs = Math.max(attentionPs, shard.attentionPs(batch));
    if (times && allReduces > 0)
      allReducePs = Math.max(allReducePs, allReduces * times.allReducePs(group, shard.reducedBytes(batch.tokens)));
  }
  const matricesPs = shard.matricesPs(mostTokens, allTokens, sampledTokens);
  const elements = shard.routedElements(mostTokens);
  // Tokens go out in the format of the products, and their results come back at 16 bits.
  const outBytes = elements * roofline.format.bytes;
  const backBytes = elements * ACTIVATION_BYTES;
  const allToAllPs =
    times && exchanges > 0 ? exchanges * (times.allToAllPs(outBytes) + times.allToAllPs(backBytes)) : 0;
  usage.matricesPs += matricesPs;
  usage.attentionPs += attentionPs;
  usage.allReducePs += allReducePs;
  usage.allToAllPs += allToAllPs;
  const meanTokens = allTokens / batchers.length;
  const meanShare = meanTokens / (split.tp * Math.ceil(mostTokens / split.tp));
  return {
    workPs: Math.ceil(matricesPs + attentionPs + allReducePs + allToAllPs),
    allReduce: { calls: allReduces, bytes: shard.reducedBytes(meanTokens), timePs: allReducePs },
    allToAll: { calls: 2 * exchanges, bytes: (meanShare * (outBytes + backBytes)) / 2, timePs: allToAllPs },
  };
}

/** Serves the visits of each of a replica's tensor groups, and fills in their times. */
export function runReplica(setting: ReplicaSetting, visitsByGroup: readonly (readonly BatchVisit[])[]): Usage {
  const { shard, limits, pauses = [], untilPs = Infinity, listener } = setting;
  const batchers = visitsByGroup.map((visits) => new Batcher(shard.model, limits, visits));
  const usage = new Usage();
  let nextPause = 0;
  for (let nowPs = -1; ; ) {
    let startPs = Infinity;
    for (const batcher of batchers) startPs = Math.min(startPs, batcher.nextWorkPs(nowPs));
    if (startPs >= untilPs) break;
    for (const batcher of batchers) batcher.begin(startPs);
    const work = timeIteration(batchers, setting, usage);
    listener?.add({ startPs, followsIdle: startPs > nowPs, ...work });
    nowPs = startPs + work.workPs;
    for (; nextPause < pauses.length && pauses[nextPause].startPs < nowPs; nextPause++)
      nowPs += Math.max(0, pauses[nextPause].endPs - Math.max(startPs, pauses[nextPause].startPs));
    if (nowPs === Infinity) break;
    usage.pausedPs += nowPs - startPs - work.workPs;
    const heldBy = batchers.find((batcher) => batcher.heldBy !== undefined)?.heldBy;
    if (heldBy !== undefined) usage.heldPs[heldBy] += nowPs - startPs;
    for (const batcher of batchers) batcher.end(nowPs);
  }
  for (const { peakRequests, peakCacheTokens } of batchers) {
    usage.peakRequests = Math.max(usage.peakRequests, peakRequests);
    usage.peakCacheTokens = Math.max(usage.peakCacheTokens, peakCacheTokens);
  }
  return usage;
}
