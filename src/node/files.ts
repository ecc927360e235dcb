import type { Stats } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from '../core/errors.js';
import { formatBytes } from '../core/format.js';
import { MAX_WHOLE_BYTES } from '../formats/input.js';

/** A file that ships with the package. Every bundle lies directly in `dist`. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(`../${relativePath}`, import.meta.url));
}

/** The system's words for what went wrong, without the call and the path. */
export function fileError(action: string, path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const words = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return new InputError(`cannot ${action} ${path}: ${words ?? messageOf(error)}.`);
}

export function decodeText(bytes: Uint8Array, name: string): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw new InputError(`${name}: expected UTF-8 text; this is binary, or UTF-16.`);
  return text;
}

export function fullPathOf(path: string, fromFile: string | undefined): string {
  return resolve(fromFile === undefined ? '.' : dirname(fromFile), path);
}

/** Whether a later run would find the same content there. */
export function isLasting(facts: Stats, fullPath: string): boolean {
  return facts.isFile() && !/^\/(dev|proc)\/(?!shm)/.test(fullPath);
}

export async function readText(
  path: string,
  fromFile?: string,
): Promise<{ text: string; fullPath: string; isFile: boolean }> {
  const fullPath = fullPathOf(path, fromFile);
  try {
    const facts = await stat(fullPath);
    if (facts.size > MAX_WHOLE_BYTES)
      throw new InputError(`${path}: ${formatBytes(facts.size)} is over the limit of ${formatBytes(MAX_WHOLE_BYTES)}.`);
    if (facts.isCharacterDevice()) throw new InputError(`${path}: expected a file; this is a device.`);
    return {
      text: decodeText(await readFile(fullPath), path),
      fullPath,
      isFile: isLasting(facts, fullPath),
    };
  } catch (error) {
    throw fileError('read', fromFile === undefined ? path : fullPath, error);
  }
}

/** Replaces nothing, unless forced. */
export async function writeNewFile(file: string, text: string, force = false): Promise<void> {
  await writeFile(file, text, { flag: force ? 'w' : 'wx' }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST'
      ? new InputError(`${file} exists already. Give --force to replace it, or name another file.`)
      : fileError('write', file, error);
  });
}
