import type { Assumption } from '../../fabric/compose.js';
import type { StepTimes } from '../../jobs/training/result.js';
import {
  RELIABILITY_DEFAULTS,
  type ReliabilityChoice,
  type ReliabilityKey,
} from '../../scenario/reliability-schema.js';

export type ReliabilitySettings = Record<ReliabilityKey, number> & Pick<ReliabilityChoice, 'checkpointIntervalS'>;

/** What the estimate needs of a training job's result. */
type TrainingTimes = Pick<StepTimes, 'stepS' | 'exposedCommS' | 'scaleOutExposedS'>;

const KEYS = Object.keys(RELIABILITY_DEFAULTS) as ReliabilityKey[];

/** The scenario's values; or else those that a training job shows; or else the defaults, which are assumptions. */
export function resolveReliabilitySettings(
  given: ReliabilityChoice,
  training?: TrainingTimes,
): { settings: ReliabilitySettings; assumptions: Assumption[] } {
  const shown: ReliabilityChoice = training
    ? {
        scaleOutShare: Math.min(1, training.scaleOutExposedS / training.stepS),
        scaleUpShare: Math.max(0, training.exposedCommS - training.scaleOutExposedS) / training.stepS,
      }
    : {};
  const values = KEYS.map((key) => [key, given[key] ?? shown[key] ?? RELIABILITY_DEFAULTS[key].value]);
  return {
    settings: { ...Object.fromEntries(values), checkpointIntervalS: given.checkpointIntervalS },
    assumptions: KEYS.filter((key) => (given[key] ?? shown[key]) === undefined).map((key) => {
      const { value, reason } = RELIABILITY_DEFAULTS[key];
      return { key: `reliability.${key}`, value, reason };
    }),
  };
}
