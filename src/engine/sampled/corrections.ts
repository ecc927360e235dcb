import { scramble } from '../../core/random.js';
import { type Corrections, noCorrections } from '../flow/engine.js';
import type { FlowRun } from '../flow-engine.js';
import { type Bounds, unmeasuredBounds } from '../ranges.js';
import type { TransferClass } from './classes.js';
import type { Finding } from './measure.js';
import { bundleAt } from './phase.js';

/** A transfer takes after one of so many measured ones, whose flow-level times are nearest to its own. */
const NEIGHBOURS = 16;
/**
 * What two runs of packets differ by, beside the doubt in their extrapolation: shares of a transfer's time, and of its
 * time beyond that of flows. They are set so that the ranges hold nine in ten cases of `bench/grid`.
 */
const NOISE = { time: 0.02, excess: 0.2, unlikeExcess: 0.5 };

/** Spreads the findings over the whole run. A transfer that packets did not run takes after one that they did. */
export function correctionsFrom(
  { resolved, engine }: FlowRun,
  classes: readonly TransferClass[],
  findings: ReadonlyMap<number, Finding>,
): { corrections: Corrections; bounds: Bounds } {
  const { program, networks } = resolved;
  const corrections = noCorrections(program);
  corrections.delaysPs.fill(NaN);
  const bounds = unmeasuredBounds(resolved);
  const timeoutPs = Math.min(...networks[0].fabric.services.map(({ transport }) => transport.timeoutPs));
  const flowPs = (operation: number): number =>
    (engine.finishPs[operation] - engine.columns.startPs[operation]) /
    (bundleAt(program, operation) ? program.amount[operation] : 1);
  const measuredIn = (some: readonly TransferClass[]): number[] =>
    some
      .flatMap(({ operations }) => operations.filter((operation) => findings.has(operation)))
      .sort((left, right) => flowPs(left) - flowPs(right));
  for (const own of classes) {
    const alike = measuredIn([own]);
    const models = alike.length > 0 ? alike : measuredIn(classes.filter(({ family }) => family === own.family));
    const modelsPs = models.map(flowPs);
    for (const operation of models.length > 0 ? own.operations : []) {
      const timePs = flowPs(operation);
      const model = findings.has(operation) ? operation : models[placeNear(modelsPs, timePs, operation)];
      const { linkRatio, delayPs, excessPs, share } = findings.get(model) as Finding;
      // A timeout is as long for any transfer. Other delays follow its time.
      const factor = delayPs >= timeoutPs ? 1 : timePs / flowPs(model);
      corrections.linkRatios[operation] = linkRatio;
      corrections.delaysPs[operation] = factor * delayPs;
      const usualPs = timePs + factor * excessPs.usual;
      const noisePs =
        (model === operation ? 1 - share : 1) *
        (NOISE.time * usualPs + (alike.length > 0 ? NOISE.excess : NOISE.unlikeExcess) * Math.abs(usualPs - timePs));
      bounds.low[operation] = 1 - (factor * (excessPs.usual - excessPs.low) + noisePs) / usualPs;
      bounds.high[operation] = 1 + (factor * (excessPs.high - excessPs.usual) + noisePs) / usualPs;
    }
  }
  return { corrections, bounds };
}

/** A place in the sorted times, drawn by `key` from those nearest to `timePs`. */
function placeNear(timesPs: readonly number[], timePs: number, key: number): number {
  let [low, high] = [0, timesPs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timesPs[middle] < timePs) low = middle + 1;
    else high = middle;
  }
  const count = Math.min(NEIGHBOURS, timesPs.length);
  return Math.max(0, Math.min(timesPs.length - count, low - (count >> 1))) + ((scramble(key) >>> 0) % count);
}
