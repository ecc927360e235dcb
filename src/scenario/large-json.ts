import { errorMessage, InputError } from '../core/errors.js';
import { surveyJson } from '../core/json.js';
import { MAX_VALUES } from './yaml-checks.js';

function keysIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const inner = Object.values(value);
  return inner.reduce((sum: number, item) => sum + keysIn(item), Array.isArray(value) ? 0 : inner.length);
}

/** For a text too long for the YAML parser, which takes a hundred times its size. Errors then have no lines. */
export function parseLargeJson(text: string, origin: string): unknown {
  const keys = surveyJson(text, origin, MAX_VALUES);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${origin}: not valid JSON, which so long a file must be: ${errorMessage(error)}.`);
  }
  if (keysIn(data) < keys) throw new InputError(`${origin}: some group has a key twice.`);
  return data;
}
