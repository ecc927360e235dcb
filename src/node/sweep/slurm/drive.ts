import { setTimeout } from 'node:timers/promises';
import { countPoints } from '../../../analysis/sweep/shape.js';
import { errorMessage, InputError } from '../../../core/errors.js';
import { counted } from '../../../core/format.js';
import type { SweepFolder } from '../folder.js';
import { checkSameSources } from '../identity.js';
import type { SlurmOptions, SweepHooks } from '../options.js';
import type { PointSettings } from '../saved.js';
import { arrayLimit } from './commands.js';
import { submitBatch } from './submit.js';
import { type Survey, surveySlurm } from './survey.js';

const USUAL_MOST_TASKS = 1000;
const POLL_MS = { first: 500, growth: 1.2, longest: 30_000 };
/** Rounds of submission that may save no point, before waiting is given up. */
const BARREN_ROUNDS = 3;
/** How long a controller may be silent, or refuse jobs while it has none of ours. */
const PATIENCE_MS = 600_000;

/** Dealt in turn, as neighbours in the grid take alike and would make some tasks much longer than others. */
function dealTasks(points: readonly number[], pointsPerTask: number): number[][] {
  const tasks = Array.from({ length: Math.ceil(points.length / pointsPerTask) }, (): number[] => []);
  for (const [index, point] of points.entries()) tasks[index % tasks.length].push(point);
  return tasks;
}

class SlurmDriver {
  private backlog: number[][] = [];
  private pollMs = POLL_MS.first;

  constructor(
    private readonly folder: SweepFolder,
    private readonly settings: PointSettings,
    private readonly options: SlurmOptions & SweepHooks & { sbatch: string[] },
    private readonly mostInArray: number,
  ) {}

  async run(first: Survey): Promise<void> {
    const { wait, signal, onNotice, onWarning } = this.options;
    let missing = await this.folder.missingPoints();
    const unclaimed = missing.filter((point) => (first.whereabouts.get(point) ?? 'lost') === 'lost');
    let { pointsPerTask = Math.max(1, Math.ceil(unclaimed.length / USUAL_MOST_TASKS)) } = this.options;
    this.backlog = dealTasks(unclaimed, pointsPerTask);
    await this.submitBacklog(first.activeTasks);
    if (this.backlog.length > 0)
      onNotice?.(
        `The limit on submitted jobs leaves ${counted(this.backlog.length, 'task')} for later${wait ? '' : ': repeat the command, or give --wait, or a larger --points-per-task'}.`,
      );
    for (let barren = 0; wait; ) {
      await this.drain();
      const left = await this.folder.missingPoints();
      if (left.length === 0 || signal?.aborted) return;
      // Tasks that stop for this reason would do so again.
      await checkSameSources(this.folder);
      barren = left.length < missing.length ? 0 : barren + 1;
      if (barren === BARREN_ROUNDS)
        return onWarning?.(
          `gave up on ${counted(left.length, 'point')}, whose tasks were lost ${BARREN_ROUNDS} times over. Their logs are in ${this.folder.statePath('slurm')}.`,
        );
      onNotice?.(`Submitting ${counted(left.length, 'lost point')} again.`);
      // Smaller tasks, so that a point which outlasts the time limit holds up fewer others.
      pointsPerTask = Math.ceil(pointsPerTask / 4);
      [missing, this.backlog, this.pollMs] = [left, dealTasks(left, pointsPerTask), POLL_MS.first];
      await this.submitBacklog(0);
    }
  }

