// One task of a job array. Its output is the task's log.
import { InputError } from '../../../core/errors.js';
import { SweepFolder } from '../folder.js';
import { runPoints } from '../pool.js';
import { readSubmission } from './survey.js';

async function runTask(path: string, name: string, task: number): Promise<void> {
  const folder = await SweepFolder.open(path);
  const submission = await readSubmission(folder, name);
  if (submission?.tasks[task] === undefined) throw new InputError(`the sweep in ${path} has no such task any more.`);
  const { tasks, settings } = submission;
  // A task that Slurm has requeued finds some of its points saved.
  const missing = new Set(await folder.missingPoints());
  const points = tasks[task].filter((point) => missing.has(point));
  const workers = Math.max(1, Math.floor((Number(process.env.SLURM_CPUS_PER_TASK) || 1) / settings.threads));
  const onSaved = (point: number, status: string): void => console.log(`point ${point}: ${status}`);
  await runPoints(folder, points, { ...settings, workers, onSaved });
}

const [path, name, task] = process.argv.slice(2);
await runTask(path, name, Number(task)).catch((error) => {
  if (!(error instanceof InputError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
});
