import { meanOf } from '../../core/sums.js';
import { PS_PER_MS, PS_PER_US } from '../../core/units.js';
import { flowResults } from '../../result/flow-results.js';
import type { Range, Ranges } from '../../result/result.js';
import type { Pass } from './passes.js';
import { type ServingReplay, timeToFirstTokenPs, tokenGapsPs } from './replay.js';
import { type Served, serve } from './serving/serve.js';

function servedWith({ planned, delays }: ServingReplay, factor: number): Served {
  const scaled = (timesPs: readonly number[] = []): number[] => timesPs.map((timePs) => Math.round(factor * timePs));
  const own = { ...delays, fetchPs: scaled(delays.fetchPs), transferPs: scaled(delays.transferPs) };
  return serve(planned.deployment, own, { untilPs: planned.untilPs });
}

/** Serves the requests again, with the KV cache moves as much quicker and slower as the mean flow may be. */
export function servingRanges({ fidelity, outcome, resolved }: Pass, replays: readonly ServingReplay[]): Ranges {
  const { meanFctRangeUs, finishRangeUs } = fidelity;
  if (finishRangeUs === undefined) return {};
  const meanUs = flowResults(outcome.measurement.tally, 0).fctUs?.mean;
  const factors = meanUs && meanFctRangeUs ? [meanFctRangeUs.low / meanUs, meanFctRangeUs.high / meanUs] : [];
  const servings = replays.map((replay) => [replay.served, ...factors.map((factor) => servedWith(replay, factor))]);
  // Batches form differently each time, so a slower network is not slower for every figure.
  const rangeOver = (job: number, measure: (served: Served) => number): Range => {
    const values = servings[job].map(measure).filter(Number.isFinite);
    return { low: Math.min(...values), high: Math.max(...values) };
  };
  const endsUs = replays.map(({ planned }, job) =>
    rangeOver(
      job,
      ({ passages }) => (planned.startPs + passages.reduce((last, { endPs }) => Math.max(last, endPs), 0)) / PS_PER_US,
    ),
  );
  if (resolved.program.jobNames.length > replays.length) endsUs.push(finishRangeUs);
  const gapsPs = ({ passages }: Served): number[] => tokenGapsPs(passages, replays[0].planned, [...passages.keys()]);
  return {
    finishRangeUs: {
      low: Math.max(...endsUs.map(({ low }) => low)),
      high: Math.max(...endsUs.map(({ high }) => high)),
    },
    ttftRangeMs: rangeOver(0, ({ passages }) => meanOf(passages, timeToFirstTokenPs) / PS_PER_MS),
    ...(gapsPs(servings[0][0]).length > 0 && {
      tpotRangeMs: rangeOver(0, (served) => meanOf(gapsPs(served), (gapPs) => gapPs) / PS_PER_MS),
    }),
  };
}
