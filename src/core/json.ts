import { InputError } from './errors.js';
import { formatCount } from './format.js';

export const MAX_DEPTH = 64;
export const TOO_DEEP = `lists and groups may be nested at most ${MAX_DEPTH} deep.`;

export function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `JSON.parse` has no limits of its own, and a short text can make it fill the heap. Gives the count of keys. */
export function surveyJson(text: string, file: string, mostValues: number): number {
  let [keys, values, depth, isInString] = [0, 0, 0, false];
  for (let place = 0; place < text.length; place++) {
    const character = text[place];
    if (character === '"') isInString = !isInString;
    else if (isInString) place += Number(character === '\\');
    else if (character === ':') keys++;
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{' || character === ',') {
      if (character !== ',' && ++depth > MAX_DEPTH) throw new InputError(`${file}: ${TOO_DEEP}`);
      if (++values > mostValues)
        throw new InputError(`${file}: this JSON may have at most ${formatCount(mostValues)} values.`);
    }
  }
  return keys;
}

export function toJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}
