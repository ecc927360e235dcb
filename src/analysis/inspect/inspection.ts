import { attempt, InputError } from '../../core/errors.js';
import type { Format } from '../../formats/recognise.js';

/** What is found in a file of one format. */
export interface FileSummary {
  /** Each format has its own. */
  readonly counts: object;
  readonly warnings?: readonly string[];
  /** Damage that leaves the counts readable. */
  readonly errors?: readonly string[];
  /** A scenario that uses the file, or the command that does. */
  readonly scenario?: object;
  readonly command?: string;
}

/** A file's counts lie beside these keys. */
export interface Inspection extends Readonly<Record<string, unknown>> {
  readonly format: Format;
  readonly description: string;
  readonly path: string;
  readonly warnings: readonly string[];
  /** With any of these, a scenario would refuse the file. */
  readonly errors: readonly string[];
  readonly scenario?: object;
  readonly command?: string;
}

/** The message with which `action` refuses its input, if it does. */
export function catchRefusals(action: () => unknown): string[] {
  const outcome = attempt(action);
  return outcome instanceof InputError ? [outcome.message] : [];
}
