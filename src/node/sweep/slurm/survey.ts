import type { SweepJob } from '../../../analysis/sweep/status.js';
import { InputError } from '../../../core/errors.js';
import { counted } from '../../../core/format.js';
import type { SweepFolder } from '../folder.js';
import { jsonFilesIn, readSaved, type Submission, submissionSchema } from '../saved.js';
import { listTasks } from './commands.js';

/** Any other state, known or not, may still lead to a result. */
const ENDED_STATES = new Set([
  ...['ENDED', 'BOOT_FAIL', 'CANCELLED', 'COMPLETED', 'DEADLINE', 'FAILED'],
  ...['NODE_FAIL', 'OUT_OF_MEMORY', 'PREEMPTED', 'REVOKED', 'TIMEOUT'],
]);

export interface Survey {
  /** Oldest first. */
  readonly submissions: readonly Submission[];
  readonly jobs: SweepJob[];
  readonly activeTasks: number;
  /** Where each point is that was ever submitted, saved or not. */
  readonly whereabouts: ReadonlyMap<number, 'queued' | 'running' | 'lost'>;
}

export async function readSubmission(folder: SweepFolder, name: string): Promise<Submission | undefined> {
  const path = folder.statePath('slurm', `${name}.json`);
  const submission = await readSaved(path, submissionSchema);
  if (submission === 'damaged') throw new InputError(`${path} is damaged. Remove it once its job has ended.`);
  return submission !== 'absent' && submission.sweep === folder.manifest.id ? submission : undefined;
}

async function readSubmissions(folder: SweepFolder): Promise<Submission[]> {
  const submissions: Submission[] = [];
  for (const file of await jsonFilesIn(folder.statePath('slurm'))) {
    const submission = await readSubmission(folder, file.slice(0, -'.json'.length));
    if (submission !== undefined) submissions.push(submission);
  }
  return submissions;
}

/** Take it before reading the points: a task that ends in between then counts as active, and not as lost. */
export async function surveySlurm(folder: SweepFolder): Promise<Survey> {
  const submissions = await readSubmissions(folder);
  const listed = submissions.length === 0 ? [] : await listTasks([...new Set(submissions.map(({ user }) => user))]);
  const whereabouts = new Map<number, 'queued' | 'running' | 'lost'>();
  let activeTasks = 0;
  const jobs = submissions.map(({ name, jobId, tasks }) => {
    // By the script's name: Slurm reuses ids, and a submitter may be killed before it has saved one.
    const own = listed.filter(({ command }) => command.includes(`${name}.sh`));
    const states = new Map(own.map(({ task, state }) => [task, state]));
    const counts: SweepJob['tasks'] = {};
    for (const [task, points] of tasks.entries()) {
      const state = states.get(task) ?? 'ENDED';
      counts[state] = (counts[state] ?? 0) + 1;
      const where = ENDED_STATES.has(state) ? 'lost' : /RUNNING|COMPLETING/.test(state) ? 'running' : 'queued';
      if (where !== 'lost') activeTasks++;
      for (const point of points) if (where !== 'lost' || !whereabouts.has(point)) whereabouts.set(point, where);
    }
    return { id: jobId ?? own[0]?.jobId, tasks: counts };
  });
  return { submissions, jobs, activeTasks, whereabouts };
}

/** A folder may have been moved to where there is no Slurm to ask; that is no refusal. */
export async function refuseIfInSlurm(folder: SweepFolder, advice: string): Promise<void> {
  const { activeTasks = 0 } = (await surveySlurm(folder).catch(() => undefined)) ?? {};
  if (activeTasks > 0)
    throw new InputError(
      `the sweep in ${folder.path} still has ${counted(activeTasks, 'task')} in Slurm. ${advice}; --status names the jobs.`,
    );
}
