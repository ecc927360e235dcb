import { availableParallelism, totalmem } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import type { Platform } from '../engine/platform.js';
import { readText } from './files.js';
import { checkHeap, heapBytes } from './heap.js';
import { prepareThreads, startTaskWorker, startThreads } from './threads.js';

export const nodePlatform: Platform = {
  readText,
  openFile: async (path, fromFile) => (await import('./streams.js')).openFile(path, fromFile),
  lookAt: async (path, fromFile) => (await import('./streams.js')).lookAt(path, fromFile),
  memory: async () => ({
    totalBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    heapBytes: heapBytes(),
  }),
  checkHeap,
  sha256: async (text) => (await import('node:crypto')).createHash('sha256').update(text).digest('hex'),
  pause: () => setImmediate(),
  // Node's permission model may forbid workers.
  cores: process.permission?.has('worker') === false ? 1 : availableParallelism(),
  startTaskWorker,
  prepareThreads,
  startThreads,
};
