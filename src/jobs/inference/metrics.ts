import type { Result } from '../../result/result.js';

function defineMetric(
  words: string,
  series: 'latencyMs' | 'ttftMs' | 'tpotMs',
  figure: 'mean' | 'p99',
): { words: string; of: (result: Result) => number | undefined } {
  return {
    words,
    of: ({ inference }) => {
      const timeMs = inference?.[series]?.[figure];
      return timeMs && 1000 * timeMs;
    },
  };
}

/** What can decide a comparison, in microseconds, of the first inference job. Its finish is set by its arrivals. */
export const INFERENCE_METRICS = {
  'mean-latency': defineMetric('mean request latency', 'latencyMs', 'mean'),
  'p99-ttft': defineMetric('p99 time to first token', 'ttftMs', 'p99'),
  'p99-tpot': defineMetric('p99 time per output token', 'tpotMs', 'p99'),
};
