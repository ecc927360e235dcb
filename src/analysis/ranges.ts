import type { Range, Result } from '../result/result.js';
import { measureSpread, type Spread } from './statistics.js';

export type Estimator = 'flow' | 'sampled';

/** By their figures' paths in a result, such as `training.stepS`. */
export type FigureRanges = Readonly<Record<string, Range | undefined>>;

/** A figure over one or more seeds, with all that is known of its error. */
export interface Measured extends Spread {
  /** In the order of the seeds. Left out unless there are several, and each gave it. */
  bySeed?: number[];
  /** The roughest engine behind it. Left out if it comes from packets, or is the same on any engine. */
  estimatedBy?: Estimator;
  /** Where packets would likely put the mean. Left out of an estimate for which none can be derived. */
  range?: Range;
}

/** One run's figure. */
export interface Reading {
  readonly value: number;
  readonly engine: string | undefined;
  readonly range: Range | undefined;
}

/** Figures that no engine's error reaches. */
const EXACT = /^cost\.|^idealUs$|\.compute(S|Us)$|\.memory\./;

export function findEstimator(engines: readonly (string | undefined)[], path = ''): Estimator | undefined {
  return EXACT.test(path) ? undefined : (['flow', 'sampled'] as const).find((name) => engines.includes(name));
}

export function scaledRange(range: Range | undefined, factor: number): Range | undefined {
  return range && { low: range.low * factor, high: range.high * factor };
}

/** Of a rate that is some amount over `time`. */
export function rateRange(rate: number | undefined, time: number | undefined, range?: Range): Range | undefined {
  if (rate === undefined || time === undefined || !range?.low) return undefined;
  return { low: (rate * time) / range.high, high: (rate * time) / range.low };
}

/** Of the part of `time` that bears all its error. */
function partRange(part: number | undefined, time: number | undefined, range?: Range): Range | undefined {
  if (part === undefined || time === undefined || range === undefined) return undefined;
  return { low: Math.max(0, part + range.low - time), high: part + range.high - time };
}

/** A request waits for its first token, and then for each of the others. */
function latencyRange({ inference, fidelity: { ttftRangeMs, tpotRangeMs } }: Result): Range | undefined {
  if (!inference?.latencyMs || !inference.ttftMs || !ttftRangeMs) return undefined;
  const { latencyMs, ttftMs, tpotMs } = inference;
  if (!tpotMs?.mean) return partRange(latencyMs.mean, ttftMs.mean, ttftRangeMs);
  const restMs = scaledRange(tpotRangeMs, (latencyMs.mean - ttftMs.mean) / tpotMs.mean);
  return restMs && { low: ttftRangeMs.low + restMs.low, high: ttftRangeMs.high + restMs.high };
}

/** The ranges that a result states, and those of the figures that follow from them. */
export function deriveRanges(result: Result): FigureRanges {
  const { fidelity, finishUs, training, collective, inference, trace, jobs } = result;
  const { finishRangeUs, stepRangeS, collectiveRangeUs } = fidelity;
  // With several jobs, the finish may be another job's.
  const ownFinish = jobs ? undefined : finishRangeUs;
  const ranges: Record<string, Range | undefined> = {
    finishUs: finishRangeUs,
    'flows.fctUs.mean': fidelity.meanFctRangeUs,
    'flows.fctUs.p99': fidelity.p99FctRangeUs,
    'training.stepS': stepRangeS,
    'training.exposedCommS': partRange(training?.exposedCommS, training?.stepS, stepRangeS),
    'collective.timeUs': collectiveRangeUs,
    'inference.ttftMs.mean': fidelity.ttftRangeMs,
    'inference.tpotMs.mean': fidelity.tpotRangeMs,
    'inference.latencyMs.mean': latencyRange(result),
  };
  for (const key of ['samplesPerS', 'tokensPerS', 'tflopsPerGpu', 'utilisation'] as const)
    ranges[`training.${key}`] = rateRange(training?.[key], training?.stepS, stepRangeS);
  for (const key of ['algbwGBps', 'busbwGBps'] as const)
    ranges[`collective.${key}`] = rateRange(collective?.[key], collective?.timeUs, collectiveRangeUs);
  for (const key of ['requestsPerS', 'tokensPerS', 'tokensPerSPerAccelerator', 'promptTokensPerS'] as const)
    ranges[`inference.${key}`] = rateRange(inference?.[key], finishUs, ownFinish);
  for (const key of ['timeUs', 'exposedCommUs'] as const)
    ranges[`trace.${key}`] = partRange(trace?.[key], finishUs, ownFinish);
  return ranges;
}

/** An engine errs alike on every seed, so more seeds do not narrow a range: its ends are averaged. */
export function summariseReadings(path: string, readings: readonly Reading[], seeds = readings.length): Measured {
  const values = readings.map(({ value }) => value);
  const measured = { ...measureSpread(values), ...(seeds > 1 && values.length === seeds && { bySeed: values }) };
  const estimatedBy = findEstimator(
    readings.map(({ engine }) => engine),
    path,
  );
  if (estimatedBy === undefined) return measured;
  if (readings.some(({ engine, range }) => engine !== 'packet' && !range)) return { ...measured, estimatedBy };
  const meanOf = (end: keyof Range): number =>
    readings.reduce((sum, { value, range }) => sum + (range?.[end] ?? value), 0) / readings.length;
  return { ...measured, estimatedBy, range: { low: meanOf('low'), high: meanOf('high') } };
}
