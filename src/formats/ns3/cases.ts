import * as z from 'zod';
import type { NamedText } from '../input.js';
import { boundedList, caseless, parseJson, parseJsonAs, wholeFrom, word } from '../json.js';
import { MOST_SEEDS, type PeerFigures, peerFigureFields } from '../peer-figures.js';
import { type Ns3Parameters, ns3Parameters } from './parameters.js';

/** The bands of `bySize`, each with the size at which the next begins. */
export const SIZE_BANDS = { under10kB: 1e4, '10kBTo100kB': 1e5, '100kBTo1MB': 1e6, from1MB: Infinity };

/** A run of the HPCC authors' ns-3, and what it gave. */
export interface Ns3Case extends PeerFigures {
  readonly id: string;
  readonly files: { readonly topology: string; readonly flows: string };
  readonly workload?: { readonly pattern?: string | null } | null;
  readonly parameters: Ns3Parameters;
  readonly bySize?: Partial<Record<string, PeerFigures | null>> | null;
  readonly runs: readonly { readonly variation: number }[];
}

/** Only ns-3's cases name their `files`. */
export function holdsNs3Cases(source: NamedText): boolean {
  const withFiles = caseless(z.object({ files: z.object({}) }));
  return caseless(z.object({ cases: z.tuple([withFiles], z.unknown()) })).safeParse(parseJson(source)).success;
}

export function parseNs3Cases(
  source: NamedText,
  quantities: readonly string[],
  bandQuantities: readonly string[],
): Ns3Case[] {
  const band = caseless(z.object(peerFigureFields(bandQuantities))).nullish();
  const ns3Case = z.object({
    id: word,
    files: caseless(z.object({ topology: word, flows: word })),
    workload: caseless(z.object({ pattern: z.string().nullish() })).nullish(),
    parameters: ns3Parameters,
    ...peerFigureFields(quantities),
    bySize: caseless(z.strictObject(Object.fromEntries(Object.keys(SIZE_BANDS).map((key) => [key, band])))).nullish(),
    runs: boundedList(caseless(z.object({ variation: wholeFrom(0) })), 1, MOST_SEEDS),
  });
  return parseJsonAs(source, caseless(z.object({ cases: boundedList(caseless(ns3Case), 1) }))).cases;
}
