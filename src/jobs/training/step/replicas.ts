import type { CollectiveOp } from '../../../protocol/collective/collective.js';
import { PRECISIONS } from '../../../workload/models/roofline.js';
import { buildCall, type Calls } from '../../../workload/script/script.js';
import { groupsIn } from './layout.js';
import { joinParts, type LayerGroup } from './passes.js';
import type { TrainingSettings } from './settings.js';

/** As Megatron sizes a bucket of gradients, in weights: a ring of more ranks needs more, to hide its delays. */
const BUCKET_WEIGHTS = { least: 40e6, perRank: 1e6 };

/** One sort of weights, and how its copies lie among a stage's ranks. */
interface Copies {
  readonly weightsOf: (part: LayerGroup) => number;
  readonly stride: number;
  readonly replicas: number;
  readonly shards: number;
}

function greatestDivisor(left: number, right: number): number {
  return right === 0 ? left : greatestDivisor(right, left % right);
}

/** DualPipe keeps each chunk in two stages, which doubles its replicas. */
export function listCopies({ tp, cp, dp, ep, expertTp, zero, shardGroup, schedule }: TrainingSettings): Copies[] {
  const holders = schedule === 'dualpipe' ? 2 : 1;
  const copies = (weightsOf: Copies['weightsOf'], stride: number): Copies => {
    const replicas = (holders * tp * cp * dp) / stride;
    const shards = zero === 0 ? 1 : shardGroup === cp * dp ? replicas : greatestDivisor(replicas, shardGroup);
    return { weightsOf, stride, replicas, shards };
  };
  return [copies((part) => part.commonWeights, tp), copies((part) => part.routedWeights, ep * expertTp)];
}

/** Cuts a chunk's layers into the runs whose weights and gradients travel together. */
export function cutIntoBuckets(
  { zero, overlap, schedule, cp, dp }: TrainingSettings,
  parts: readonly LayerGroup[],
): LayerGroup[] {
  const { commonWeights, routedWeights } = joinParts(parts);
  const full = Math.floor(
    (commonWeights + routedWeights) / Math.max(BUCKET_WEIGHTS.least, BUCKET_WEIGHTS.perRank * cp * dp),
  );
  const wanted = zero === 3 ? Infinity : overlap.includes('data') && schedule !== 'dualpipe' ? full : 1;
  const count = cp * dp === 1 ? 1 : Math.max(1, Math.min(parts.length, wanted));
  const boundOf = (bucket: number): number => Math.round((bucket * parts.length) / count);
  return Array.from({ length: count }, (_, bucket) => joinParts(parts.slice(boundOf(bucket), boundOf(bucket + 1))));
}

/** The calls for one bucket. */
export interface BucketTraffic {
  readonly gather: Calls[];
  /** Sums gradients among those who share out the state; and, once a step, between such groups. */
  readonly scatter: Calls[];
  readonly sum: Calls[];
}

/** `ranks` are all who hold the `buckets`, which are taken to be of one size. */
export function buildBucketTraffic(
  settings: TrainingSettings,
  ranks: readonly number[],
  buckets: readonly LayerGroup[],
): BucketTraffic {
  const { precision, gradientBytes, dataAlgorithm: algorithm } = settings;
  const [whole, traffic] = [joinParts(buckets), { gather: [], scatter: [], sum: [] } as BucketTraffic];
  for (const { weightsOf, stride, replicas, shards } of listCopies(settings)) {
    const calls = (op: CollectiveOp, apart: number, size: number, bytes: number): Calls => ({
      call: buildCall('data', ranks, groupsIn(ranks, apart, size), op, (bytes * weightsOf(whole)) / buckets.length, {
        algorithm,
      }),
      count: 1,
    });
    traffic.gather.push(calls('all_gather', stride, shards, PRECISIONS[precision].bytes));
    traffic.scatter.push(calls('reduce_scatter', stride, shards, gradientBytes));
    traffic.sum.push(calls('all_reduce', stride * shards, replicas / shards, gradientBytes / shards));
  }
  return traffic;
}
