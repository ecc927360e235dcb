import * as z from 'zod';
import { spellingOf } from '../../core/suggest.js';
import type { NamedText } from '../input.js';
import { amount, caseless, listOf, name, parseJsonAs, respelt, whole, wholeFrom, word } from '../json.js';

const MOST_SEEDS = 1000;

type Figures = Record<string, number | null>;

/** A command line of htsim's, and what it gave. */
export interface PeerCase {
  readonly id: string;
  readonly kind: string;
  readonly workload: { readonly flows: number; readonly dataPackets: number };
  readonly htsim: { readonly program: string; readonly args: readonly string[] };
  readonly mean: Figures;
  readonly spreadPercent: Figures | null;
  readonly runs: readonly { readonly seed: number }[];
}

/** Reads a `cases.json`. A case must have one of `quantities`, or it would agree with anything. */
export function parseCases(source: NamedText, quantities: readonly string[]): PeerCase[] {
  const figures = respelt((key) => spellingOf(key, quantities) ?? key, z.record(z.string(), amount.nullable()));
  const peerCase = z.object({
    id: word,
    kind: name,
    workload: caseless(z.object({ flows: whole, dataPackets: wholeFrom(0) })),
    htsim: caseless(z.object({ program: name, args: z.array(z.union([word, z.number().transform(String)])) })),
    mean: figures.refine(
      (mean) => quantities.some((quantity) => typeof mean[quantity] === 'number'),
      `expected at least one of ${quantities.join(', ')}`,
    ),
    spreadPercent: figures.nullable(),
    runs: listOf(caseless(z.object({ seed: wholeFrom(0) })), 1, MOST_SEEDS),
  });
  return parseJsonAs(source, caseless(z.object({ cases: listOf(caseless(peerCase), 1) }))).cases;
}
