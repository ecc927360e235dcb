import { CommanderError } from 'commander';
import { InputError, messageOf } from '../core/errors.js';
import { ExitStatus } from './exit-status.js';
import { createProgram } from './program.js';
import { complain } from './terminal.js';

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  complain(`error: cannot write the output: ${error.message}`);
  process.exit(ExitStatus.OurFault);
});

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitStatus.Done : ExitStatus.BadInput;
  } else if (error instanceof InputError) {
    complain(`error: ${error.message}`);
    process.exitCode = ExitStatus.BadInput;
  } else {
    const detail = process.env.FABRICLAB_DEBUG && error instanceof Error ? error.stack : messageOf(error);
    complain(
      `internal error: ${detail}\nThis is a fault of fabriclab. Please report it; FABRICLAB_DEBUG=1 shows where it happened.`,
    );
    process.exitCode = ExitStatus.OurFault;
  }
}

createProgram().parseAsync().catch(report);
