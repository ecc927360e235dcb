/** Where a value sits in a scenario, such as `['faults', 0, 'rate']`. */
export type KeyPath = readonly (string | number)[];

/** A fault in what the user supplied, as opposed to a fault of ours. */
export class InputError extends Error {
  override readonly name = 'InputError';

  /** With a `path`, whoever read the scenario can add the file and line. */
  constructor(
    message: string,
    readonly path?: KeyPath,
  ) {
    super(message);
  }
}

export function formatKeyPath(path: KeyPath): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index === 0 ? key : `.${key}`)).join('');
}

/** Refuses the value of one key, of the section that the error is filed under. */
export function refuseKey(key: string, message: string): never {
  throw new InputError(message, [key]);
}

/** What `action` gives; or the error with which it refuses its input. */
export function attempt<T>(action: () => T): T | InputError {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** Runs `action`, and throws another error in place of any input error. */
export function restated<T>(action: () => T, restate: (error: InputError) => Error): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError ? restate(error) : error;
  }
}

/** Runs `action`, and files any input error that it throws under `path`. */
export function underKey<T>(path: KeyPath, action: () => T): T {
  return restated(action, (error) => new InputError(error.message, [...path, ...(error.path ?? [])]));
}

/** The same, for work that is under way. */
export function underKeyAsync<T>(path: KeyPath, work: Promise<T>): Promise<T> {
  return work.catch((error) =>
    underKey(path, () => {
      throw error;
    }),
  );
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Puts the name of an option before the error that its value gives. */
export function named<T>(name: string, action: () => T): T {
  return restated(action, ({ message }) => new InputError(`${name}: ${message}`));
}

export function checkWholeNumber(name: string, value: number, least: number, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(
    `${name}: expected a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ''}; got ${value}.`,
  );
}
