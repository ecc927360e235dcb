import { setImmediate } from 'node:timers/promises';
import type { Platform } from '../study/platform.js';
import { readText } from './files.js';

export const nodePlatform: Platform = {
  readText,
  openFile: async (path, fromFile) => (await import('./streams.js')).openFile(path, fromFile),
  lookAt: async (path, fromFile) => (await import('./streams.js')).lookAt(path, fromFile),
  memory: async () => {
    const [{ totalmem }, { getHeapStatistics }] = await Promise.all([import('node:os'), import('node:v8')]);
    return {
      totalBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
      heapBytes: getHeapStatistics().heap_size_limit,
    };
  },
  sha256: async (text) => (await import('node:crypto')).createHash('sha256').update(text).digest('hex'),
  pause: () => setImmediate(),
  prepareThreads: async (threads) => (await import('./threads.js')).prepareThreads(threads),
  startThreads: async (job, pluginUrls, threads) =>
    (await import('./threads.js')).startThreads(job, pluginUrls, threads),
};
