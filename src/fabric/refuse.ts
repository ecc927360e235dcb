import { InputError } from '../core/errors.js';

/** `path` starts below the key `fabric`. */
export function refuse(path: string[], reason: string): never {
  throw new InputError(reason, ['fabric', ...path]);
}

/** Runs `action`, and files its complaints about the fabric under a class, if there is one. */
export function inClass<T>(name: string | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (name === undefined || !(error instanceof InputError)) throw error;
    throw new InputError(error.message, ['fabric', 'classes', name, ...(error.path?.slice(1) ?? [])]);
  }
}
