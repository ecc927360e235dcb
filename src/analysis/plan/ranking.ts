import { formatDollars, formatPercent, formatTimeS } from '../../core/format.js';
import type { EngineName } from '../../engine/choice.js';
import type { TrainingResult } from '../../jobs/training/result.js';
import type { CostResult } from '../../result/cost.js';
import type { Range } from '../../result/result.js';
import type { Scenario } from '../../scenario/schema.js';
import { findEstimator, scaledRange } from '../ranges.js';
import { type Contender, LEAST_LEAD, lastingDoubtsBetween } from '../winner.js';
import type { Design } from './networks.js';

/** One job on one candidate. */
export interface PlannedJob {
  name: string;
  training: TrainingResult;
  stepS: number;
  /** Left out by earlier releases. */
  engine?: EngineName;
  /** Of an estimate. */
  stepRangeS?: Range;
  /** Set if the plan asks for reliability. */
  goodput?: number;
  /** `run` gives these figures again. */
  scenario: Scenario;
}

export interface PlannedCandidate extends Design, Omit<CostResult, 'items'> {
  /** From 1, cheapest first. */
  number: number;
  jobs: PlannedJob[];
  /** What is ranked: each job's step over its goodput, as a geometric mean. */
  stepS: number;
  /** Its whole price times that, over the best value's. Below 1 only where flows flatter one that was just screened. */
  relativeCost: number;
  /** Set if no candidate is as quick for less. */
  why?: string;
}

export function rankedStepS(jobs: readonly Pick<PlannedJob, 'stepS' | 'goodput'>[]): number {
  return Math.exp(jobs.reduce((sum, { stepS, goodput = 1 }) => sum + Math.log(stepS / goodput), 0) / jobs.length);
}

/** The ranked step, with the range that follows from its jobs'. */
function combineJobSteps(jobs: readonly PlannedJob[]): Contender {
  const hasRange = jobs.every(({ engine, stepRangeS }) => engine === 'packet' || stepRangeS);
  const endOf = (end: keyof Range): number =>
    rankedStepS(jobs.map(({ stepS, stepRangeS, goodput }) => ({ goodput, stepS: stepRangeS?.[end] ?? stepS })));
  return {
    mean: rankedStepS(jobs),
    estimatedBy: findEstimator(jobs.map(({ engine }) => engine)),
    range: hasRange ? { low: endOf('low'), high: endOf('high') } : undefined,
  };
}

/** The whole price times the ranked step. */
export function costOfStep({ jobs, totalDollars }: Pick<PlannedCandidate, 'jobs' | 'totalDollars'>): Contender {
  const { mean, estimatedBy, range } = combineJobSteps(jobs);
  return { mean: totalDollars * mean, estimatedBy, range: scaledRange(range, totalDollars) };
}

function changesText(from: PlannedCandidate, to: PlannedCandidate): string {
  const keys = (['fabric', 'tiers', 'oversubscription', 'scaleUp'] as const).filter((key) => from[key] !== to[key]);
  return keys.map((key) => `${to[key]} in place of ${from[key]}`).join(', ');
}

/** The part of a step that shrinks most. */
function gainText(from: PlannedCandidate, to: PlannedCandidate): string {
  const partsOf = ({ training, stepS, goodput = 1 }: PlannedJob): Record<string, number> => ({
    ...Object.fromEntries(
      Object.entries(training.exposedCommByKindS ?? {}).map(([kind, timeS]) => [`exposed ${kind} traffic`, timeS]),
    ),

    computation: training.computeS ?? 0,
    'pipeline bubble': training.bubbleS ?? 0,
    'loss to failures': stepS / goodput - stepS,
  });
  const gains = from.jobs.flatMap((job, index) => {
    const after = partsOf(to.jobs[index]);
    return Object.entries(partsOf(job)).map(([part, beforeS]) => ({ job, part, beforeS, afterS: after[part] ?? 0 }));
  });
  const shareOf = ({ job, beforeS, afterS }: (typeof gains)[number]): number => (beforeS - afterS) / job.stepS;
  const { job, part, beforeS, afterS } = gains.reduce((most, gain) => (shareOf(gain) > shareOf(most) ? gain : most));
  return `${job.name}'s ${part} falls from ${formatTimeS(beforeS)} to ${formatTimeS(afterS)} a step`;
}

/** Gives each candidate that is worth its price the reason. They are in order of price. */
export function explainTradeOffs(candidates: readonly PlannedCandidate[]): void {
  let last: PlannedCandidate | undefined;
  for (const candidate of candidates) {
    if (last !== undefined && candidate.stepS > (1 - LEAST_LEAD) * last.stepS) continue;
    const lostShare = Math.max(
      ...candidate.jobs.map(({ training, stepS }) => (training.scaleOutExposedS ?? 0) / stepS),
    );
    const extraDollars = candidate.totalDollars - (last?.totalDollars ?? 0);
    const isUnsure =
      last && lastingDoubtsBetween(combineJobSteps(last.jobs), combineJobSteps(candidate.jobs)).length > 0;
    candidate.why = last
      ? `${formatPercent(1 - candidate.stepS / last.stepS)} quicker than ${last.number}, for ${formatDollars(extraDollars)} more (${formatPercent(extraDollars / last.totalDollars)} of the whole price): with ${changesText(last, candidate) || 'other settings'}, ${gainText(last, candidate)}.${isUnsure ? ' The estimates are too rough to be sure of this gain.' : ''}`
      : `The cheapest. ${lostShare < LEAST_LEAD ? 'Its scale-out network adds nothing to a step' : `Up to ${formatPercent(lostShare)} of a step waits for its scale-out network`}.`;
    last = candidate;
  }
}
