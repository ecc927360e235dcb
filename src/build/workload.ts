import { InputError, underKey } from '../core/errors.js';
import { asList } from '../core/fields.js';
import { formatCount } from '../core/format.js';
import { Random, streamKey } from '../core/random.js';
import { parseTimePs } from '../core/units.js';
import { addCollectiveJob, addStepsJob, groupOf, type TimedCollective } from '../jobs/collective/job.js';
import { resolveCompute } from '../jobs/compute.js';
import { addInferenceJob, type Knowledge, type PlannedInference } from '../jobs/inference/job.js';
import { addMemoryJob, type TimedMemory } from '../jobs/memory/job.js';
import { addGeneratedJob, withDefaults } from '../jobs/patterns/job.js';
import { addTraceJob, type TimedTrace, type Trace } from '../jobs/trace/job.js';
import { addTrainingJob, type TimedTraining } from '../jobs/training/job.js';
import { withRanks } from '../jobs/training/settings.js';
import { jobNameOf, jobPathOf, type Scenario, usesScaleUp } from '../scenario/schema.js';
import type { Job, JobOf } from '../scenario/workload-schema.js';
import { linkOf } from '../topology/topology.js';
import { MAX_OPENING_TOGETHER, ProgramBuilder } from '../workload/builder.js';
import { CollectivePlanner, type ProgramOutline } from '../workload/collectives/planner.js';
import { flowsOf, type Program } from '../workload/program.js';
import type { Cluster } from './cluster/cluster.js';
import { designScaleUp, domainSizeOf } from './cluster/scale-up.js';
import { Placement } from './placement.js';

/** By default a workload has its full size, and each collective call is one operation. */
export interface WorkloadForm {
  /** Each call is written out as its sends. */
  readonly isExpanded?: boolean;
  /** By inference job: what earlier passes have found. */
  readonly inferences?: ReadonlyMap<number, Knowledge>;
}

const MAX_JOBS = 10_000;

