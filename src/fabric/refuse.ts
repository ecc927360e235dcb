import { InputError, restated } from '../core/errors.js';

/** `path` starts below the key `fabric`. */
export function refuse(path: string[], reason: string): never {
  throw new InputError(reason, ['fabric', ...path]);
}

/** Runs `action`, and files its complaints about the fabric under a class, if there is one. */
export function inClass<T>(name: string | undefined, action: () => T): T {
  if (name === undefined) return action();
  return restated(
    action,
    ({ message, path = [] }) => new InputError(message, ['fabric', 'classes', name, ...path.slice(1)]),
  );
}
