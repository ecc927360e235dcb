import { stringify } from 'yaml';
import { InputError, type KeyPath } from '../../core/errors.js';
import { speltKey } from '../../scenario/scenario-spelling.js';
import type { SweepAxis } from './table.js';

export interface Setting {
  readonly key: string;
  readonly value: unknown;
  /** What an error that is about this value starts with. */
  readonly origin: string;
}

export interface ReadAxis extends SweepAxis {
  /** What each of its values sets. */
  readonly settings: readonly (readonly Setting[])[];
}

type Changes = Record<string, unknown>;

const RESERVED = new Map([
  ['seed', 'seeds are not an axis: give them as sweep.seeds, or --seeds.'],
  ['sweep', 'a sweep cannot vary itself.'],
  ['plan', 'a sweep runs scenarios, not plans.'],
]);

/** `faults[0].rate` and `Faults.0.rate` are one key. */
export function dottedKey(key: string): string {
  return speltKey(key).replace(/\[(\d+)\]/g, '.$1');
}

export function repeatedIn<T>(items: readonly T[]): T | undefined {
  const seen = new Set<T>();
  return items.find((item) => seen.size === seen.add(item).size);
}

function labelOf(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
}

function refuse(reason: string, ...path: KeyPath): never {
  throw new InputError(reason, ['sweep', ...path]);
}

/** `taken` has the keys that other axes, or other parts of this one, set. */
function checkKey(key: string, taken: ReadonlySet<string>, path: KeyPath): void {
  const dotted = dottedKey(key);
  if (!/^[a-z]\w*(\.[a-z\d][\w-]*)*$/i.test(dotted))
    refuse('expected a key such as workload.size or faults.0.rate.', ...path);
  const reserved = RESERVED.get(dotted.split('.')[0]);
  if (reserved !== undefined) refuse(reserved, ...path);
  if (taken.has(dotted)) refuse('this key is in the grid twice.', ...path);
}

/** A row would be named for a setting that it did not have. */
function checkVariants(settings: readonly Setting[], keys: ReadonlySet<string>, path: KeyPath): void {
  const inner = [...keys].filter((key) => key.startsWith('fabric.'));
  for (const { key, value } of settings) {
    if (key !== 'fabric' || typeof value !== 'string') continue;
    const other = inner.find((one) => value.toLowerCase().includes(`:${one.slice('fabric.'.length).toLowerCase()}=`));
    if (other !== undefined) refuse(`${value} sets ${other}, which is an axis too. Keep one of the two.`, ...path);
  }
}

/** The named axes, and then the grid's. */
export function axesOf(
  cases: Record<string, Record<string, Changes>>,
  grid: Record<string, unknown[]>,
  originOf: (path: KeyPath) => string,
): ReadAxis[] {
  const taken = new Set<string>();
  const settingAt = (path: KeyPath, key: string, value: unknown): Setting => ({
    key,
    value,
    origin: originOf(['sweep', ...path]),
  });
  const named = Object.entries(cases).map(([axis, options]): ReadAxis => {
    if (Object.keys(options).length === 0) refuse('expected at least one case.', 'cases', axis);
    if (Object.hasOwn(grid, axis)) refuse('the grid has an axis of this name too.', 'cases', axis);
    const settings = Object.entries(options).map(([name, changes]) => {
      const here = new Set(taken);
      return Object.entries(changes).map(([key, value]) => {
        checkKey(key, here, ['cases', axis, name, key]);
        here.add(dottedKey(key));
        return settingAt(['cases', axis, name, key], key, value);
      });
    });
    for (const { key } of settings.flat()) taken.add(dottedKey(key));
    return { key: axis, values: Object.keys(options), settings };
  });
  const listed = Object.entries(grid).map(([key, values]): ReadAxis => {
    checkKey(key, taken, ['grid', key]);
    taken.add(dottedKey(key));
    const repeated = repeatedIn(values.map(labelOf));
    if (repeated !== undefined) refuse(`${repeated} is listed twice.`, 'grid', key);
    const settings = values.map((value, index) => [settingAt(['grid', key, index], key, value)]);
    return { key, values: values.map(labelOf), settings };
  });
  for (const axis of [...named, ...listed])
    checkVariants(axis.settings.flat(), taken, [named.includes(axis) ? 'cases' : 'grid', axis.key]);
  return [...named, ...listed];
}
