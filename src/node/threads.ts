import { once, setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { InputError } from '../core/errors.js';
import { createExchangeMemory } from '../packet/exchange.js';
import type { PacketJob } from '../packet/job.js';
import type { ShardGroup } from '../packet/simulation.js';
import { packagePath } from './files.js';
import type { WorkerReply, WorkerRequest, WorkerSetup } from './thread-messages.js';

/** Runs every shard in a worker, so that this thread is free to notice one that fails while the rest wait for it. */
export function startThreads(job: PacketJob, pluginUrls: readonly string[], threads: number): ShardGroup {
  const memory = createExchangeMemory(threads, availableParallelism());
  const failure = new AbortController();
  const workers = Array.from({ length: threads }, (_, thread) => {
    const workerData: WorkerSetup = { job, pluginUrls, seat: { memory, thread } };
    // Flags of the main script, such as --input-type, are not for a worker.
    const worker = new Worker(packagePath('dist/worker.js'), { workerData, execArgv: [] });
    worker.on('error', (error) => failure.abort(error));
    worker.on('exit', (code) => failure.abort(new Error(`a worker thread ended early, with status ${code}`)));
    return worker;
  });
  const askOne = async <T>(worker: Worker, request: WorkerRequest): Promise<T> => {
    worker.postMessage(request);
    const [reply] = (await once(worker, 'message', { signal: failure.signal }).catch(() =>
      Promise.reject(failure.signal.reason),
    )) as WorkerReply<T>[];
    if ('inputError' in reply) throw new InputError(reply.inputError);
    return reply.value;
  };
  const ask = <T>(request: WorkerRequest): Promise<T[]> =>
    Promise.all(workers.map((worker) => askOne<T>(worker, request)));
  setMaxListeners(threads + 1, failure.signal);
  return {
    advance: (untilPs, budgetMs) => ask({ call: 'advance', untilPs, budgetMs }),
    sample: () => ask({ call: 'sample' }),
    measure: () => ask({ call: 'measure' }),
    close: async () => {
      await Promise.all(workers.map((worker) => worker.terminate()));
    },
  };
}
