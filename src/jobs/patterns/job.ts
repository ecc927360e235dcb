import { InputError } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { parseBytes, parseTimePs } from '../../core/units.js';
import type { JobOf } from '../../scenario/workload-schema.js';
import { linkOf } from '../../topology/topology.js';
import { exponentialSizes, fixedSize, type SizeDistribution, tabulatedSizes } from '../../workload/flow-sizes.js';
import type { JobContext } from '../../workload/job-context.js';
import { addExplicitFlows, type ExplicitFlow } from './explicit.js';
import { addAllToAll, addIncast, addPermutation } from './fixed-size.js';
import { addPoisson } from './poisson.js';

function sizesOf({ size, sizes, distribution }: JobOf<'poisson'>): SizeDistribution {
  if (sizes === undefined)
    return (distribution === 'exponential' ? exponentialSizes : fixedSize)(parseBytes(size ?? 0));
  if (size !== undefined || distribution !== undefined)
    throw new InputError('give either sizes, or size and distribution.', ['sizes']);
  if (typeof sizes === 'string') throw new Error('a file of sizes has not been read');
  return tabulatedSizes(sizes.map((point) => ({ bytes: parseBytes(point.size), cumulative: point.cumulative })));
}

function explicitFlows({ flows }: JobOf<'flows'>): ExplicitFlow[] {
  return flows.map((flow, index) => ({
    id: String(flow.id ?? index + 1),
    from: flow.from,
    to: flow.to,
    bytes: parseBytes(flow.size),
    atPs: parseTimePs(flow.at ?? 0),
    after: asList(flow.after ?? []).map(String),
    afterReceiving: asList(flow.afterReceiving ?? []).map(String),
    delayPs: parseTimePs(flow.delay ?? 0),
    connection: flow.connection?.toString(),
  }));
}

export function addPermutationJob(context: JobContext, job: JobOf<'permutation'>): undefined {
  addPermutation(context, parseBytes(job.size));
}

export function addIncastJob(context: JobContext, job: JobOf<'incast'>): undefined {
  addIncast(context, parseBytes(job.size), job.receiver, job.senders);
}

export function addAllToAllJob(context: JobContext, job: JobOf<'all-to-all'>): undefined {
  addAllToAll(context, parseBytes(job.size), job.concurrency);
}

export function addFlowsJob(context: JobContext, job: JobOf<'flows'>): undefined {
  addExplicitFlows(context, explicitFlows(job));
}

export function addPoissonJob(context: JobContext, job: JobOf<'poisson'>): { filled: JobOf<'poisson'> } {
  const filled = job.sizes ? job : { ...job, size: job.size ?? '100kB', distribution: job.distribution ?? 'fixed' };
  addPoisson(context, {
    load: job.load,
    lineRateGbps: linkOf(context.networks[0].topology, 0).rateGbps,
    durationPs: context.scale * parseTimePs(job.duration),
    sizes: sizesOf(filled),
    reuseConnections: job.connections === 'per-pair',
  });
  return { filled };
}
