import { checkWholeNumber, InputError } from '../../core/errors.js';
import { MAX_THREADS } from '../../engine/threads.js';
import { checkSbatchOptions } from './slurm/submit.js';

export interface SweepHooks {
  /** Stops the sweep, which keeps what is done. Tasks in Slurm go on. */
  readonly signal?: AbortSignal;
  readonly onActivity?: (activity: string, doneShare: number) => void;
  /** Hears what is resumed and submitted. */
  readonly onNotice?: (message: string) => void;
  /** Hears of trouble with the sweep itself. The runs' warnings are in the table. */
  readonly onWarning?: (message: string) => void;
}

/** All but `wait`, and the sweep's `threads` and `timeoutS`, default to those of the folder's last submission. */
export interface SlurmOptions {
  /** Words for `sbatch`. */
  readonly sbatch?: readonly string[];
  /** Stay until every point is done, and resubmit what is lost. */
  readonly wait?: boolean;
  /** Default: 1, or as many as keep the tasks to 1,000. */
  readonly pointsPerTask?: number;
  /** The most tasks of this sweep in the queue at once. */
  readonly maxSubmitted?: number;
}

export interface SweepOptions extends SweepHooks {
  /** The folder that keeps points and tables, and from which the sweep resumes. Default: nothing is kept. */
  readonly out?: string;
  /** Discard the sweep that `out` holds. */
  readonly force?: boolean;
  readonly retryFailed?: boolean;
  /** Processes. Default: as many as fill the cores. */
  readonly workers?: number;
  /** For each point. */
  readonly threads?: number;
  /** The most wall time for a point. */
  readonly timeoutS?: number;
  /** The URLs of modules' files. */
  readonly plugins?: readonly URL[];
  /** Run the points as job arrays. Needs `out`, on a file system that the nodes share. */
  readonly slurm?: SlurmOptions;
}

export function checkOptions({ out, workers, threads, timeoutS, slurm }: SweepOptions): void {
  const counts = [
    ['workers', workers, 1024],
    ['threads', threads, MAX_THREADS],
    ['timeout', timeoutS, 2_000_000],
    ['points per task', slurm?.pointsPerTask, 1_000_000],
    ['max submitted', slurm?.maxSubmitted, 1_000_000],
  ] as const;
  for (const [name, count = 1, most] of counts) checkWholeNumber(name, count, 1, most);
  if (slurm === undefined) return;
  if (out === undefined) throw new InputError('a sweep on Slurm needs a folder that the nodes share.');
  if (workers !== undefined)
    throw new InputError("workers: on Slurm, a task has one for each CPU. Give sbatch's --cpus-per-task instead.");
  checkSbatchOptions(slurm.sbatch ?? []);
}
