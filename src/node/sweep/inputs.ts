import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { InputError } from '../../core/errors.js';
import type { Platform } from '../../engine/platform.js';
import { prefixesIn, rankFilesIn } from '../../formats/chakra/names.js';
import { fileError, isLasting, resolveFullPath } from '../files.js';
import { nodePlatform } from '../platform.js';
import type { SweepFolder } from './folder.js';
import { inputSchema, jsonFilesIn, readSaved, saveJson } from './saved.js';

export async function hashOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (error) {
    throw fileError('read', path, error);
  }
  return hash.digest('hex');
}

/** All that a run takes from a folder is which ranks its traces have. */
async function hashOfFolder(path: string): Promise<string> {
  const names = await readdir(path).catch(() => []);
  const ranks = prefixesIn(names).flatMap((prefix) => rankFilesIn(names, prefix).map(({ name }) => name));
  return nodePlatform.sha256(ranks.sort().join('/'));
}

/** The first point that reads a file saves its hash, and all later ones are held to that. */
export class SweepInputs {
  private readonly hashes = new Map<string, { stamp: string; sha256: string }>();
  private readonly used = new Set<string>();

  readonly platform: Platform = {
    ...nodePlatform,
    readText: async (path, fromFile) => {
      await this.use(resolveFullPath(path, fromFile));
      return nodePlatform.readText(path, fromFile);
    },
    openFile: async (path, fromFile) => {
      await this.use(resolveFullPath(path, fromFile));
      return nodePlatform.openFile(path, fromFile);
    },
    lookAt: async (path, fromFile) => {
      const around = await nodePlatform.lookAt(path, fromFile);
      return { ...around, names: () => this.use(around.folder).then(around.names) };
    },
  };

  constructor(private readonly folder: SweepFolder) {}

  /** Of the files that were read since the last call. */
  async checkUsed(): Promise<void> {
    for (const path of this.used) await this.hold(path);
    this.used.clear();
  }

  async checkAll(): Promise<void> {
    for (const name of await jsonFilesIn(this.folder.statePath('inputs'))) {
      const input = await this.saved(name);
      if (input !== undefined) await this.hold(resolve(this.folder.manifest.folderOfScenario, input.path));
    }
  }

  private async use(fullPath: string): Promise<void> {
    if (this.used.has(fullPath)) return;
    const facts = await stat(fullPath).catch(() => undefined);
    if (facts && !facts.isDirectory() && !isLasting(facts, fullPath))
      throw new InputError(`${fullPath}: a sweep reads its files many times, so it cannot use a pipe or a device.`);
    this.used.add(fullPath);
    await this.hold(fullPath);
  }

  private async saved(name: string): Promise<{ path: string; sha256: string } | undefined> {
    const path = this.folder.statePath('inputs', name);
    const input = await readSaved(path, inputSchema);
    if (input === 'damaged') throw new InputError(`${path} is damaged. Give --force to start again.`);
    return input === 'absent' ? undefined : input;
  }

  private async hold(fullPath: string): Promise<void> {
    // Relative, so that a project can be moved with its sweep.
    const path = relative(this.folder.manifest.folderOfScenario, fullPath);
    const name = `${await nodePlatform.sha256(path)}.json`;
    const [earlier, sha256] = [await this.saved(name), await this.hashPath(fullPath)];
    if (earlier === undefined && sha256 !== undefined)
      await saveJson(this.folder.statePath('inputs', name), { path, sha256 });
    if (earlier === undefined || earlier.sha256 === sha256) return;
    throw new InputError(
      `${fullPath} ${sha256 === undefined ? 'is gone or unreadable' : 'has changed'} since the sweep in ${this.folder.path} read it. Put it back, name another folder, or give --force to start again.`,
    );
  }

  private async hashPath(fullPath: string): Promise<string | undefined> {
    const facts = await stat(fullPath).catch(() => undefined);
    if (facts?.isDirectory()) return hashOfFolder(fullPath);
    if (!facts?.isFile()) return undefined;
    const stamp = [facts.ino, facts.size, facts.mtimeMs, facts.ctimeMs].join();
    const known = this.hashes.get(fullPath);
    const sha256 = known?.stamp === stamp ? known.sha256 : await hashOfFile(fullPath).catch(() => undefined);
    if (sha256 !== undefined) this.hashes.set(fullPath, { stamp, sha256 });
    return sha256;
  }
}
