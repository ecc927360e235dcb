import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { errorMessage, InputError } from '../../../core/errors.js';
import { fileError, packagePath } from '../../files.js';
import type { SweepFolder } from '../folder.js';
import { type Submission, saveJson } from '../saved.js';
import { heapFlags } from '../worker.js';
import { QUEUE_IS_FULL, slurm } from './commands.js';

/** Every path reaches it as an argument, so no text of the user's is ever read by a shell or as an #SBATCH line. */
const SCRIPT = `#!/bin/sh
# Arguments: node, the task's program, the sweep's folder, the submission's name.
exec "$@" "\${SLURM_ARRAY_TASK_ID:-0}"
`;

const OWN_OPTIONS: readonly (readonly [RegExp, string])[] = [
  [/^(-a|--array(=|$))/, 'the sweep lays out the array. See --points-per-task and --max-submitted.'],
  [/^(-W|--wait)$/, "give the sweep's own --wait, before the --."],
  [/^(-M|--clusters?(=|$))/, 'set SLURM_CLUSTERS instead, so that squeue asks the same cluster.'],
  [
    /^(--wrap(=|$)|--(test-only|help|usage|version|quiet)$|-[hVQ]$)/,
    'the sweep needs sbatch to queue its script, and name the job.',
  ],
];

export function checkSbatchOptions(options: readonly string[]): void {
  if (options.length > 0 && !options[0].startsWith('-'))
    throw new InputError(`expected options for sbatch, such as --time=30; got "${options[0]}".`);
  for (const option of options) {
    const reason = OWN_OPTIONS.find(([pattern]) => pattern.test(option))?.[1];
    if (reason !== undefined) throw new InputError(`cannot pass ${option} to sbatch: ${reason}`);
  }
}

/** In Slurm's patterns `%%` is a percent sign; but a backslash turns all of them off, and the tasks share one log. */
function logPattern(folder: string, name: string, isArray: boolean): string {
  if (folder.includes('\\')) return join(folder.replaceAll('\\', '\\\\'), `${name}.log`);
  return join(folder.replaceAll('%', '%%'), `${name}-${isArray ? '%a' : 0}.log`);
}

type Batch = Pick<Submission, 'sbatch' | 'settings' | 'pointsPerTask' | 'maxSubmitted' | 'tasks'>;

/** Gives the job's id; or nothing, if Slurm takes no job of this size for now. */
export async function submitBatch(folder: SweepFolder, batch: Batch, isArray: boolean): Promise<string | undefined> {
  const name = `${new Date().toISOString().replace(/\D/g, '')}-${randomBytes(4).toString('hex')}`;
  const submission: Submission = { name, sweep: folder.manifest.id, user: process.getuid?.() ?? 0, ...batch };
  const [record, script] = ['json', 'sh'].map((ending) => resolve(folder.statePath('slurm', `${name}.${ending}`)));
  await saveJson(record, submission);
  await writeFile(script, SCRIPT).catch((error) => Promise.reject(fileError('write', script, error)));
  const { threads } = batch.settings;
  const defaults = [
    ...['--job-name=fabriclab-sweep', '--open-mode=append', `--output=${logPattern(dirname(script), name, isArray)}`],
    ...(threads > 1 ? [`--cpus-per-task=${threads}`] : []),
  ];
  const array = isArray ? [`--array=0-${batch.tasks.length - 1}`] : [];
  const task = [process.execPath, ...heapFlags(), packagePath('dist/sweep-task.js'), resolve(folder.path), name];
  let answer: string;
  try {
    answer = await slurm('sbatch', [...defaults, ...batch.sbatch, '--parsable', ...array, script, ...task]);
  } catch (error) {
    // Without an answer the job may be queued all the same, and its record is how it is found.
    if (!/timed out|no answer|failed:\n$/i.test(errorMessage(error)))
      for (const path of [record, script]) await rm(path);
    if (QUEUE_IS_FULL.test(errorMessage(error))) return undefined;
    throw error;
  }
  const jobId = /(\d+)(;\S+)?\s*$/.exec(answer)?.[1];
  if (jobId === undefined) throw new InputError(`sbatch gave no job id; it said "${answer.trim()}".`);
  await saveJson(record, { ...submission, jobId });
  return jobId;
}
