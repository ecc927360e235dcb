// Each process announces itself in a file of its own, and then looks for others. Of two, at least one sees the other,
// and the file of one that was killed can be removed without a race.
import { randomUUID } from 'node:crypto';
import { readFile, rm, stat, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as z from 'zod';
import { InputError } from '../../core/errors.js';
import { STATE } from './folder.js';
import { jsonFilesIn, readSaved, saveJson } from './saved.js';

const HEARTBEAT_MS = 5000;
/** All that tells of a process on another machine, or of one whose number has been reused. */
const SILENCE_MS = 60_000;
const ATTEMPTS = 4;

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

async function holderAt(path: string): Promise<string | undefined> {
  const [holder, facts] = [await readSaved(path, holderSchema), await stat(path).catch(() => undefined)];
  if (typeof holder === 'string' || facts === undefined || Date.now() - facts.mtimeMs > SILENCE_MS) return undefined;
  if (holder.host === hostname() && !(await isAlive(holder.pid))) return undefined;
  return `process ${holder.pid} on ${holder.host}`;
}

async function announcementsIn(folder: string): Promise<string[]> {
  const locks = join(folder, STATE, 'locks');
  return (await jsonFilesIn(locks)).map((name) => join(locks, name));
}

export async function holderOf(folder: string, besides?: string): Promise<string | undefined> {
  const paths = (await announcementsIn(folder)).filter((path) => path !== besides);
  return (await Promise.all(paths.map(holderAt))).find(Boolean);
}

export async function withLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const own = join(folder, STATE, 'locks', `${randomUUID()}.json`);
  for (let attempt = 1; ; attempt++) {
    await saveJson(own, { host: hostname(), pid: process.pid });
    const holder = await holderOf(folder, own);
    if (holder === undefined) break;
    await rm(own, { force: true });
    if (attempt === ATTEMPTS)
      throw new InputError(`${folder} is in use by another sweep: ${holder}. --status shows how far it is.`);
    await setTimeout(Math.random() * 200);
  }
  const heartbeat = setInterval(() => utimes(own, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
  try {
    for (const path of await announcementsIn(folder)) {
      if (path !== own && (await holderAt(path)) === undefined) await rm(path, { force: true });
    }
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(own, { force: true });
  }
}
