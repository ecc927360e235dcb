import { createHash } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { OpenedFile, Surroundings } from '../build/load/host-system.js';
import { MAX_STREAMED_BYTES } from '../formats/input.js';
import { withinHeap } from './content.js';
import { openContent, resolveFullPath } from './files.js';

export async function openFile(path: string, fromFile?: string): Promise<OpenedFile> {
  // Without its folder, so that a resolved scenario, which has the full path, gives the same words.
  const file = await openContent(path, fromFile, basename(path), MAX_STREAMED_BYTES);
  const sha256 = async (): Promise<string> => {
    const hash = createHash('sha256');
    for await (const chunk of file.chunks()) hash.update(chunk);
    return hash.digest('hex');
  };
  return { ...file, sha256, chunks: () => withinHeap(file.chunks(), file.name) };
}

export async function lookAt(path: string, fromFile?: string): Promise<Surroundings> {
  const fullPath = resolveFullPath(path, fromFile);
  const facts = await stat(fullPath).catch(() => undefined);
  const folder = facts?.isDirectory() ? fullPath : dirname(fullPath);
  return {
    found: facts === undefined ? 'nothing' : facts.isDirectory() ? 'folder' : 'file',
    fullPath,
    folder,
    name: basename(fullPath),
    names: () => readdir(folder).catch(() => []),
  };
}
