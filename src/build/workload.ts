import { InputError, underKey } from '../core/errors.js';
import { asList } from '../core/fields.js';
import { formatCount } from '../core/format.js';
import { Random, streamKey } from '../core/random.js';
import { parseTimePs } from '../core/units.js';
import { addJob, type JobRecords, mergeRecords } from '../jobs/all.js';
import { parseGroup } from '../jobs/collective/job.js';
import { resolveCompute } from '../jobs/compute.js';
import type { Knowledge } from '../jobs/inference/job.js';
import { locateJob, resolveJobName, type Scenario, usesScaleUp } from '../scenario/schema.js';
import type { JobOf } from '../scenario/workload-schema.js';
import { MAX_OPENING_TOGETHER, ProgramBuilder } from '../workload/builder.js';
import { CollectivePlanner, type ProgramOutline } from '../workload/collectives/planner.js';
import { listFlows, type Program } from '../workload/program.js';
import type { Cluster } from './cluster/cluster.js';
import { designScaleUp, resolveDomainSize } from './cluster/scale-up.js';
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
  for (const flow of listFlows(program))
    if (program.prerequisites[flow] === 0 && program.notBeforePs[flow] === 0) opening++;
  if (opening > MAX_OPENING_TOGETHER) {
    throw new InputError(
      `${formatCount(opening)} flows would start at once; the limit is ${formatCount(MAX_OPENING_TOGETHER)}. For all-to-all, set concurrency.`,
      ['workload'],
    );
  }
}

export interface BuiltWorkload extends JobRecords {
  readonly program: Program;
  readonly outline: ProgramOutline;
  readonly workload: Scenario['workload'];
  /** When groups give up their aggregation trees. */
  readonly abandonmentsPs: readonly number[];
  /** For a run that has reached such a time: the workload to run in its place, if some call is left stranded. */
  readonly fallBack?: (nowPs: number, hasStarted: (operation: number) => boolean) => BuiltWorkload | undefined;
}

/** The ranks in each group of a collective job. */
export function listGroupSizes(scenario: Scenario, index: number): number[] {
  const jobs = asList(scenario.workload);
  const placement = new Placement(scenario, resolveDomainSize(scenario.cluster, designScaleUp(scenario.cluster, 1)));
  const { length } = jobs.slice(0, index + 1).map((job, place) => placement.place(job, place))[index];
  const { groups = [undefined] } = jobs[index] as JobOf<'collective'>;
  return groups.map((given, place) =>
    underKey([...locateJob(scenario, index), 'groups', place], () => parseGroup(given, length).length),
  );
}

type Parts = JobRecords & Pick<BuiltWorkload, 'workload'>;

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
  const surroundings = {
    scenario,
    traces,
    models,
    compute,
    timeLimitPs,
    knowledge,
    endpointOfNode: listed?.endpointOfNode,
  };
  const builder = new ProgramBuilder(!isExpanded, checkHeap);
  const planner = new CollectivePlanner(networks, wireFor !== undefined);
  const given = asList(scenario.workload);
  const isList = Array.isArray(scenario.workload);
  const placement = new Placement(scenario, domains?.size ?? 1);
  if (given.length > MAX_JOBS)
    throw new InputError(`expected at most ${MAX_JOBS} jobs; got ${given.length}.`, ['workload']);

  const added = given.map((job, index) => {
    const endpoints = placement.place(job, index);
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
      resolveJobName(scenario, index),
      readyPs + parseTimePs(job.start ?? 0),
      classNames.indexOf(job.class),
      usesScaleUp(job) ? domains : undefined,
    );
    return underKey(locateJob(scenario, index), () => addJob(context, job, surroundings));
  });
  const jobs = given.map((job, index) => added[index].filled ?? job);
  const resolved = completed(builder, planner, { workload: isList ? jobs : jobs[0], ...mergeRecords(added) });
  checkConnections(resolved.program);
  return resolved;
}
