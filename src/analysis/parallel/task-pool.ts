import type { MemoryLimits } from '../../build/load/host-system.js';
import { checkWholeNumber } from '../../core/errors.js';
import type { RunOptions } from '../../engine/engine.js';
import type { Platform, TaskWorker } from '../../engine/platform.js';
import { listPluginUrls, MAX_THREADS } from '../../engine/threads.js';
import type { Task, TaskMessage, TaskReply } from './task.js';

export type TaskHooks = Pick<RunOptions, 'onProgress' | 'onWarning'>;

interface Entry {
  readonly task: Task<unknown, unknown, unknown>;
  readonly input: unknown;
  readonly hooks: TaskHooks;
  /** They are passed on once the tasks before it are over. */
  readonly warnings: Set<string>;
  isOver: boolean;
  hasFailed?: boolean;
  /** It failed on a worker. This thread does it again, and so has the error itself. */
  hasFailedElsewhere: boolean;
  settle(output: unknown): void;
}

/** A worker takes a while to start and to compile, so quick work is done without. */
const HIRE_AFTER_MS = 150;
const MEMORY_SHARE = 3 / 4;
/** Assumed, as a browser does not tell. */
const UNKNOWN_MEMORY_BYTES = 2 ** 33;

/** Spreads tasks over this thread and workers. Their outputs, warnings and errors are as if they were done in turn. */
export class TaskPool {
  private readonly waiting: Entry[] = [];
  /** In order of submission, from the first that is not over. */
  private readonly open: Entry[] = [];
  /** With the entry that each is at. */
  private readonly workers = new Map<TaskWorker, Entry | undefined>();
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private readonly hiring: ReturnType<typeof setTimeout>;
  private readonly interrupt = (): void => {
    for (const worker of this.workers.keys()) worker.send('interrupt' satisfies TaskMessage);
    this.dispatch();
  };
  /** The task that this thread is at. */
  private ownTask: Promise<void> | undefined;
  private mayHire = false;
  private vacancies: number;

  constructor(
    private readonly options: RunOptions,
    private readonly platform: Platform,
    private readonly cores: number,
    private readonly memory: MemoryLimits,
    taskBytes: number,
  ) {
    const totalBytes = Number.isFinite(memory.totalBytes) ? memory.totalBytes : UNKNOWN_MEMORY_BYTES;
    const lanes = Math.min(cores, Math.floor((MEMORY_SHARE * totalBytes) / taskBytes));
    this.vacancies = listPluginUrls(options) ? Math.max(0, lanes - 1) : 0;
    this.signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    options.signal?.addEventListener('abort', this.interrupt);
    this.hiring = setTimeout(() => {
      this.mayHire = true;
      this.dispatch();
    }, HIRE_AFTER_MS);
  }

  /** Gives nothing if the signal came before its turn. */
  submit<Input, Output, Packed>(
    task: Task<Input, Output, Packed>,
    input: Input,
    hooks: TaskHooks,
  ): Promise<Output | undefined> {
    const output = new Promise((settle) => {
      const entry = {
        task,
        input,
        hooks,
        warnings: new Set<string>(),
        isOver: false,
        hasFailedElsewhere: false,
        settle,
      };
      this.waiting.push(entry);
      this.open.push(entry);
    });
    // Tasks that are submitted together share out the cores.
    queueMicrotask(() => this.dispatch());
    return output as Promise<Output | undefined>;
  }

  async close(): Promise<void> {
    clearTimeout(this.hiring);
    this.options.signal?.removeEventListener('abort', this.interrupt);
    this.closing.abort();
    await Promise.all([this.ownTask, ...[...this.workers.keys()].map((worker) => worker.close())]);
  }

