import type { Job, JobOf } from '../scenario/workload-schema.js';
import type { JobContext } from '../workload/job-context.js';
import { prepareCollectiveJob, prepareStepsJob, type TimedCollective } from './collective/job.js';
import type { JobSite, PreparedJob } from './context.js';
import {
  type InferenceContext,
  type InferenceSurroundings,
  type PlannedInference,
  prepareInferenceJob,
} from './inference/job.js';
import { prepareMemoryJob, type TimedMemory } from './memory/job.js';
import { addFlowsJob } from './patterns/explicit.js';
import { addAllToAllJob, addIncastJob, addPermutationJob } from './patterns/fixed-size.js';
import { preparePoissonJob } from './patterns/poisson.js';
import { prepareTraceJob, type TimedTrace, type TraceSurroundings } from './trace/job.js';
import { prepareTrainingJob, type TimedTraining } from './training/job.js';

/** What jobs leave beside the Program, from which their results are measured. */
export interface JobRecords {
  readonly replays: readonly TimedTrace[];
  readonly collectives: readonly TimedCollective[];
  readonly memories: readonly TimedMemory[];
  readonly trainings: readonly TimedTraining[];
  readonly inferences: readonly PlannedInference[];
}

export type AnyPreparedJob = PreparedJob<Partial<JobRecords> | undefined, InferenceContext>;

/** What is the same for all of a scenario's jobs. */
type Surroundings = TraceSurroundings & InferenceSurroundings;

type Preparer<Given> = (site: JobSite, job: Given, surroundings: Surroundings) => AnyPreparedJob;

/** For a plain list of flows, which is drawn as it is written: to keep it would take as much as the Program. */
function unprepared<Given>(add: (context: JobContext, job: Given) => undefined): Preparer<Given> {
  return (_, job) => ({ write: (context) => add(context, job) });
}

const PREPARERS: { [Kind in Job['kind']]: Preparer<JobOf<Kind>> } = {
  permutation: unprepared(addPermutationJob),
  incast: unprepared(addIncastJob),
  'all-to-all': unprepared(addAllToAllJob),
  flows: unprepared(addFlowsJob),
  poisson: preparePoissonJob,
  trace: prepareTraceJob,
  collective: prepareCollectiveJob,
  steps: prepareStepsJob,
  memory: prepareMemoryJob,
  training: prepareTrainingJob,
  inference: prepareInferenceJob,
};

export function prepareJob(site: JobSite, job: Job, surroundings: Surroundings): AnyPreparedJob {
  return (PREPARERS[job.kind] as Preparer<Job>)(site, job, surroundings);
}

export function mergeRecords(added: readonly Partial<JobRecords>[]): JobRecords {
  return {
    replays: added.flatMap((job) => job.replays ?? []),
    collectives: added.flatMap((job) => job.collectives ?? []),
    memories: added.flatMap((job) => job.memories ?? []),
    trainings: added.flatMap((job) => job.trainings ?? []),
    inferences: added.flatMap((job) => job.inferences ?? []),
  };
}
