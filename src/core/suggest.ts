import { distance } from 'fastest-levenshtein';

/** A sentence that offers the nearest candidate, or nothing when none is near. */
export function didYouMean(given: string, candidates: readonly string[]): string {
  const typed = given.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const isPart = Math.min(typed.length, known.length) >= 4 && (known.includes(typed) || typed.includes(known));
    const edits = Math.min(distance(typed, known), isPart ? 2 : Infinity);
    if (edits < bestDistance && edits < Math.max(typed.length, known.length)) {
      best = candidate;
      bestDistance = edits;
    }
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`;
}

/** The one of `known` that `word` is, in any letter case. */
export function findSpelling<Known extends string>(word: string, known: readonly Known[]): Known | undefined {
  if (known.includes(word as Known)) return word as Known;
  const lower = word.toLowerCase();
  return known.find((other) => other.toLowerCase() === lower);
}

/** The same; or `word` itself, if it is none of them. */
export function speltAs(word: string, known: readonly string[]): string {
  return findSpelling(word, known) ?? word;
}

export function expectedOneOf(given: string, candidates: readonly string[]): string {
  return `expected one of ${candidates.join(', ')}; got "${given}".${didYouMean(given, candidates)}`;
}
