import { InputError } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { parseBytes, parseTimePs } from '../../core/units.js';
import type { Job, JobOf } from '../../scenario/workload-schema.js';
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

export function addGeneratedJob(
  context: JobContext,
  job: JobOf<'permutation' | 'incast' | 'all-to-all' | 'flows' | 'poisson'>,
  lineRateGbps: number,
): void {
  if (job.kind === 'permutation') addPermutation(context, parseBytes(job.size));
  else if (job.kind === 'incast') addIncast(context, parseBytes(job.size), job.receiver, job.senders);
  else if (job.kind === 'all-to-all') addAllToAll(context, parseBytes(job.size), job.concurrency);
  else if (job.kind === 'flows') addExplicitFlows(context, explicitFlows(job));
  else {
    const reuseConnections = job.connections === 'per-pair';
    addPoisson(context, {
      load: job.load,
      lineRateGbps,
      durationPs: parseTimePs(job.duration),
      sizes: sizesOf(job),
      reuseConnections,
    });
  }
}

export function withDefaults(job: Job): Job {
  return job.kind === 'poisson' && !job.sizes
    ? { ...job, size: job.size ?? '100kB', distribution: job.distribution ?? 'fixed' }
    : job;
}
