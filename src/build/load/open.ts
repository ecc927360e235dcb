import { InputError, type KeyPath } from '../../core/errors.js';
import { groupFileIn, parseTracePrefix, prefixesIn, rankFilesIn } from '../../formats/chakra/names.js';
import type { ChakraFiles, ChakraTrace } from '../../formats/chakra/trace.js';
import { type Format, recognise } from '../../formats/recognise.js';
import type { HostSystem, OpenedFile, Surroundings } from './host-system.js';

export interface OpenedChakra extends ChakraFiles {
  readonly ranks: readonly { readonly rank: number; readonly file: OpenedFile }[];
  readonly groupFile: OpenedFile | undefined;
}

/** What a path stands for: one file, or all of a Chakra trace's. */
export type Opened = { readonly fullPath: string; readonly name: string } & (
  | { readonly format: 'chakra'; readonly files: OpenedChakra }
  | { readonly format: Exclude<Format, 'chakra'>; readonly file: OpenedFile }
);

async function openChakra(around: Surroundings, prefix: string, system: HostSystem): Promise<Opened> {
  const names = await around.names();
  const open = (name: string): Promise<OpenedFile> => system.openFile(`${around.folder}/${name}`);
  const ranks: OpenedChakra['ranks'][number][] = [];
  for (const { rank, name } of rankFilesIn(names, prefix)) ranks.push({ rank, file: await open(name) });
  if (ranks.length === 0) throw new InputError(`cannot list ${around.folder}, to find the files of the other ranks.`);
  const groupName = groupFileIn(names, prefix);
  const groupFile = groupName === undefined ? undefined : await open(groupName);
  return { format: 'chakra', fullPath: around.fullPath, name: prefix, files: { prefix, ranks, groupFile } };
}

/** `path` is a file; or, for Chakra, also the trace's folder or the start of its files' names. */
export async function openPath(path: string, system: HostSystem, fromFile?: string): Promise<Opened> {
  const around = await system.lookAt(path, fromFile);
  const prefixes = around.found === 'file' ? [] : prefixesIn(await around.names());
  if (around.found === 'folder') {
    if (prefixes.length === 1) return openChakra(around, prefixes[0], system);
    throw new InputError(
      prefixes.length === 0
        ? `${path}: expected a file, or a folder of Chakra files such as trace.0.et; this folder has none.`
        : `${path} holds several traces (${prefixes.slice(0, 6).join(', ')}). Name one, as in ${path}/${prefixes[0]}.`,
    );
  }
  const named = prefixes.find((prefix) => prefix === around.name || `${prefix}.` === around.name);
  if (named !== undefined) return openChakra(around, named, system);
  const file = await system.openFile(path, fromFile);
  const [format, prefix, { fullPath, name }] = [await recognise(file), parseTracePrefix(file.name), file];
  if (format !== 'chakra') return { format, fullPath, name, file };
  if (prefix !== undefined) return openChakra(around, prefix, system);
  return { format, fullPath, name, files: { prefix: name, ranks: [{ rank: 0, file }], groupFile: undefined } };
}

/** The protobuf library is loaded only when it is needed. */
export async function readOpenedChakra(files: ChakraFiles): Promise<ChakraTrace> {
  return (await import('../../formats/chakra/trace.js')).readChakra(files);
}

export function checkHash(given: string | undefined, sha256: string, noun: string, path: KeyPath = []): void {
  if ((given ?? sha256) === sha256) return;
  throw new InputError(`the ${noun} has changed: its hash is now ${sha256}. Remove this key to run it as it is.`, [
    ...path,
    'sha256',
  ]);
}
