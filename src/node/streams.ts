import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError, messageOf } from '../core/errors.js';
import { type Chunks, limited, MAX_STREAMED_BYTES, MAX_WHOLE_BYTES } from '../formats/input.js';
import type { OpenedFile, Surroundings } from '../study/platform.js';
import { fileError, fullPathOf, isLasting } from './files.js';

const CHUNK_BYTES = 2 ** 18;

async function isGzipped(stream: Readable): Promise<boolean> {
  for await (const chunk of stream) return chunk[0] === 0x1f && chunk[1] === 0x8b;
  return false;
}

function readingError(name: string, error: unknown): InputError {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (code === 'Z_BUF_ERROR') return new InputError(`${name}: the gzip stream ends early: the file is truncated.`);
  if (code.startsWith('Z_')) return new InputError(`${name}: the gzip stream is damaged: ${messageOf(error)}.`);
  return fileError('read', name, error);
}

async function* contentOf(open: () => Readable, name: string): Chunks {
  try {
    // An error of either stream also ends the loop over the last, so the callback has nothing to do.
    const content = (await isGzipped(open()))
      ? pipeline(open(), createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined)
      : open();
    yield* limited(content, MAX_STREAMED_BYTES, name);
  } catch (error) {
    throw readingError(name, error);
  }
}

/** A pipe gives its bytes only once, so they are kept. */
async function replayOf(stream: Readable, name: string): Promise<() => Readable> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of limited(stream, MAX_WHOLE_BYTES, name)) chunks.push(chunk);
  return () => Readable.from(chunks);
}

export async function openFile(path: string, fromFile?: string): Promise<OpenedFile> {
  const fullPath = fullPathOf(path, fromFile);
  try {
    const facts = await stat(fullPath);
    if (facts.isCharacterDevice() || facts.isBlockDevice() || facts.isDirectory())
      throw new InputError(`${path}: expected a file; this is a ${facts.isDirectory() ? 'folder' : 'device'}.`);
    const isFile = isLasting(facts, fullPath);
    const fromDisk = (): Readable => createReadStream(fullPath, { highWaterMark: CHUNK_BYTES });
    const open = isFile ? fromDisk : await replayOf(fromDisk(), path);
    // Without its folder, so that a resolved scenario, which has the full path, gives the same words.
    const name = basename(fullPath);
    const sha256 = async (): Promise<string> => {
      const hash = createHash('sha256');
      for await (const chunk of contentOf(open, name)) hash.update(chunk);
      return hash.digest('hex');
    };
    return { name, fullPath, isFile, sha256, chunks: () => contentOf(open, name) };
  } catch (error) {
    throw fileError('read', fromFile === undefined ? path : fullPath, error);
  }
}

export async function lookAt(path: string, fromFile?: string): Promise<Surroundings> {
  const fullPath = fullPathOf(path, fromFile);
  const facts = await stat(fullPath).catch(() => undefined);
  const folder = facts?.isDirectory() ? fullPath : dirname(fullPath);
  return {
    found: facts === undefined ? 'nothing' : facts.isDirectory() ? 'folder' : 'file',
    ...{ fullPath, folder, name: basename(fullPath) },
    names: () => readdir(folder).catch(() => []),
  };
}
