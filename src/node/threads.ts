import { once, setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { InputError } from '../core/errors.js';
import { outgrownHeap } from '../core/heap-advice.js';
import { createExchangeMemory } from '../engine/packet/exchange.js';
import type { PacketJob } from '../engine/packet/job.js';
import type { ShardGroup } from '../engine/packet/simulation.js';
import type { TaskWorker } from '../engine/platform.js';
import { packagePath } from './files.js';
import { heapBytes } from './heap.js';
import type { WorkerReply, WorkerRequest, WorkerSetup } from './thread-messages.js';

/** Started, and waiting for a job. They do not keep the process alive. */
const idleWorkers = new Map<Worker, NodeJS.Timeout | undefined>();
/** One that has run a job has compiled the engine, and the next job often follows at once. But it holds memory. */
const KEPT_MS = 2000;

function startWorker(file: string): Worker {
  // Flags of the main script, such as --input-type, are not for a worker.
  return new Worker(packagePath(`dist/${file}`), { execArgv: [] });
}

function keepIdle(worker: Worker, timer?: NodeJS.Timeout): void {
  // If it fails, so will the one that is started in its place, and be heard.
  const forget = (): boolean => idleWorkers.delete(worker);
  worker.on('error', forget).on('exit', forget).unref();
  idleWorkers.set(worker, timer?.unref());
}

function takeIdle(worker: Worker): Worker {
  clearTimeout(idleWorkers.get(worker));
  idleWorkers.delete(worker);
  return worker.removeAllListeners('error').removeAllListeners('exit');
}

/** A worker takes a tenth of a second to start. */
export function prepareThreads(threads: number): void {
  while (idleWorkers.size < threads) keepIdle(startWorker('worker.js'));
}

export function startTaskWorker(hear: (reply?: unknown) => void): TaskWorker {
  const worker = startWorker('task-worker.js');
  worker
    .on('message', hear)
    .on('error', () => hear())
    .on('exit', () => hear());
  return {
    send: (message) => worker.postMessage(message),
    close: async () => void (await worker.terminate()),
  };
}

/** Runs every shard in a worker, so that this thread is free to notice one that fails while the rest wait for it. */
export function startThreads(job: PacketJob, pluginUrls: readonly string[], threads: number): ShardGroup {
  const memory = createExchangeMemory(threads, availableParallelism());
  const failure = new AbortController();
  prepareThreads(threads);
  let isSound = true;
  const workers = [...idleWorkers.keys()]
    .slice(0, threads)
    .map(takeIdle)
    .map((worker, thread) => {
      worker.ref();
      worker.postMessage({ job, pluginUrls, seat: { memory, thread } } satisfies WorkerSetup);
      worker.on('error', (error: NodeJS.ErrnoException) =>
        failure.abort(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? new InputError(outgrownHeap(heapBytes())) : error),
      );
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
    Promise.all(workers.map((worker) => askOne<T>(worker, request))).catch((error) => {
      isSound = false;
      throw error;
    });
  setMaxListeners(threads + 1, failure.signal);
  return {
    advance: (untilPs, budgetMs) => ask({ call: 'advance', untilPs, budgetMs }),
    sample: () => ask({ call: 'sample' }),
    measure: () => ask({ call: 'measure' }),
    close: async () => {
      if (!isSound || failure.signal.aborted) await Promise.all(workers.map((worker) => worker.terminate()));
      else
        for (const worker of workers)
          keepIdle(
            takeIdle(worker),
            setTimeout(() => takeIdle(worker).terminate(), KEPT_MS),
          );
    },
  };
}
