import { formatPercent } from '../../core/format.js';
import { COMPUTE_CONSTANT_NAMES } from '../../fabric/hosts/compute.js';
import { resolveCompute } from '../../jobs/compute.js';
import type { CostResult } from '../../result/cost.js';
import type { ScenarioDocument } from '../../scenario/document.js';
import { type Contender, lastingDoubtsBetween } from '../winner.js';
import { costOfStep, type PlannedCandidate } from './ranking.js';

/** One change to the assumed values, and the finalists' order by value under it. */
export interface Sensitivity {
  change: string;
  /** Candidates' numbers, best value first; and for each, its cost of a step over the first one's. */
  order: number[];
  relativeCosts: number[];
  /** Whether the best value stays best, and whether all the finalists keep their order, but for ties. */
  keepsBest: boolean;
  keepsOrder: boolean;
  /** Whether the best value is ahead of all the others by more than their ranges. */
  keepsLead: boolean;
}

const PRICE_CHANGE = 0.3;
const COMPUTE_CHANGE = 0.2;

/** `costs` has, for the finalists and any rivals, price times step under the change. The finalists come first, best first. */
export function judgeChange(change: string, costs: ReadonlyMap<number, Contender>, finalists: number): Sensitivity {
  const before = [...costs.values()];
  const after = [...costs].sort(([, left], [, right]) => left.mean - right.mean).slice(0, finalists);
  const beats = (own: Contender, rival: Contender): boolean =>
    own.mean < rival.mean && lastingDoubtsBetween(own, rival).length === 0;
  const isNotBeaten = (cost: Contender, rivals: readonly Contender[]): boolean =>
    !rivals.some((rival) => beats(rival, cost));
  return {
    change,
    order: after.map(([number]) => number),
    relativeCosts: after.map(([, cost]) => cost.mean / after[0][1].mean),
    keepsBest: isNotBeaten(before[0], before),
    keepsOrder: before.slice(0, finalists).every((cost, place) => isNotBeaten(cost, before.slice(place, finalists))),
    keepsLead: before.slice(1).every((rival) => beats(before[0], rival)),
  };
}

/** Each entry of the price list that is an estimate, dearer and cheaper. Every candidate is priced again. */
export function priceSensitivities(
  ranked: readonly PlannedCandidate[],
  finalists: number,
  costOf: (candidate: PlannedCandidate) => CostResult,
): Sensitivity[] {
  const entries = new Set(
    ranked.flatMap((candidate) =>
      costOf(candidate).items.flatMap(({ price, isEstimate }) => (isEstimate ? price : [])),
    ),
  );
  return [...entries].flatMap((entry) =>
    [1, -1].map((sign) => {
      const costs = ranked.map((candidate): [number, Contender] => {
        const dollars = costOf(candidate).items.reduce(
          (sum, item) => sum + (item.price === entry ? item.dollars : 0),
          0,
        );
        const totalDollars = candidate.totalDollars + sign * PRICE_CHANGE * dollars;
        return [candidate.number, costOfStep({ jobs: candidate.jobs, totalDollars })];
      });
      return judgeChange(
        `prices.${entry} ${formatPercent(PRICE_CHANGE)} ${sign > 0 ? 'dearer' : 'cheaper'}`,
        new Map(costs),
        finalists,
      );
    }),
  );
}

export const QUICKER_KERNELS = `kernels ${formatPercent(COMPUTE_CHANGE)} quicker`;

export function withQuickerKernels(document: ScenarioDocument): ScenarioDocument {
  const { accelerator } = document.check().cluster;
  const { name, profile } = resolveCompute(typeof accelerator === 'object' ? accelerator : undefined);
  const compute = { ...profile };
  for (const constant of COMPUTE_CONSTANT_NAMES)
    compute[constant] =
      constant === 'kernelUs'
        ? profile[constant] / (1 + COMPUTE_CHANGE)
        : Math.min(1, profile[constant] * (1 + COMPUTE_CHANGE));
  return document.with(['cluster', 'accelerator'], { preset: name, ...(accelerator as object), compute }, 'the plan');
}
