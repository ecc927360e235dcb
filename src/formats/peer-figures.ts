import * as z from 'zod';
import { findSpelling } from '../core/suggest.js';
import { amount, respelt } from './json.js';

export const MOST_SEEDS = 1000;

type Figures = Record<string, number | null>;

/** What another simulator gave, over several seeds. */
export interface PeerFigures {
  readonly mean: Figures;
  readonly spreadPercent: Figures | null;
}

/** The keys of `PeerFigures`. There must be one of `quantities`, or a case would agree with anything. */
export function peerFigureFields(quantities: readonly string[]): {
  mean: z.ZodType<Figures>;
  spreadPercent: z.ZodType<Figures | null>;
} {
  const figures = respelt((key) => findSpelling(key, quantities) ?? key, z.record(z.string(), amount.nullable()));
  return {
    mean: figures.refine(
      (mean) => quantities.some((quantity) => typeof mean[quantity] === 'number'),
      `expected at least one of ${quantities.join(', ')}`,
    ),
    spreadPercent: figures.nullable(),
  };
}
