import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { scramble } from '../../core/random.js';
import { parseBytes } from '../../core/units.js';
import type { JobOf } from '../../scenario/workload-schema.js';
import { farNodeOf } from '../../topology/topology.js';
import type { ProgramBuilder } from '../../workload/builder.js';
import { groupByDomain } from '../../workload/cluster.js';
import type { Bundle } from '../../workload/collectives/bundle.js';
import { checkRank, type JobContext } from '../../workload/job-context.js';
import { Milestone } from '../../workload/program.js';

/** Among more ranks, the flow engine takes an all-to-all as one bundle. */
const MOST_RANKS_APART = 256;

/** Every rank sends to one other and hears from one, drawn uniformly from all such pairings. */
export function addPermutationJob({ builder, endpoints, random }: JobContext, job: JobOf<'permutation'>): undefined {
  const [targets, bytes] = [[...endpoints], parseBytes(job.size)];
  do random.shuffle(targets);
  while (targets.some((target, rank) => target === endpoints[rank]));
  for (const [rank, source] of endpoints.entries()) builder.send(builder.connect(source, targets[rank]), bytes);
}

/** Senders are drawn at random; without a count, all other ranks send. */
export function addIncastJob(context: JobContext, { size, receiver, senders }: JobOf<'incast'>): undefined {
  const { builder, endpoints, random } = context;
  const bytes = parseBytes(size);
  checkRank(context, receiver, 'receiver');
  const others = endpoints.filter((_, rank) => rank !== receiver);
  if (senders !== undefined && senders > others.length) {
    const room = `${others.length}, as the job has ${counted(endpoints.length, 'endpoint')} and one receives`;
    throw new InputError(`expected at most ${room}; got ${senders}.`, ['senders']);
  }
  random.shuffle(others);
  for (const source of others.slice(0, senders).sort((left, right) => left - right)) {
    builder.send(builder.connect(source, endpoints[receiver]), bytes);
  }
}

function allPairsBundle({ currentJob, setting }: ProgramBuilder, hosts: readonly number[], bytes: number): Bundle {
  const [ranks, domainSize, across] = [
    hosts.length,
    setting.domains?.size ?? 1,
    { network: 0, trafficClass: setting.trafficClass },
  ];
  return {
    job: currentJob,
    hosts,
    host: undefined,
    domainSize,
    flows: ranks * (ranks - 1),
    carriers: { inside: setting.domains ?? across, across },
    collective: { op: 'alltoall', ranks, count: ranks * bytes, elementBytes: 1, root: 0 },
    method: {
      algorithm: 'direct',
      protocol: 'simple',
      channels: 1,
      chunkBytes: bytes,
      shape: 'switched',
      domains: groupByDomain(hosts, domainSize),
      switchesInside: false,
      switchesAcross: false,
    },
  };
}

/** Part of an all-to-all. */
interface Portion {
  /** Evenly spaced. */
  readonly peers?: number;
  readonly atPs?: number;
  /** The ranks of each leaf begin anywhere among their peers, as if they had long fallen out of step. */
  readonly isOutOfStep?: boolean;
}

/** Each rank begins with the next one up, so that no receiver is everybody's first. */
export function addAllToAll(
  { builder, endpoints, networks }: JobContext,
  bytes: number,
  concurrency = Infinity,
  { peers = endpoints.length - 1, atPs = 0, isOutOfStep = false }: Portion = {},
): number[] {
  const flows: number[] = [];
  if (builder.keepsBundles && endpoints.length > MOST_RANKS_APART) {
    return [builder.bundle({ ...allPairsBundle(builder, endpoints, bytes), concurrency })];
  }
  builder.expectFlows(endpoints.length * peers);
  for (const [rank, source] of endpoints.entries()) {
    const lead = isOutOfStep ? (scramble(farNodeOf(networks[0].topology, source)) >>> 0) % peers : 0;
    for (let step = 0; step < peers; step++) {
      const distance = Math.round(((1 + ((step + lead) % peers)) * endpoints.length) / (peers + 1));
      flows.push(builder.send(builder.connect(source, endpoints[(rank + distance) % endpoints.length]), bytes, atPs));
    }
  }
  if (concurrency >= peers) return flows;
  for (const [rank, source] of endpoints.entries()) {
    const dispenser = builder.dispenser(source);
    for (let step = 0; step < peers; step++) {
      builder.order(flows[rank * peers + step], Milestone.Completed, dispenser);
      if (step >= concurrency) builder.order(dispenser, Milestone.Completed, flows[rank * peers + step]);
    }
  }
  return flows;
}

export function addAllToAllJob(context: JobContext, job: JobOf<'all-to-all'>): undefined {
  addAllToAll(context, parseBytes(job.size), job.concurrency);
}
