import { TransportError } from '../../live/errors.js';
import { ExitStatus } from '../exit-status.js';
import { complain } from '../terminal.js';

/** Ctrl-C aborts the task's signal; a second one ends the process. What the peer or the network spoils is "unfinished". */
export async function interruptible(task: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const interruption = new AbortController();
  const interrupt = (): void => {
    if (interruption.signal.aborted) process.exit(ExitStatus.Unfinished);
    interruption.abort(new TransportError('cancelled', 'interrupted.'));
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    await task(interruption.signal);
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    complain(`error: ${error.message}`);
    process.exitCode = ExitStatus.Unfinished;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