  /** Sites limit jobs in many ways, not all of which a user may read. So a refused array is halved until it fits. */
  private async submitBacklog(activeTasks: number): Promise<void> {
    const { sbatch, pointsPerTask, maxSubmitted, signal, onNotice } = this.options;
    let [room, arrayTasks] = [(maxSubmitted ?? Infinity) - activeTasks, Math.max(1, this.mostInArray)];
    while (this.backlog.length > 0 && room > 0 && arrayTasks > 0 && !signal?.aborted) {
      const tasks = this.backlog.slice(0, Math.min(arrayTasks, room));
      const batch = { sbatch, pointsPerTask, maxSubmitted, settings: this.settings, tasks };
      const jobId = await submitBatch(this.folder, batch, this.mostInArray > 0);
      if (jobId === undefined) {
        arrayTasks = Math.floor(tasks.length / 2);
        continue;
      }
      this.backlog = this.backlog.slice(tasks.length);
      room -= tasks.length;
      onNotice?.(
        `Submitted job ${jobId}: ${counted(tasks.flat().length, 'point')} in ${counted(tasks.length, 'task')}.`,
      );
    }
  }

  /** Until no point is missing, or nothing is left in the queue and the backlog. */
  private async drain(): Promise<void> {
    const { signal, onActivity, onWarning } = this.options;
    const total = countPoints(this.folder.manifest);
    for (let activeAtMs = Date.now(); ; ) {
      await setTimeout(this.pollMs, undefined, { signal }).catch(() => undefined);
      if (signal?.aborted) return;
      this.pollMs = Math.min(POLL_MS.longest, this.pollMs * POLL_MS.growth);
      const isPatient = Date.now() - activeAtMs < PATIENCE_MS;
      const survey = await surveySlurm(this.folder).catch((error) => {
        if (!isPatient) throw error;
        if (!signal?.aborted) onWarning?.(`still waiting, though ${errorMessage(error)}`);
      });
      const done = total - (await this.folder.missingPoints()).length;
      if (done === total) return;
      if (!survey) continue;
      const { activeTasks } = survey;
      onActivity?.(`${done} of ${counted(total, 'point')}; ${counted(activeTasks, 'task')} in Slurm`, done / total);
      if (activeTasks === 0 && this.backlog.length === 0) return;
      const before = this.backlog.length;
      await this.submitBacklog(activeTasks);
      const hasSubmitted = this.backlog.length < before;
      if (hasSubmitted) this.pollMs = Math.max(POLL_MS.first, this.pollMs / 2);
      if (activeTasks > 0 || hasSubmitted) activeAtMs = Date.now();
      else if (!isPatient) throw new InputError("Slurm's limit on submitted jobs has left no room for a single task.");
    }
  }
}

/** Submits every point that is neither saved nor in the queue; and, if asked, sees them all through. */
export async function runOnSlurm(
  folder: SweepFolder,
  given: Partial<PointSettings>,
  options: SlurmOptions & SweepHooks,
): Promise<void> {
  if ((await folder.missingPoints()).length === 0) return;
  const survey = await surveySlurm(folder);
  const earlier = survey.submissions.at(-1);
  const kept: string[] = [];
  const orAsBefore = (flag: string, value: number | undefined, before: number | undefined): number | undefined => {
    if (value === undefined && before !== undefined) kept.push(`${flag} ${before}`);
    return value ?? before;
  };
  const threadsBefore = earlier?.settings.threads === 1 ? undefined : earlier?.settings.threads;
  const settings = {
    threads: orAsBefore('--threads', given.threads, threadsBefore) ?? 1,
    timeoutS: orAsBefore('--timeout', given.timeoutS, earlier?.settings.timeoutS),
  };
  const chosen = {
    pointsPerTask: orAsBefore('--points-per-task', options.pointsPerTask, earlier?.pointsPerTask),
    maxSubmitted: orAsBefore('--max-submitted', options.maxSubmitted, earlier?.maxSubmitted),
    sbatch: [...(options.sbatch ?? earlier?.sbatch ?? [])],
  };
  if (options.sbatch === undefined && chosen.sbatch.length > 0) kept.push('--', ...chosen.sbatch);
  if (kept.length > 0) options.onNotice?.(`As before: ${kept.join(' ')}`);
  await new SlurmDriver(folder, settings, { ...options, ...chosen }, await arrayLimit()).run(survey);
}
