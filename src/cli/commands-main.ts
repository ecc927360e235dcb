import { CommanderError } from 'commander';
import { errorMessage, InputError } from '../core/errors.js';
import { ExitStatus } from './exit-status.js';
import { createProgram } from './program.js';
import { complain, outliveStreams } from './terminal.js';

outliveStreams();

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitStatus.Done : ExitStatus.BadInput;
  } else if (error instanceof InputError) {
    complain(`error: ${error.message}`);
    process.exitCode = ExitStatus.BadInput;
  } else {
    const detail = process.env.FABRICLAB_DEBUG && error instanceof Error ? error.stack : errorMessage(error);
    complain(
      `internal error: ${detail}\nThis is a fault of fabriclab. Please report it; FABRICLAB_DEBUG=1 shows where it happened.`,
    );
    process.exitCode = ExitStatus.OurFault;
  }
}

createProgram().parseAsync().catch(report);
