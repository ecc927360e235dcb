// What the form knows of each key, all of it from the schema.
import { findGroupSchema, type KeySchema, toKeySchema } from '../../../scenario/json-schema.js';
import { scenarioSchema } from '../../../scenario/schema.js';

export const SCENARIO = toKeySchema(scenarioSchema);

export function findKeySchema(schema: KeySchema, key: string): KeySchema {
  return findGroupSchema(schema).properties?.[key] ?? {};
}

export type Kinds = ReadonlyMap<string, KeySchema>;

function listKinds(union: KeySchema | undefined): Kinds {
  return new Map((union?.oneOf ?? union?.anyOf ?? []).map((kind) => [findKeySchema(kind, 'kind').const ?? '', kind]));
}

export const JOBS = listKinds(findKeySchema(SCENARIO, 'workload').anyOf?.[0]);
export const FAULTS = listKinds(findKeySchema(SCENARIO, 'faults').items);

/** All that the key may be, unless it is given as a group. */
export function listChoices(schema: KeySchema): readonly (string | boolean)[] | undefined {
  if (schema.type === 'boolean') return [true, false];
  return schema.enum ?? (schema.anyOf?.[1]?.properties ? schema.anyOf[0].enum : undefined);
}

/** The names among what is expected, such as the models', where other text will do too. */
export function listSuggestions({ expected = '' }: KeySchema): string[] {
  const names = expected.split(', ').filter((word) => !word.includes(' '));
  return names.length > 3 ? names : [];
}

/** As plain text. */
export function formatHelp({ description = '' }: KeySchema): string {
  return description.replace(/\s*See \[[^\]]*\]\([^)]*\)\./, '').replace(/\[([^\]]*)\]\([^)]*\)|`/g, '$1');
}

const LABELS: Record<string, string> = {
  tp: 'Tensor parallel (tp)',
  pp: 'Pipeline parallel (pp)',
  ep: 'Expert parallel (ep)',
  dp: 'Data parallel (dp)',
  cp: 'Context parallel (cp)',
};

export function formatLabel(key: string): string {
  const words = key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return LABELS[key] ?? words[0].toUpperCase() + words.slice(1);
}
