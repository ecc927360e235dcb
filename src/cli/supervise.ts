import type { ActivityOptions } from '../engine/engine.js';
import { progressAsActivity } from '../report/progress.js';
import { ExitStatus } from './exit-status.js';
import { ProgressBar } from './progress-bar.js';
import { complain, warn } from './terminal.js';

/** Runs a task with a progress bar and warnings on standard error. Ctrl-C ends it early; a second one ends the process. */
export async function supervised<T>(task: (options: ActivityOptions) => Promise<T>): Promise<T> {
  const interruption = new AbortController();
  const interrupt = (): void => {
    if (interruption.signal.aborted) process.exit(ExitStatus.Unfinished);
    interruption.abort();
  };
  const bar = new ProgressBar();
  let isListening = false;
  const onActivity = (activity: string, doneShare: number): void => {
    // Until the first run is set up there is nothing to report, so Ctrl-C may end the process as usual, at once.
    if (!isListening) process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
    isListening = true;
    bar.show(activity, doneShare);
  };
  const onProgress = progressAsActivity(onActivity);
  const warned = new Set<string>();
  const onWarning = (message: string): void => {
    if (!warned.has(message)) warn(message);
    warned.add(message);
  };
  try {
    return await task({ signal: interruption.signal, onProgress, onActivity, onWarning });
  } finally {
    bar.stop();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

/** A run that did not finish says so on standard error too, where a script that keeps only the output still shows it. */
export function endWith(status: string, explanation: string): void {
  if (status === 'complete') return;
  complain(explanation);
  process.exitCode = ExitStatus.Unfinished;
}
