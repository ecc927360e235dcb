import { InputError, underKey } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { Random, streamKey } from '../../core/random.js';
import { parseBytes, parseTimePs } from '../../core/units.js';
import { type Matrix, type MatrixFailure, parseMatrix } from '../../formats/htsim/matrix.js';
import { addMatrix } from '../../formats/htsim/matrix-program.js';
import { asList } from '../../scenario/fields.js';
import type { Scenario } from '../../scenario/schema.js';
import type { Job } from '../../scenario/workload-schema.js';
import { ProgramBuilder } from '../../workload/builder.js';
import { addExplicitFlows, type ExplicitFlow } from '../../workload/explicit.js';
import { addAllToAll, addIncast, addPermutation, type JobContext } from '../../workload/patterns.js';
import {
  addPoisson,
  exponentialSizes,
  fixedSize,
  type SizeDistribution,
  tabulatedSizes,
} from '../../workload/poisson.js';
import { flowsOf, type Program } from '../../workload/program.js';
import type { Platform } from '../platform.js';
import { Placement } from './placement.js';

type JobOf<Kind extends Job['kind']> = Extract<Job, { kind: Kind }>;

export interface WorkloadSurroundings {
  readonly platform: Platform;
  readonly scenarioFile: string | undefined;
  readonly lineRateGbps: number;
  /** Of the traffic classes in use; unset for the fabric's own. */
  readonly classNames: readonly (string | undefined)[];
  /** When the network is ready. */
  readonly readyPs: number;
  readonly timeLimitPs: number;
  readonly warn: (message: string) => void;
}

const MAX_JOBS = 10_000;
/** Each open connection takes about a kilobyte of the JavaScript heap. */
const MAX_OPENING_TOGETHER = 1_100_000;

function sizesOf({ size, sizes, distribution }: JobOf<'poisson'>): SizeDistribution {
  if (sizes === undefined)
    return (distribution === 'exponential' ? exponentialSizes : fixedSize)(parseBytes(size ?? 0));
  if (size !== undefined || distribution !== undefined)
    throw new InputError('give either sizes, or size and distribution.', ['sizes']);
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

function addGeneratedJob(context: JobContext, job: Exclude<Job, { kind: 'trace' }>, lineRateGbps: number): void {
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

/** Reads a job's file, and gives the job back with the file's full path and hash. */
async function readTrace(
  job: JobOf<'trace'>,
  path: (string | number)[],
  { platform, scenarioFile }: WorkloadSurroundings,
): Promise<{ job: Job; matrix: Matrix }> {
  if ((job.path === undefined) === (job.text === undefined))
    throw new InputError('expected either path or text.', path);
  const read = (file: string): ReturnType<Platform['readText']> =>
    platform.readText(file, scenarioFile).catch((error) =>
      underKey([...path, 'path'], () => {
        throw error;
      }),
    );
  const { text, fullPath, isFile } =
    job.path === undefined ? { text: job.text ?? '', fullPath: undefined, isFile: false } : await read(job.path);
  const sha256 = await platform.sha256(text);
  if ((job.sha256 ?? sha256) !== sha256) {
    throw new InputError(`the trace has changed: its hash is now ${sha256}. Remove this key to run it as it is.`, [
      ...path,
      'sha256',
    ]);
  }
  // A pipe cannot be read again, so the result keeps its text.
  const source = isFile ? { path: fullPath } : { path: undefined, text };
  return { job: { ...job, ...source, sha256 }, matrix: parseMatrix(text, job.path ?? 'the trace text') };
}

function checkConnections(program: Program): void {
  let opening = 0;
  for (const flow of flowsOf(program))
    if (program.prerequisites[flow] === 0 && program.notBeforePs[flow] === 0) opening++;
  if (opening > MAX_OPENING_TOGETHER) {
    throw new InputError(
      `${formatCount(opening)} flows would start at once; the limit is ${formatCount(MAX_OPENING_TOGETHER)}. For all-to-all, set concurrency.`,
      ['workload'],
    );
  }
}

export interface ResolvedWorkload {
  readonly program: Program;
  readonly workload: Scenario['workload'];
  readonly failures: MatrixFailure[];
}

export async function resolveWorkload(
  scenario: Scenario,
  surroundings: WorkloadSurroundings,
): Promise<ResolvedWorkload> {
  const builder = new ProgramBuilder();
  const given = asList(scenario.workload);
  const isList = Array.isArray(scenario.workload);
  const placement = new Placement(scenario.cluster.accelerators);
  const jobs: Job[] = [];
  const failures: MatrixFailure[] = [];
  if (given.length > MAX_JOBS)
    throw new InputError(`expected at most ${MAX_JOBS} jobs; got ${given.length}.`, ['workload']);
  for (const [index, job] of given.entries()) {
    const path = isList ? ['workload', index] : ['workload'];
    const endpoints = underKey(path, () =>
      placement.place(job, new Random(streamKey(scenario.seed, 'placement', index))),
    );
    const context = { builder, endpoints, random: new Random(streamKey(scenario.seed, 'job', index)) };
    builder.beginJob(
      job.name ?? (isList ? `${job.kind}-${index + 1}` : job.kind),
      surroundings.readyPs + parseTimePs(job.start ?? 0),
      surroundings.classNames.indexOf(job.class),
    );
    if (job.kind === 'trace') {
      const trace = await readTrace(job, path, surroundings);
      if (trace.matrix.nodes > endpoints.length) {
        throw new InputError(
          `the matrix has Nodes ${trace.matrix.nodes}, but the job has only ${endpoints.length} endpoints.`,
          path,
        );
      }
      addMatrix(context, trace.matrix, {
        ...surroundings,
        startUnit: job.startUnit,
        reuseConnections: job.reuseConnections,
      });
      failures.push(...trace.matrix.failures);
      jobs.push(trace.job);
    } else {
      const filled =
        job.kind === 'poisson' && !job.sizes
          ? { ...job, size: job.size ?? '100kB', distribution: job.distribution ?? 'fixed' }
          : job;
      underKey(path, () => addGeneratedJob(context, filled, surroundings.lineRateGbps));
      jobs.push(filled);
    }
  }
  const program = builder.build();
  checkConnections(program);
  return { program, workload: isList ? jobs : jobs[0], failures };
}
