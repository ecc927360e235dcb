import { INFERENCE_METRICS } from '../../jobs/inference/metrics.js';
import type { Result } from '../../result/result.js';
import { deriveRanges, type Measured, scaledRange, summariseReadings } from '../ranges.js';

/** What can decide a comparison, in microseconds. */
export const METRICS = {
  finish: { words: 'finish time', path: 'finishUs', of: (result: Result) => result.finishUs },
  'mean-fct': { words: 'mean flow time', path: 'flows.fctUs.mean', of: (result: Result) => result.flows.fctUs?.mean },
  'p99-fct': { words: 'p99 flow time', path: 'flows.fctUs.p99', of: (result: Result) => result.flows.fctUs?.p99 },
  'mean-latency': { ...INFERENCE_METRICS['mean-latency'], path: 'inference.latencyMs.mean' },
  'p99-ttft': { ...INFERENCE_METRICS['p99-ttft'], path: 'inference.ttftMs.p99' },
  'p99-tpot': { ...INFERENCE_METRICS['p99-tpot'], path: 'inference.tpotMs.p99' },
};

export type Metric = keyof typeof METRICS;

/** Undefined unless every run has the figure. */
export function measureRuns(runs: readonly Result[], metric: Metric): Measured | undefined {
  const { path, of } = METRICS[metric];
  const readings = runs.flatMap((run) => {
    const [value, range] = [of(run), scaledRange(deriveRanges(run)[path], metric in INFERENCE_METRICS ? 1000 : 1)];
    return value === undefined ? [] : { value, engine: run.fidelity.engine, range };
  });
  return readings.length === runs.length ? summariseReadings(path, readings) : undefined;
}