  private dispatch(): void {
    const { waiting, workers } = this;
    if (this.signal.aborted) for (const entry of waiting.splice(0)) this.finish(entry, undefined);
    if (this.ownTask === undefined && waiting.length > 0) this.ownTask = this.performHere(waiting.shift() as Entry);
    for (const entry of waiting.filter(({ hasFailedElsewhere }) => !hasFailedElsewhere).slice(0, this.cores)) {
      const worker = [...workers.keys()].find((one) => workers.get(one) === undefined) ?? this.hire();
      if (worker === undefined) return;
      waiting.splice(waiting.indexOf(entry), 1);
      workers.set(worker, entry);
      const { task, input } = entry;
      const pluginUrls = listPluginUrls(this.options) ?? [];
      const { coresEach: cores, memory } = this;
      worker.send({
        name: task.name,
        packed: task.pack(input),
        pluginUrls,
        cores,
        memory,
        tuning: this.options.tuning,
      } satisfies TaskMessage);
    }
  }

  private get coresEach(): number {
    const lanes = Math.min(1 + this.workers.size + this.vacancies, this.open.filter(({ isOver }) => !isOver).length);
    return Math.max(1, Math.floor(this.cores / lanes));
  }

  private async performHere(entry: Entry): Promise<void> {
    const { task, input, hooks } = entry;
    const { plugins, tuning } = this.options;
    const onWarning = (warning: string): void => this.warn(entry, warning);
    const options = {
      plugins,
      tuning,
      cores: this.coresEach,
      signal: this.signal,
      onProgress: hooks.onProgress,
      onWarning,
    };
    const output = task.perform(input, options, this.platform);
    const [{ status }] = await Promise.allSettled([output]);
    entry.hasFailed = status === 'rejected';
    this.ownTask = undefined;
    this.finish(entry, output);
    // Whoever waited for it goes first, and may close the pool.
    await this.platform.pause();
    this.dispatch();
  }

  private hire(): TaskWorker | undefined {
    if (!this.mayHire || this.vacancies === 0) return undefined;
    this.vacancies--;
    const worker = this.platform.startTaskWorker((reply) =>
      this.hear(worker, (reply ?? { hasFailed: true }) as TaskReply),
    );
    return worker;
  }

  private hear(worker: TaskWorker, reply: TaskReply): void {
    const entry = this.workers.get(worker);
    if (this.closing.signal.aborted) return;
    if ('hasFailed' in reply) {
      this.workers.delete(worker);
      void worker.close();
      if (entry !== undefined) this.waiting.unshift(Object.assign(entry, { hasFailedElsewhere: true }));
      this.dispatch();
    } else if (entry === undefined) return;
    else if ('progress' in reply) entry.hooks.onProgress?.(reply.progress);
    else if ('warning' in reply) this.warn(entry, reply.warning);
    else {
      this.workers.set(worker, undefined);
      this.finish(entry, reply.output);
      this.dispatch();
    }
  }

  private warn(entry: Entry, warning: string): void {
    if (entry === this.open[0] && !entry.warnings.has(warning)) entry.hooks.onWarning?.(warning);
    entry.warnings.add(warning);
  }

  private finish(entry: Entry, output: unknown): void {
    const { open } = this;
    entry.isOver = true;
    entry.settle(output);
    while (open[0]?.isOver && !open[0].hasFailed && !this.closing.signal.aborted) {
      open.shift();
      for (const warning of open[0]?.warnings ?? []) open[0].hooks.onWarning?.(warning);
    }
  }
}

/** `taskBytes` is the memory that one task may need. `options.threads` limits the threads of all tasks together. */
export async function withTaskPool<T>(
  options: RunOptions,
  platform: Platform,
  taskBytes: number,
  work: (pool: TaskPool) => Promise<T>,
): Promise<T> {
  const { threads = Math.min(MAX_THREADS, platform.cores) } = options;
  checkWholeNumber('threads', threads, 1, MAX_THREADS);
  const pool = new TaskPool(options, platform, threads, await platform.memory(), taskBytes);
  try {
    return await work(pool);
  } finally {
    await pool.close();
  }
}

/** Yields each output in turn, so that the first error in their order is the one that is thrown. */
export async function* inTurn<T>(outputs: readonly Promise<T>[]): AsyncGenerator<T> {
  void Promise.allSettled(outputs);
  for (const output of outputs) yield await output;
}

export async function allInTurn<T>(outputs: readonly Promise<T>[]): Promise<T[]> {
  const all: T[] = [];
  for await (const output of inTurn(outputs)) all.push(output);
  return all;
}
