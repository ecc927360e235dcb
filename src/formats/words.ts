const MOST_QUOTED = 60;

export function shortened(text: string): string {
  return text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}...` : text;
}

/** A user's text, short enough for a message. */
export function quoted(text: string): string {
  return `"${shortened(text)}"`;
}

/** The one of `known` that `word` is, in any letter case. */
export function spellingOf<Known extends string>(word: string, known: readonly Known[]): Known | undefined {
  if (known.includes(word as Known)) return word as Known;
  const lower = word.toLowerCase();
  return known.find((other) => other.toLowerCase() === lower);
}

/** Counts by name. A Map, as the names are the file's. */
export function countsOf(names: Iterable<string>): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}
