import { parentPort, workerData } from 'node:worker_threads';
import { InputError } from '../core/errors.js';
import { loadPlugin } from '../fabric/plugin.js';
import { Shard } from '../packet/shard.js';
import type { WorkerReply, WorkerRequest, WorkerSetup } from './thread-messages.js';

const { job, pluginUrls, seat } = workerData as WorkerSetup;
const shard = new Shard(job, await Promise.all(pluginUrls.map(loadPlugin)), seat);

function answer(request: WorkerRequest): WorkerReply<unknown> {
  try {
    return {
      value: request.call === 'advance' ? shard.advance(request.untilPs, request.budgetMs) : shard[request.call](),
    };
  } catch (error) {
    if (error instanceof InputError) return { inputError: error.message };
    throw error;
  }
}

parentPort?.on('message', (request: WorkerRequest) => parentPort?.postMessage(answer(request)));
