import { shortened } from '../core/format.js';

/** A user's text, short enough for a message. */
export function quoted(text: string): string {
  return `"${shortened(text)}"`;
}

/** Counts by name. A Map, as the names are the file's. */
export function countByName(names: Iterable<string>): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}

export const lowerCase = (word: string): string => word.toLowerCase();
