import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { InputError } from '../core/errors.js';
import { Shard } from '../engine/packet/shard.js';
import { loadPlugin } from '../fabric/plugin.js';
import type { WorkerReply, WorkerRequest, WorkerSetup } from './thread-messages.js';

const port = parentPort as MessagePort;
let build: () => Promise<Shard>;
let shard: Shard | undefined;
let isWarm = false;

async function answer(request: WorkerRequest): Promise<WorkerReply<unknown>> {
  try {
    shard ??= await build();
    return {
      value: request.call === 'advance' ? shard.advance(request.untilPs, request.budgetMs) : shard[request.call](),
    };
  } catch (error) {
    if (error instanceof InputError) return { inputError: error.message };
    throw error;
  }
}

function setUp({ job, pluginUrls, seat }: WorkerSetup): void {
  const own = isWarm ? { ...job, warmUp: undefined } : job;
  build = async () => new Shard(own, await Promise.all(pluginUrls.map(loadPlugin)), seat);
  [shard, isWarm] = [undefined, true];
}

for await (const [message] of on(port, 'message')) {
  if ('job' in message) setUp(message);
  else port.postMessage(await answer(message));
}
