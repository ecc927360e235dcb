import { spawn } from 'node:child_process';
import { InputError } from '../../../core/errors.js';

const ANSWER_MS = 300_000;

/** What `sbatch` says when the site, the account or the controller takes no more jobs for now. */
export const QUEUE_IS_FULL = /MaxSubmit|GrpSubmit|Submit\w*Limit|sleeping and retrying|temporarily unavailable/i;

/** Runs one of Slurm's commands, with no shell between. */
export function slurm(command: string, words: readonly string[]): Promise<string> {
  // A user's own defaults for squeue could hide tasks, which would then pass for lost.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SQUEUE_')));
  const child = spawn(command, words, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let [output, complaints] = ['', ''];
  const timer = setTimeout(() => {
    complaints += `no answer in ${ANSWER_MS / 1000} s`;
    child.kill('SIGKILL');
  }, ANSWER_MS);
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  child.stderr.setEncoding('utf8').on('data', (text) => {
    complaints += text;
    // It would ask again for minutes, where a smaller array may fit at once.
    if (text.includes('sleeping and retrying')) child.kill('SIGKILL');
  });
  return new Promise<string>((settle, fail) => {
    child.on('error', ({ code, message }: NodeJS.ErrnoException) =>
      fail(new InputError(`cannot run ${command}: ${code === 'ENOENT' ? 'Slurm is not on the PATH' : message}.`)),
    );
    child.on('close', (status) =>
      status === 0 ? settle(output) : fail(new InputError(`${command} failed:\n${complaints.trim()}`)),
    );
  }).finally(() => clearTimeout(timer));
}

/** The most tasks in one array; 0 where the site allows no arrays. */
export async function arrayLimit(): Promise<number> {
  const settings = await slurm('scontrol', ['show', 'config']);
  const size = /^MaxArraySize\s*=\s*(\d+)/m.exec(settings)?.[1];
  if (size === undefined) throw new InputError('scontrol show config does not give MaxArraySize.');
  return Math.min(Number(size), Number(/\bmax_array_tasks=(\d+)/.exec(settings)?.[1] ?? Infinity));
}

interface ListedTask {
  readonly jobId: string;
  readonly task: number;
  readonly state: string;
  /** The script's path, and maybe its arguments. */
  readonly command: string;
}

/** With those that ended a short while ago. */
export async function listTasks(users: readonly number[]): Promise<ListedTask[]> {
  // A path may have line breaks, so a mark parts the records.
  const mark = '<fabriclab-task>';
  const filters = ['--all', '--states=all', `--user=${users.join()}`];
  const listing = await slurm('squeue', ['--noheader', '--array', ...filters, `--format=${mark}%F|%K|%T|%o`]);
  return listing
    .split(mark)
    .slice(1)
    .flatMap((record) => {
      const [jobId, indices, state, ...command] = record.split('|');
      return indicesIn(indices).map((task) => ({ jobId, task, state, command: command.join('|') }));
    });
}

/** Even with `--array`, tasks that ended before they started may come as ranges. A plain job has `N/A`. */
function indicesIn(ranges: string): number[] {
  if (!/^\d/.test(ranges)) return [0];
  return ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map((bound) => Number.parseInt(bound, 10));
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}
