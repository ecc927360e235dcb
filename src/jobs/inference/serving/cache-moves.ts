import { contextAt } from '../../../workload/models/transformer.js';
import { assignRoutes, type Deployment, type RequestRoute } from './deployment.js';
import type { ModelShard } from './shard.js';

/** A part of one request's KV cache, between two of the job's ranks. */
export interface Move {
  readonly from: number;
  readonly to: number;
  readonly bytes: number;
}

function ranksOf({ replica, group }: RequestRoute): readonly number[] {
  return replica.groups[group];
}

/** By request: what each rank of its first tensor group takes from the pool. Devices are used in turn. */
export function planFetches(deployment: Deployment): Move[][] {
  const { stages, requests, fetches, poolOf } = deployment;
  const { model, cacheBytes } = stages[0].shard;
  const turns = new Map<readonly number[], number>();
  return assignRoutes(deployment, stages[0]).map((route, index) => {
    const bytes = Math.ceil(cacheBytes * contextAt(model, requests[index].pooledTokens));
    if (!fetches || route === undefined || bytes === 0) return [];
    return ranksOf(route).map((to) => {
      const devices = poolOf(to);
      const turn = turns.get(devices) ?? 0;
      turns.set(devices, turn + 1);
      return { from: devices[turn % devices.length], to, bytes };
    });
  });
}

/** How many different parts of the cache a tensor group holds. Ranks beyond that hold copies. */
function countCacheParts({ model, split }: ModelShard): number {
  return model.latent ? 1 : Math.min(split.tp, model.kvHeads);
}

/** Between places in two tensor groups: the shares of the receiver's cache that each sender holds. */
function findOverlaps(sender: ModelShard, receiver: ModelShard): { from: number; to: number; share: number }[] {
  const [sent, received] = [countCacheParts(sender), countCacheParts(receiver)];
  const copies = sender.split.tp / sent;
  return Array.from({ length: receiver.split.tp }, (_, to) => {
    const wanted = Math.floor((to * received) / receiver.split.tp);
    return Array.from({ length: sent }, (_, part) => ({
      from: part * copies + (to % copies),
      to,
      share: (Math.min((part + 1) * received, (wanted + 1) * sent) - Math.max(part * received, wanted * sent)) / sent,
    })).filter(({ share }) => share > 0);
  }).flat();
}

/** By request: what each rank of its decode group takes from the prefill ranks that hold its heads. */
export function planTransfers(deployment: Deployment): Move[][] {
  const { stages, requests } = deployment;
  if (stages.length === 1) return requests.map(() => []);
  const [sources, targets] = stages.map((stage) => assignRoutes(deployment, stage));
  const { model, cacheBytes } = stages[1].shard;
  const overlaps = findOverlaps(stages[0].shard, stages[1].shard);
  return requests.map(({ promptTokens }, index) => {
    const [source, target] = [sources[index], targets[index]];
    if (source === undefined || target === undefined) return [];
    const bytes = cacheBytes * contextAt(model, promptTokens);
    return overlaps.map(({ from, to, share }) => ({
      from: ranksOf(source)[from],
      to: ranksOf(target)[to],
      bytes: Math.ceil(share * bytes),
    }));
  });
}
