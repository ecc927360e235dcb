import type { MemoryLimits } from '../../build/load/host-system.js';
import type { Progress, RunOptions } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';

/** Work that another thread can do. Its output is plain data. */
export interface Task<Input, Output, Packed = Input> {
  readonly name: string;
  perform(input: Input, options: RunOptions, platform: Platform): Promise<Output>;
  /** To plain data, and back. */
  pack(input: Input): Packed;
  unpack(packed: Packed): Input;
}

export interface TaskRequest {
  readonly name: string;
  readonly packed: unknown;
  readonly pluginUrls: readonly string[];
  readonly cores: number;
  readonly tuning: RunOptions['tuning'];
  /** Those of the thread that asks, so that the same engine is chosen. */
  readonly memory: MemoryLimits;
}

export type TaskMessage = TaskRequest | 'interrupt';

/** An error loses its class and its place in the scenario between threads, so it is not sent. */
export type TaskReply = { progress: Progress } | { warning: string } | { output: unknown } | { hasFailed: true };

/** Gives what a worker does with each message. */
export function serveTasks(
  tasks: readonly Task<unknown, unknown, unknown>[],
  reply: (message: TaskReply) => void,
  platform: Platform,
): (message: TaskMessage) => void {
  const interruption = new AbortController();
  const perform = async ({ name, packed, pluginUrls, cores, memory, tuning }: TaskRequest): Promise<void> => {
    const [task] = tasks.filter((one) => one.name === name);
    const options: RunOptions = {
      cores,
      tuning,
      plugins: pluginUrls.map((url) => new URL(url)),
      signal: interruption.signal,
      onProgress: (progress) => reply({ progress }),
      onWarning: (warning) => reply({ warning }),
    };
    reply({ output: await task.perform(task.unpack(packed), options, { ...platform, memory: async () => memory }) });
  };
  return (message) => {
    if (message === 'interrupt') interruption.abort();
    else perform(message).catch(() => reply({ hasFailed: true }));
  };
}
