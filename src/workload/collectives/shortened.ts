import { COLLECTIVE_OPS, type Method } from '../../protocol/collective/collective.js';
import { type Locality, methodFor } from '../../protocol/collective/method.js';
import { roundsOf } from '../../protocol/collective/schedule.js';
import type { CollectiveRequest } from './bundle.js';

const LEAST_STEPS = 2;

/**
 * A call with `scale` of the traffic, by the algorithm, protocol and channels of the whole one. A ring takes fewer steps
 * rather than smaller ones, which would leave its links idle.
 */
export function sampleOf(
  full: CollectiveRequest,
  whole: Method,
  locality: Locality,
  scale: number,
): { request: CollectiveRequest; method: Method } {
  const { op, ranks, count, counts } = full.collective;
  const { laps } = COLLECTIVE_OPS[op];
  const lapSteps = whole.algorithm === 'ring' && laps !== undefined ? laps * (ranks - 1) : undefined;
  const sampledSteps =
    lapSteps && Math.max(LEAST_STEPS, Math.ceil(scale * lapSteps * roundsOf(full.collective, whole)));
  const share = lapSteps && sampledSteps ? (scale * lapSteps) / sampledSteps : scale;
  const collective = {
    ...full.collective,
    count: Math.min(count, ranks * Math.ceil((share * count) / ranks)),
    counts: counts?.map((row) => row.map((entry) => Math.ceil(scale * entry))),
  };
  const { chunkBytes } = methodFor(collective, locality, { ...full.wishes, channels: whole.channels }, whole);
  return { request: { ...full, collective, check: false }, method: { ...whole, chunkBytes, sampledSteps } };
}
