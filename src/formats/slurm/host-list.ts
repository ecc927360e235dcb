import { InputError } from '../../core/errors.js';
import { formatBytes, formatCount } from '../../core/format.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import { quoted } from '../words.js';

/** Before it is expanded, and after. */
export const MAX_LIST_BYTES = 2e6;
const MOST_CHARACTERS = 50e6;
const MOST_BRACKETS = 16;

/** Its numbers have at least `digits` digits. */
interface Range {
  readonly first: number;
  readonly count: number;
  readonly digits: number;
}

/** Plain text, or the ranges of one pair of brackets. */
type HostListToken = string | readonly Range[];

function parseRange(text: string): Range {
  const [, first, last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(text) ?? [];
  const count = Number(last) - Number(first) + 1;
  if (!(count >= 1)) throw new InputError(`expected a rising range such as 08-15; got ${quoted(text)}.`);
  return { first: Number(first), count, digits: first.length };
}

function parsePattern(pattern: string): HostListToken[] {
  const parts = pattern.split(/[[\]]/, 2 * MOST_BRACKETS + 2);
  if (parts.length > 2 * MOST_BRACKETS + 1)
    throw new InputError(`a name may have at most ${MOST_BRACKETS} pairs of brackets.`);
  return parts.map((part, index) => (index % 2 === 0 ? part : part.split(',').map(parseRange)));
}

function countNames(part: HostListToken): number {
  return typeof part === 'string' ? 1 : part.reduce((sum, { count }) => sum + count, 0);
}

/** Of its longest text. */
function measureLongestText(part: HostListToken): number {
  if (typeof part === 'string') return part.length;
  return part.reduce((most, { first, count, digits }) => Math.max(most, digits, String(first + count - 1).length), 0);
}

function expandToken(part: HostListToken): string[] {
  if (typeof part === 'string') return [part];
  return part.flatMap(({ first, count, digits }) =>
    Array.from({ length: count }, (_, step) => String(first + step).padStart(digits, '0')),
  );
}

/** The names of a list, before their brackets are expanded. */
function* splitPatterns(list: string): Generator<string> {
  let [start, isInside] = [0, false];
  for (const { 0: mark, index } of list.matchAll(/[[\],\s]|$/g)) {
    if (mark === ',' && isInside) continue;
    if (mark === (isInside ? ']' : '[')) isInside = !isInside;
    else if (isInside || index === start || (mark !== ',' && mark !== ''))
      throw new InputError(
        `expected names such as gpu[08-10,15]; got ${quoted(list)}, which is malformed or truncated.`,
      );
    else {
      yield list.slice(start, index);
      start = index + 1;
    }
  }
}

/** Expands such as `gpu[08-10,15],login1`. Several brackets in one name multiply, so the size is worked out first. */
export function expandHostList(list: string): string[] {
  if (list.length > MAX_LIST_BYTES) throw new InputError(`a list may be at most ${formatBytes(MAX_LIST_BYTES)} long.`);
  const names: string[] = [];
  let characters = 0;
  for (const pattern of splitPatterns(list.trim().replace(/,\s+/g, ','))) {
    const parts = parsePattern(pattern);
    const count = parts.reduce((product, part) => product * countNames(part), 1);
    characters += count * parts.reduce((sum, part) => sum + measureLongestText(part), 0);
    if (names.length + count > MAX_ENDPOINTS || characters > MOST_CHARACTERS) {
      throw new InputError(
        `a list may have at most ${formatCount(MAX_ENDPOINTS)} names, of ${formatBytes(MOST_CHARACTERS)} in all.`,
      );
    }
    // Joined, a name is one piece in memory, and not a chain of its parts.
    const expanded = parts
      .map(expandToken)
      .reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => [start, end].join(''))));
    for (const name of expanded) names.push(name);
  }
  return names;
}
