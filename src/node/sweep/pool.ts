import { setMaxListeners } from 'node:events';
import type { SweepFolder } from './folder.js';
import type { PointSettings } from './saved.js';
import { PointWorker } from './worker.js';

interface PoolOptions extends PointSettings {
  readonly workers: number;
  readonly signal?: AbortSignal;
  readonly onSaved?: (point: number, status: string) => void;
}

/** Runs the points in child processes, and saves each as it ends. */
export async function runPoints(folder: SweepFolder, points: readonly number[], options: PoolOptions): Promise<void> {
  const trouble = new AbortController();
  const signal = AbortSignal.any([trouble.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  const queue = points.values();
  const serve = async (): Promise<void> => {
    let worker: PointWorker | undefined;
    try {
      for (const point of queue) {
        if (signal.aborted) break;
        worker ??= new PointWorker(folder, options);
        const outcome = await worker.run(point, signal);
        if (outcome === undefined) break;
        await folder.save(point, outcome);
        options.onSaved?.(point, outcome.status);
        // What a plug-in keeps in its module, or a crash leaves behind, must not reach the next point.
        const isSound = outcome.engine !== undefined || outcome.status === 'invalid';
        if (isSound && worker.isAlive && folder.manifest.plugins.length === 0) continue;
        await worker.stop();
        worker = undefined;
      }
    } catch (error) {
      trouble.abort(error);
    } finally {
      await worker?.stop();
    }
  };
  await Promise.all(Array.from({ length: Math.min(options.workers, points.length) }, serve));
  trouble.signal.throwIfAborted();
}
