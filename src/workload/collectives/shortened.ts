import { COLLECTIVE_OPS, type Collective, type Method } from '../../protocol/collective/collective.js';
import { roundsOf } from '../../protocol/collective/schedule.js';

interface Call {
  readonly collective: Collective;
  readonly method: Method;
}

const LEAST_STEPS = 2;

/**
 * A call with `share` of the traffic, by the method of the whole one. A ring takes fewer steps rather than smaller ones,
 * which would leave its links idle.
 */
export function shortened({ collective, method }: Call, share: number): Call {
  if (share === 1) return { collective, method };
  const { op, ranks, count, counts } = collective;
  const { laps } = COLLECTIVE_OPS[op];
  const lapSteps = method.algorithm === 'ring' && laps !== undefined ? laps * (ranks - 1) : undefined;
  const steps = lapSteps && Math.max(LEAST_STEPS, Math.round(share * lapSteps * roundsOf(collective, method)));
  const sizeShare = lapSteps && steps ? (share * lapSteps) / steps : share;
  return {
    collective: {
      ...collective,
      count: Math.min(count, ranks * Math.ceil((sizeShare * count) / ranks)),
      counts: counts?.map((row) => row.map((entry) => Math.ceil(share * entry))),
    },
    method: { ...method, sampledSteps: steps },
  };
}
