import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { parseBytes, parseRateGbps, parseTimePs, psPerByte } from '../../core/units.js';
import type { JobOf } from '../../scenario/workload-schema.js';
import type { JobSite, PreparedJob } from '../context.js';
import { addMemory, type PlannedMemory } from './traffic.js';

export interface TimedMemory extends PlannedMemory {
  readonly job: number;
  readonly tolerance: number;
}

const ACCESS_BYTES = { least: 64, most: 256 };
const MAX_ACCESSES = 2 ** 26;

export function prepareMemoryJob({ index }: JobSite, job: JobOf<'memory'>): PreparedJob<{ memories: TimedMemory[] }> {
  const { op, outstanding, prefetch = outstanding, locality, pools, tolerance } = job;
  const accessBytes = parseBytes(job.access);
  const accesses = Math.ceil(parseBytes(job.size) / accessBytes);
  if (accessBytes < ACCESS_BYTES.least || accessBytes > ACCESS_BYTES.most) {
    throw new InputError(`expected ${ACCESS_BYTES.least} to ${ACCESS_BYTES.most} bytes; got ${job.access}.`, [
      'access',
    ]);
  }
  if (accesses > MAX_ACCESSES) {
    throw new InputError(
      `this is ${formatCount(accesses)} accesses for each accelerator; the limit is ${formatCount(MAX_ACCESSES)}.`,
      ['size'],
    );
  }
  if (op === 'store' && job.prefetch !== undefined) throw new InputError('a store is not fetched.', ['prefetch']);
  const traffic = {
    op,
    accesses,
    accessBytes,
    outstanding,
    prefetch,
    locality,
    pools,
    computePs: accessBytes * psPerByte(parseRateGbps(job.demand)),
    runLength: Math.ceil(parseBytes(job.run) / accessBytes),
    memoryPs: parseTimePs(job.memoryLatency),
    memoryGbps: parseRateGbps(job.memoryRate),
  };
  return { write: (context) => ({ memories: [{ ...addMemory(context, traffic), job: index, tolerance }] }) };
}
