import type { Job, JobOf } from '../scenario/workload-schema.js';
import { addCollectiveJob, addStepsJob, type TimedCollective } from './collective/job.js';
import type { CollectiveContext } from './context.js';
import { addInferenceJob, type InferenceSurroundings, type PlannedInference } from './inference/job.js';
import { addMemoryJob, type TimedMemory } from './memory/job.js';
import { addFlowsJob } from './patterns/explicit.js';
import { addAllToAllJob, addIncastJob, addPermutationJob } from './patterns/fixed-size.js';
import { addPoissonJob } from './patterns/poisson.js';
import { addTraceJob, type TimedTrace, type TraceSurroundings } from './trace/job.js';
import { addTrainingJob, type TimedTraining } from './training/job.js';

/** What jobs leave beside the Program, from which their results are measured. */
export interface JobRecords {
  readonly replays: readonly TimedTrace[];
  readonly collectives: readonly TimedCollective[];
  readonly memories: readonly TimedMemory[];
  readonly trainings: readonly TimedTraining[];
  readonly inferences: readonly PlannedInference[];
}

/** `filled` is the job with the defaults that it settled on, if it has any. */
type AddedJob = Partial<JobRecords> & { readonly filled?: Job };

/** What is the same for all of a scenario's jobs. */
type Surroundings = TraceSurroundings & InferenceSurroundings;

type Adder<Given> = (context: CollectiveContext, job: Given, surroundings: Surroundings) => AddedJob | undefined;

const ADDERS: { [Kind in Job['kind']]: Adder<JobOf<Kind>> } = {
  permutation: addPermutationJob,
  incast: addIncastJob,
  'all-to-all': addAllToAllJob,
  poisson: addPoissonJob,
  flows: addFlowsJob,
  trace: addTraceJob,
  collective: addCollectiveJob,
  steps: addStepsJob,
  memory: addMemoryJob,
  training: (context, job, { models, compute }) => {
    const timed = addTrainingJob(context, job, models.get(context.builder.currentJob), compute);
    return { filled: timed.filled, trainings: [timed] };
  },
  inference: addInferenceJob,
};

export function addJob(context: CollectiveContext, job: Job, surroundings: Surroundings): AddedJob {
  return (ADDERS[job.kind] as Adder<Job>)(context, job, surroundings) ?? {};
}

export function mergeRecords(added: readonly AddedJob[]): JobRecords {
  return {
    replays: added.flatMap((job) => job.replays ?? []),
    collectives: added.flatMap((job) => job.collectives ?? []),
    memories: added.flatMap((job) => job.memories ?? []),
    trainings: added.flatMap((job) => job.trainings ?? []),
    inferences: added.flatMap((job) => job.inferences ?? []),
  };
}
