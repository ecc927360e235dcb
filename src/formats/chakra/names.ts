import { InputError } from '../../core/errors.js';
import { formatRanks } from '../../core/format.js';
import { findSpelling } from '../../core/suggest.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';

const RANK_FILE = /^(.*)[._](\d+)\.(?:et|eg)(?:\.gz)?$/i;

/** What the files of one trace share, if `name` is a rank's. */
export function parseTracePrefix(name: string): string | undefined {
  return RANK_FILE.exec(name)?.[1];
}

export function prefixesIn(names: readonly string[]): string[] {
  // macOS leaves a hidden companion beside each file of an archive.
  return [...new Set(names.flatMap((name) => (name.startsWith('._') ? [] : (parseTracePrefix(name) ?? []))))].sort();
}

/** The rank appears only in a file's name. In order of rank. */
export function rankFilesIn(names: readonly string[], prefix: string): { rank: number; name: string }[] {
  const files = names
    .flatMap((name) => (parseTracePrefix(name) === prefix ? { name, rank: Number(RANK_FILE.exec(name)?.[2]) } : []))
    .sort((left, right) => left.rank - right.rank);
  for (const [index, { name, rank }] of files.entries()) {
    if (rank >= MAX_ENDPOINTS) throw new InputError(`${name}: expected a rank below ${MAX_ENDPOINTS} in the name.`);
    if (files[index - 1]?.rank === rank)
      throw new InputError(`${files[index - 1].name} and ${name} are both files of rank ${rank}. Remove one.`);
  }
  return files;
}

export function groupFileIn(names: readonly string[], prefix: string): string | undefined {
  return [`${prefix}.json`, 'comm_group.json', 'comm_groups.json']
    .flatMap((name) => findSpelling(name, names) ?? [])
    .at(0);
}

export function missingFilesMessage(prefix: string, ranks: readonly number[], evidence: string): string {
  return `${prefix}: the file of ${formatRanks(ranks)} is missing (${prefix}.${ranks[0]}.et): ${evidence}.`;
}
