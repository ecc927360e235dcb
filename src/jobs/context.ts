import type { Job } from '../scenario/workload-schema.js';
import type { JobSetting } from '../workload/builder.js';
import type { CollectivePlanner } from '../workload/collectives/planner.js';
import type { JobContext } from '../workload/job-context.js';

/** Where a job runs: all that it is prepared from, whatever the engine. */
export interface JobSite extends Omit<JobContext, 'builder'> {
  /** Among the scenario's jobs. */
  readonly index: number;
  readonly setting: JobSetting;
  readonly warn: (message: string) => void;
}

export interface CollectiveContext extends JobContext {
  readonly planner: CollectivePlanner;
  readonly warn: (message: string) => void;
}

export interface PreparedJob<Records, Context = CollectiveContext> {
  /** The job with the defaults that it settled on, if it has any. */
  readonly filled?: Job;
  /** Adds its operations to a Program, and gives what its result is measured from. It may be called many times. */
  readonly write: (context: Context) => Records;
}
