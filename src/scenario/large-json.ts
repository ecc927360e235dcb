import { InputError, messageOf } from '../core/errors.js';
import { MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY_VALUES } from './yaml-checks.js';

/** Refuses what would outgrow the memory or the stack. Gives the count of keys. */
function survey(text: string, origin: string): number {
  let [keys, values, depth] = [0, 0, 0];
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (character === '"') {
      for (offset++; offset < text.length && text[offset] !== '"'; offset++) if (text[offset] === '\\') offset++;
    } else if (character === ':') keys++;
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',' && ++depth > MAX_DEPTH) throw new InputError(`${origin}: ${TOO_DEEP}`);
      if (++values > MAX_VALUES) throw new InputError(`${origin}: ${TOO_MANY_VALUES}`);
    }
  }
  return keys;
}

function keysIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  const inner = Object.values(value);
  return inner.reduce((sum: number, item) => sum + keysIn(item), Array.isArray(value) ? 0 : inner.length);
}

/** For a text too long for the YAML parser, which takes a hundred times its size. Errors then have no lines. */
export function parseLargeJson(text: string, origin: string): unknown {
  const keys = survey(text, origin);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${origin}: not valid JSON, which so long a file must be: ${messageOf(error)}.`);
  }
  if (keysIn(data) < keys) throw new InputError(`${origin}: some group has a key twice.`);
  return data;
}
