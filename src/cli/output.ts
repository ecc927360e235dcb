// Where a command writes. Each place is checked before the run, so that the run is not wasted.
import { basename, dirname } from 'node:path';
import { InputError } from '../core/errors.js';
import { OutputFolder } from '../node/output-folder.js';
import { complain } from './terminal.js';

export interface OutputOptions {
  readonly out?: string;
  readonly force?: boolean;
}

export async function openOutput<Name extends string>(
  { out, force = false }: OutputOptions,
  names: readonly Name[],
): Promise<OutputFolder<Name> | undefined> {
  if (out === undefined && force) throw new InputError('--force has no meaning without --out.');
  const folder = out === undefined ? undefined : new OutputFolder(out, names, force);
  await folder?.check();
  return folder;
}

/** Gives the function that writes the file. */
export async function openOutputFile(
  flag: string,
  path: string | undefined,
  { force = false }: OutputOptions,
): Promise<((pieces: Iterable<Uint8Array | string>, summary: string) => Promise<void>) | undefined> {
  if (path === undefined) return undefined;
  if (path === '') throw new InputError(`${flag}: expected the name of a file; got nothing.`);
  const place = new OutputFolder(dirname(path), [basename(path)], force);
  await place.check();
  return async (pieces, summary) => {
    await place.write({ [basename(path)]: { pieces } });
    complain(`Wrote ${path}: ${summary}.`);
  };
}
