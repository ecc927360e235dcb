import { PS_PER_MS, PS_PER_S } from '../../core/units.js';
import type { Trial } from './reactions.js';
import type { Round } from './rounds.js';

/** Left idle after routes converge, so that what follows is the lasting state. */
const SETTLING_PS = 50 * PS_PER_MS;

/** The times of a probe. The delays count from the fault. */
interface Plan {
  readonly faultPs: number;
  readonly flapPs: number;
  readonly localRepairPs: number;
  readonly reconvergencePs: number;
  readonly roundTripPs: number;
  /** When each round is due. The last of a failure's is at `settledRounds`, and the rest serve only the flap. */
  readonly duePs: readonly number[];
  readonly settledRounds: number;
}

/** A round at each change that the fabric makes, and two where the first of them holds a transition. */
export function planRounds(
  faultPs: number,
  roundTripPs: number,
  flapPs: number,
  routing: Pick<Plan, 'localRepairPs' | 'reconvergencePs'>,
): Plan {
  const { localRepairPs, reconvergencePs } = routing;
  const repairsPs = [localRepairPs, reconvergencePs].filter(Number.isFinite);
  const settledPs = Math.ceil(1.25 * Math.max(0, ...repairsPs)) + SETTLING_PS;
  const delaysPs = [...repairsPs, settledPs, settledPs, flapPs].sort((left, right) => left - right);
  const duePs = [0, 0, ...delaysPs.map((delayPs) => faultPs + delayPs)];
  const settledRounds = duePs.lastIndexOf(faultPs + settledPs) + 1;
  return { faultPs, flapPs, localRepairPs, reconvergencePs, roundTripPs, duePs, settledRounds };
}

/** A pipelined collective does not wait for the last ACK of each step, as a round does, so that wait is left out. */
function roundStretch(roundPs: number, healthyPs: number, roundTripPs: number): number {
  return 1 + Math.max(0, roundPs - healthyPs) / Math.max(healthyPs - roundTripPs, healthyPs / 2);
}

/** What a round takes beyond its healthy twin is a stall, and its pace holds for the idle time that follows it. */
export function readTrial(
  plan: Plan,
  healthy: readonly Round[],
  rounds: readonly Round[] | undefined,
  downPs: number,
): Trial {
  if (rounds === undefined) return { isCutOff: true, stallS: 0, longestStallS: 0, phases: [] };
  const { faultPs, localRepairPs, reconvergencePs, roundTripPs } = plan;
  // Routes take as long to return to a link as they took to leave it.
  const overPs =
    faultPs + downPs + Math.max(0, ...[localRepairPs, reconvergencePs].filter((delayPs) => delayPs < downPs));
  const readings = rounds.map(({ startPs, endPs }, round) => {
    const healthyPs = healthy[round].endPs - healthy[round].startPs;
    const excessPs = endPs - startPs - healthyPs;
    return {
      stallS: Math.max(0, excessPs) / PS_PER_S,
      stretch: roundStretch(endPs - startPs, healthyPs, roundTripPs),
      isRerouted: reconvergencePs < downPs && startPs >= faultPs + reconvergencePs,
      durationS: (Math.min(overPs, rounds[round + 1]?.startPs ?? Infinity) - endPs) / PS_PER_S,
    };
  });
  const { stretch, isRerouted } = readings[readings.length - 1];
  return {
    isCutOff: false,
    stallS: readings.reduce((sum, { stallS }) => sum + stallS, 0),
    longestStallS: Math.max(...readings.map(({ stallS }) => stallS)),
    phases: readings
      .filter(({ durationS }) => durationS > 0 && durationS < Infinity)
      .map(({ stallS: _stallS, ...phase }) => phase),
    ...(downPs === Infinity && { lasting: { stretch, isRerouted } }),
  };
}
