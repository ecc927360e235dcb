import * as z from 'zod';
import type { NamedText } from '../input.js';
import { boundedList, caseless, name, parseJsonAs, whole, wholeFrom, word } from '../json.js';
import { MOST_SEEDS, type PeerFigures, peerFigureFields } from '../peer-figures.js';

/** A command line of htsim's, and what it gave. */
export interface HtsimCase extends PeerFigures {
  readonly id: string;
  readonly kind: string;
  readonly workload: { readonly flows: number; readonly dataPackets: number };
  readonly htsim: { readonly program: string; readonly args: readonly string[] };
  readonly runs: readonly { readonly seed: number }[];
}

export function parseHtsimCases(source: NamedText, quantities: readonly string[]): HtsimCase[] {
  const htsimCase = z.object({
    id: word,
    kind: name,
    workload: caseless(z.object({ flows: whole, dataPackets: wholeFrom(0) })),
    htsim: caseless(z.object({ program: name, args: z.array(z.union([word, z.number().transform(String)])) })),
    ...peerFigureFields(quantities),
    runs: boundedList(caseless(z.object({ seed: wholeFrom(0) })), 1, MOST_SEEDS),
  });
  return parseJsonAs(source, caseless(z.object({ cases: boundedList(caseless(htsimCase), 1) }))).cases;
}
