import { mkdir, readFile, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { LockOptions } from 'proper-lockfile';
import * as z from 'zod';
import { InputError } from '../../core/errors.js';
import { fileError } from '../files.js';
import { STATE } from './folder.js';
import { readSaved, saveJson } from './saved.js';

/** Only its silence tells that a process on another machine was killed. */
const USUAL: LockOptions = { update: 1000, stale: 60_000, realpath: false };
/** The shortest silence that the library allows, and retries that outlast it. */
const AFTER_KILL: LockOptions = { ...USUAL, stale: 2000, retries: { retries: 35, factor: 1, minTimeout: 100 } };

const holderSchema = z.object({ host: z.string(), pid: z.number().int().positive() });

async function isAlive(pid: number): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  const isUnreaped = /\) Z /.test(await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => ''));
  return !isUnreaped;
}

async function readLastHolder(folder: string): Promise<{ name: string; isDead: boolean }> {
  const holder = await readSaved(join(folder, STATE, 'holder.json'), holderSchema);
  if (typeof holder === 'string') return { name: 'a process that has just started', isDead: false };
  const isDead = holder.host === hostname() && !(await isAlive(holder.pid));
  return { name: `process ${holder.pid} on ${holder.host}`, isDead };
}

export async function findHolder(folder: string): Promise<string | undefined> {
  const [{ default: lockfile }, holder] = [await import('proper-lockfile'), await readLastHolder(folder)];
  return !holder.isDead && (await lockfile.check(join(folder, STATE, 'holder'), USUAL)) ? holder.name : undefined;
}

/** `lost` tells the work that the lock has been removed, or taken while this process was suspended. */
export async function withLock<T>(folder: string, work: (lost: AbortSignal) => Promise<T>): Promise<T> {
  // Loaded late, since it catches signals: Ctrl-C could not end the checks before this at once.
  const { default: lockfile } = await import('proper-lockfile');
  const [path, loss] = [join(folder, STATE, 'holder'), new AbortController()];
  const onCompromised = (): void =>
    loss.abort(new InputError(`the sweep in ${folder} was removed or started again while this one ran.`));
  const options = { ...((await readLastHolder(folder)).isDead ? AFTER_KILL : USUAL), onCompromised };
  const release = await mkdir(join(folder, STATE), { recursive: true })
    .then(() => lockfile.lock(path, options))
    .catch(async (error) => {
      if (error.code !== 'ELOCKED') throw fileError('write', `${path}.lock`, error);
      const { name } = await readLastHolder(folder);
      throw new InputError(`${folder} is in use by another sweep: ${name}. --status shows how far it is.`);
    });
  try {
    await saveJson(`${path}.json`, { host: hostname(), pid: process.pid });
    return await work(loss.signal);
  } finally {
    if (!loss.signal.aborted) await rm(`${path}.json`, { force: true }).finally(release);
  }
}
