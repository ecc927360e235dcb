import { printable } from '../core/format.js';
import { ExitStatus } from './exit-status.js';

export function complain(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function warn(message: string): void {
  complain(`warning: ${message}`);
}

export function print(text: string): void {
  process.stdout.write(text);
}

/** Lets a command whose output or messages cannot be written go on, since it may still have files to write. */
export function outliveStreams(): void {
  const ignore = (): void => undefined;
  process.stderr.on('error', ignore);
  process.stdout.on('error', ignore).once('error', (error: NodeJS.ErrnoException) => {
    // A reader that has seen enough, such as `head`, is no fault.
    if (error.code === 'EPIPE' || error.code === 'ECONNRESET') return;
    complain(`error: cannot write the output: ${error.message}`);
    process.on('exit', () => {
      process.exitCode = ExitStatus.OurFault;
    });
  });
}
