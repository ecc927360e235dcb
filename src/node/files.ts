import type { Stats } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getSystemErrorMap } from 'node:util';
import { errorMessage, InputError } from '../core/errors.js';
import { type Chunks, type InputFile, MAX_WHOLE_BYTES, wholeText } from '../formats/input.js';
import { readContent, sourceOfFile, sourceOfPipe } from './content.js';
import { heapBytes } from './heap.js';

interface Content extends InputFile {
  readonly fullPath: string;
  /** False for a pipe. */
  readonly isFile: boolean;
  chunks(): Chunks;
}

/** A file that ships with the package. Every bundle lies directly in `dist`. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(`../${relativePath}`, import.meta.url));
}

/** The system's words for what went wrong, without the call and the path. */
export function fileError(action: string, path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const words = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return new InputError(`cannot ${action} ${path}: ${words ?? errorMessage(error)}.`);
}

export function resolveFullPath(path: string, fromFile: string | undefined): string {
  return resolve(fromFile === undefined ? '.' : dirname(fromFile), path);
}

/** Whether a later run would find the same content there. */
export function isLasting(facts: Stats, fullPath: string): boolean {
  return facts.isFile() && !/^\/(dev|proc)\/(?!shm)/.test(fullPath);
}

/** A file or a pipe, which may be gzipped. Complaints of its content call it `name`. */
export async function openContent(
  path: string,
  fromFile: string | undefined,
  name: string,
  mostBytes: number,
): Promise<Content> {
  const fullPath = resolveFullPath(path, fromFile);
  const refuse = (error: unknown): never => {
    throw fileError('read', fromFile === undefined ? path : fullPath, error);
  };
  const facts = await stat(fullPath).catch(refuse);
  if (facts.isCharacterDevice() || facts.isBlockDevice() || facts.isDirectory())
    throw new InputError(
      `cannot read ${path}: expected a file; this is a ${facts.isDirectory() ? 'folder' : 'device'}.`,
    );
  const isFile = isLasting(facts, fullPath);
  const source = isFile
    ? sourceOfFile(fullPath, name, facts.size)
    : await sourceOfPipe(fullPath, path, mostBytes).catch(refuse);
  async function* chunks(): Chunks {
    try {
      yield* readContent(source, mostBytes);
    } catch (error) {
      refuse(error);
    }
  }
  return { name, fullPath, isFile, heapBytes: heapBytes(), chunks };
}

export async function readText(
  path: string,
  fromFile?: string,
  mostBytes = MAX_WHOLE_BYTES,
): Promise<{ text: string; fullPath: string; isFile: boolean }> {
  const file = await openContent(path, fromFile, path, mostBytes);
  return { text: await wholeText(file), fullPath: file.fullPath, isFile: file.isFile };
}

/** Replaces nothing, unless forced. */
export async function writeNewFile(file: string, text: string, force = false): Promise<void> {
  await writeFile(file, text, { flag: force ? 'w' : 'wx' }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST'
      ? new InputError(`${file} exists already. Give --force to replace it, or name another file.`)
      : fileError('write', file, error);
  });
}
