import type { FabricDescription, Setting } from './description.js';

/** A preset's value, with where it comes from. */
export class Sourced<T extends Setting = Setting> {
  constructor(
    readonly value: T,
    readonly basis: 'published' | 'assumed',
    /** The source of a published value, or the reason for an assumed one. */
    readonly note: string,
  ) {}
}

export function published<const T extends Setting>(value: T, source: string): Sourced<T> {
  return new Sourced(value, 'published', source);
}

export function assumed<const T extends Setting>(value: T, reason: string): Sourced<T> {
  return new Sourced(value, 'assumed', reason);
}

type WithSources<T> = { readonly [Key in keyof T]: T[Key] extends Setting ? Sourced<T[Key]> : WithSources<T[Key]> };

export type PresetValues = WithSources<FabricDescription>;

export interface Preset {
  readonly summary: string;
  readonly values: PresetValues;
}

/** Every value with its dotted key, such as `ecn.min`. */
export function entriesOf(values: object, prefix = ''): [key: string, value: Sourced][] {
  return Object.entries(values).flatMap(([key, value]): [string, Sourced][] =>
    value instanceof Sourced ? [[prefix + key, value]] : entriesOf(value, `${prefix}${key}.`),
  );
}