export function checkConnections(program: Program): void {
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

export interface BuiltWorkload {
  readonly program: Program;
  readonly outline: ProgramOutline;
  readonly workload: Scenario['workload'];
  readonly replays: readonly TimedTrace[];
  readonly collectives: readonly TimedCollective[];
  readonly memories: readonly TimedMemory[];
  readonly trainings: readonly TimedTraining[];
  readonly inferences: readonly PlannedInference[];
  /** When groups give up their aggregation trees. */
  readonly abandonmentsPs: readonly number[];
  /** For a run that has reached such a time: the workload to run in its place, if some call is left stranded. */
  readonly fallBack?: (nowPs: number, hasStarted: (operation: number) => boolean) => BuiltWorkload | undefined;
}

/** Gives each job its endpoints. To be called for every job, in order. */
function placerOf(scenario: Scenario, domainSize: number): (job: Job, index: number) => number[] {
  const placement = new Placement(scenario.cluster.accelerators, domainSize);
  return (job, index) =>
    underKey(jobPathOf(scenario, index), () =>
      placement.place(
        withRanks(job, scenario.cluster.accelerators),
        new Random(streamKey(scenario.seed, 'placement', index)),
      ),
    );
}

/** The ranks in each group of a collective job. */
export function groupSizesOf(scenario: Scenario, index: number): number[] {
  const jobs = asList(scenario.workload);
  const domainSize = domainSizeOf(scenario.cluster, designScaleUp(scenario.cluster, 1));
  const { length } = jobs.slice(0, index + 1).map(placerOf(scenario, domainSize))[index];
  const { groups = [undefined] } = jobs[index] as JobOf<'collective'>;
  return groups.map((given, place) =>
    underKey([...jobPathOf(scenario, index), 'groups', place], () => groupOf(given, length).length),
  );
}

/** Loading adds a trace's full paths and its hash. */
function withSource(job: Job, trace: Trace | undefined): Job {
  if (job.kind !== 'trace' || trace === undefined) return job;
  const { path, text, groupFile, sha256 } = trace.job;
  return { ...job, path, text, groupFile, sha256 };
}

type Parts = Pick<BuiltWorkload, 'workload' | 'replays' | 'collectives' | 'memories' | 'trainings' | 'inferences'>;

/** The builder is large, so it is kept only while a fall-back may need it. */
export function completed(builder: ProgramBuilder, planner: CollectivePlanner, parts: Parts): BuiltWorkload {
  const { abandonmentsPs, outline } = planner;
  const built = { ...parts, program: builder.build(), abandonmentsPs, outline };
  if (abandonmentsPs.length === 0) return built;
  const fallBack: BuiltWorkload['fallBack'] = (nowPs, hasStarted) =>
    underKey(['workload'], () => planner.fallBack(nowPs, hasStarted)) ? completed(builder, planner, parts) : undefined;
  return { ...built, fallBack };
}

export function buildWorkload(
  { loaded, parts, domains, classNames, readyPs, wireFor }: Cluster,
  { isExpanded = false, inferences: knowledge }: WorkloadForm,
  timeLimitPs: number,
  warn: (message: string) => void,
): BuiltWorkload {
  const { scenario, traces, models, listed, checkHeap } = loaded;
  const networks = parts.map(({ network }) => network);
  const host = loaded.host?.profile;
  const compute = resolveCompute(loaded.host?.filled);
  const surroundings = { models, compute, timeLimitPs, knowledge, endpointOfNode: listed?.endpointOfNode };
  const builder = new ProgramBuilder(!isExpanded, checkHeap);
  const planner = new CollectivePlanner(networks, wireFor !== undefined);
  const given = asList(scenario.workload);
  const isList = Array.isArray(scenario.workload);
  const place = placerOf(scenario, domains?.size ?? 1);
  const jobs = given.map((job, index) => withSource(withDefaults(job), traces.get(index)));
  const replays: TimedTrace[] = [];
  const collectives: TimedCollective[] = [];
  const memories: TimedMemory[] = [];
  const trainings: TimedTraining[] = [];
  const inferences: PlannedInference[] = [];
  if (given.length > MAX_JOBS)
    throw new InputError(`expected at most ${MAX_JOBS} jobs; got ${given.length}.`, ['workload']);

  for (const [index, job] of jobs.entries()) {
    const path = jobPathOf(scenario, index);
    const endpoints = place(job, index);
    const trace = traces.get(index);
    const context = {
      builder,
      networks,
      planner,
      warn,
      host,
      endpoints,
      random: new Random(streamKey(scenario.seed, 'job', index)),
    };
    builder.beginJob(
      jobNameOf(scenario, index),
      readyPs + parseTimePs(job.start ?? 0),
      classNames.indexOf(job.class),
      usesScaleUp(job) ? domains : undefined,
    );
    if (job.kind === 'trace')
      replays.push(...underKey(path, () => addTraceJob(context, { ...(trace as Trace), job }, surroundings)));
    else if (job.kind === 'collective') collectives.push(...underKey(path, () => addCollectiveJob(context, job)));
    else if (job.kind === 'steps') collectives.push(...underKey(path, () => addStepsJob(context, job)));
    else if (job.kind === 'memory') memories.push(underKey(path, () => addMemoryJob(context, job)));
    else if (job.kind === 'training') {
      const timed = underKey(path, () => addTrainingJob(context, job, models.get(index), compute));
      trainings.push(timed);
      jobs[index] = timed.filled;
    } else if (job.kind === 'inference') {
      const planned = underKey(path, () => addInferenceJob(context, job, scenario, surroundings));
      inferences.push(planned);
      jobs[index] = planned.filled;
    } else underKey(path, () => addGeneratedJob(context, job, linkOf(networks[0].topology, 0).rateGbps));
  }
  const resolved = completed(builder, planner, {
    workload: isList ? jobs : jobs[0],
    replays,
    collectives,
    memories,
    trainings,
    inferences,
  });
  checkConnections(resolved.program);
  return resolved;
}
