import { stringify } from 'yaml';
import { InputError, type KeyPath, messageOf } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import type { ScenarioDocument } from '../../scenario/document.js';
import { sweepSchema } from '../../scenario/sweep-schema.js';
import { applyAssignment } from '../../scenario/yaml.js';
import { withClusterPreset } from '../resolve/host.js';
import { withVariant } from '../variants.js';
import { choicesAt, placeCountOf, type SweepShape } from './shape.js';

export const MAX_PLACES = 10_000;
export const MAX_POINTS = 100_000;

export interface Setting {
  readonly key: string;
  readonly value: unknown;
  /** What an error that is about this value starts with. */
  readonly origin: string;
}

export interface Grid extends SweepShape {
  /** For each axis, one for each of its values. */
  readonly settings: readonly (readonly Setting[])[];
  /** Without the `sweep` section. */
  readonly base: ScenarioDocument;
  /** As plain JSON, with the seeds listed. */
  readonly scenario: Record<string, unknown>;
}

const RESERVED = new Map([
  ['seed', 'seeds are not an axis: give them as sweep.seeds, or --seeds.'],
  ['sweep', 'a sweep cannot vary itself.'],
  ['plan', 'a sweep runs scenarios, not plans.'],
]);

/** `faults[0].rate` and `faults.0.rate` are one key. */
export function dottedKey(key: string): string {
  return key.replace(/\[(\d+)\]/g, '.$1');
}

function labelOf(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();
}

function repeatedIn<T>(items: readonly T[]): T | undefined {
  const seen = new Set<T>();
  return items.find((item) => seen.size === seen.add(item).size);
}

function plainDataOf(document: ScenarioDocument): Record<string, unknown> {
  const { data } = document;
  if (typeof data !== 'object' || data === null || Array.isArray(data)) document.check();
  try {
    return JSON.parse(JSON.stringify(data));
  } catch {
    throw new InputError('a value of the scenario contains itself.', []);
  }
}

function checkAxis(key: string, values: readonly unknown[], keys: readonly string[]): void {
  const refuse = (reason: string): never => {
    throw new InputError(reason, ['sweep', 'grid', key]);
  };
  const dotted = dottedKey(key);
  if (!/^[a-z]\w*(\.[a-z\d][\w-]*)*$/i.test(dotted)) refuse('expected a key such as workload.size or faults.0.rate.');
  const reserved = RESERVED.get(dotted.split('.')[0]);
  if (reserved !== undefined) refuse(reserved);
  if (keys.some((other) => other !== key && dottedKey(other) === dotted)) refuse('this key is in the grid twice.');
  const repeated = repeatedIn(values.map(labelOf));
  if (repeated !== undefined) refuse(`${repeated} is listed twice.`);
  if (key !== 'fabric') return;
  // The row would be named for a setting that it did not have.
  for (const other of keys.filter((inner) => inner.startsWith('fabric.'))) {
    const variant = values.map(labelOf).find((label) => label.includes(`:${other.slice('fabric.'.length)}=`));
    if (variant !== undefined) refuse(`${variant} sets ${other}, which is an axis too. Keep one of the two.`);
  }
}

function readGrid(document: ScenarioDocument): Grid {
  const data = plainDataOf(document);
  const checked = sweepSchema.safeParse(data.sweep ?? {}, { reportInput: true });
  if (!checked.success) {
    const [issue] = checked.error.issues;
    const path = [...(issue.path as KeyPath), ...('keys' in issue ? issue.keys.slice(0, 1) : [])];
    throw new InputError(issue.message, ['sweep', ...path]);
  }
  if (data.plan !== undefined) throw new InputError('a sweep runs scenarios, not plans.', ['plan']);
  const asked = checked.data.seeds;
  // As it was given, since the schema drops a key named __proto__ in silence.
  const { grid = {} } = (data.sweep ?? {}) as typeof checked.data;
  const entries = Object.entries(grid);
  for (const [key, values] of entries) checkAxis(key, values, Object.keys(grid));
  const first = Number(data.seed ?? 1);
  const seeds = Array.isArray(asked) ? asked : Array.from({ length: asked }, (_, index) => (first + index) % 2 ** 32);
  if (Array.isArray(asked) && repeatedIn(asked) !== undefined)
    throw new InputError(`${repeatedIn(asked)} is listed twice.`, ['sweep', 'seeds']);
  const axes = entries.map(([key, values]) => ({ key, values: values.map(labelOf) }));
  const places = placeCountOf({ axes, seeds });
  if (places > MAX_PLACES || places * seeds.length > MAX_POINTS)
    throw new InputError(
      `${formatCount(places)} combinations make ${formatCount(places * seeds.length)} points; the limit is ${formatCount(MAX_PLACES)} combinations, and ${formatCount(MAX_POINTS)} points with their seeds.`,
      ['sweep'],
    );
  const originOf = (path: KeyPath): string => messageOf(document.explain(new InputError('', path)));
  const settings = entries.map(([key, values]) =>
    values.map((value, index) => ({ key, value, origin: originOf(['sweep', 'grid', key, index]) })),
  );
  const base = document.with(['sweep'], undefined, 'the sweep');
  return { axes, seeds, settings, base, scenario: { ...data, sweep: { grid, seeds } } };
}

/** Checks the `sweep` section alone: the rest may lack what the grid supplies. */
export function gridOf(document: ScenarioDocument): Grid {
  try {
    return readGrid(document);
  } catch (error) {
    throw document.explain(error);
  }
}

export function settingsAt(grid: Grid, place: number): Setting[] {
  return choicesAt(grid, place).map((choice, axis) => grid.settings[axis][choice]);
}

/** Shorter keys go first. A variant needs a whole scenario, and replaces the fabrics' settings, so it goes between. */
function turnOf({ key }: Setting): number {
  const depth = dottedKey(key).split('.').length;
  const stage = key === 'fabric' ? 1 : /^(fabric|cluster\.scaleUp)\./.test(key) ? 2 : 0;
  return stage * 1000 + depth;
}

export function documentAt(grid: Grid, place: number, warn?: (message: string) => void): ScenarioDocument {
  return settingsAt(grid, place)
    .sort((left, right) => turnOf(left) - turnOf(right))
    .reduce(
      (document, { key, value, origin }) =>
        key === 'fabric' && typeof value === 'string'
          ? withVariant(withClusterPreset(document), value, warn)
          : applyAssignment(document, `${key}=${JSON.stringify(value)}`, origin),
      grid.base,
    );
}
