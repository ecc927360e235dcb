import type { FabricDescription } from './description.js';
import type { PricedEquipment } from './prices.js';
import { assumed, Sourced, type WithSources } from './sources.js';
import type { Wiring } from './wiring.js';

export type PresetValues = WithSources<FabricDescription>;

/** Some of a preset's values. */
export type PresetChanges = {
  readonly [Key in keyof PresetValues]?: PresetValues[Key] extends Sourced
    ? PresetValues[Key]
    : Partial<PresetValues[Key]>;
};

/** The traffic class that carries what stays inside a domain, where one fabric serves both. */
export const SCALE_UP_CLASS = 'scale-up';

interface LockIn {
  /** The open standard that it follows; unset if there is none. */
  readonly standard?: string;
  /** The one vendor whose switches, or NICs, it needs; unset if several sell them. */
  readonly switches?: string;
  readonly nics?: string;
}

export interface Preset {
  readonly summary: string;
  readonly lockIn: LockIn;
  readonly values: PresetValues;
}

export interface ScaleOutPreset extends Preset {
  readonly equipment: PricedEquipment;
  /** Traffic classes that a job can name, each as its changes to the values. */
  readonly classes: Readonly<Record<string, PresetChanges>>;
}

export interface ScaleUpPreset extends Preset {
  readonly wiring: WithSources<Wiring>;
}

export function changed<Base extends PresetChanges>(base: Base, changes: PresetChanges): Base {
  const entries = Object.entries(changes).map(([key, value]) => [
    key,
    value instanceof Sourced ? value : { ...base[key as keyof Base], ...value },
  ]);
  return { ...base, ...Object.fromEntries(entries) };
}

/** Another preset's values, with changes. What was published for that fabric is only assumed for this one, bar its headers. */
export function basedOn(name: string, values: PresetValues, changes: PresetChanges): PresetValues {
  const borrow = (tree: object): object => {
    if (tree instanceof Sourced) return tree.basis === 'published' ? assumed(tree.value, `as for ${name}`) : tree;
    return Object.fromEntries(
      Object.entries(tree).map(([key, value]) => [key, key === 'framing' ? value : borrow(value)]),
    );
  };
  return changed(borrow(values) as PresetValues, changes);
}

/** Every value with its dotted key, such as `ecn.min`. */
export function flattenSettings(values: object, prefix = ''): [key: string, value: Sourced][] {
  const entries: [string, Sourced][] = [];
  for (const [key, value] of Object.entries(values)) {
    if (value instanceof Sourced) entries.push([prefix + key, value]);
    else entries.push(...flattenSettings(value, `${prefix}${key}.`));
  }
  return entries;
}
