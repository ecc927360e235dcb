import type { PacketJob } from '../packet/job.js';
import type { Series } from '../packet/series.js';
import type { InferenceResult } from '../result/inference.js';
import { LinkCounters } from '../result/links.js';
import type { Measurement } from '../result/measurement.js';
import type { RunStatus } from '../result/result.js';
import type { Resolved } from './resolve/resolve.js';

/** How a run ended, and what the engine saw. */
export interface Outcome {
  readonly status: RunStatus;
  /** The last finish if the run is complete; otherwise where it stopped. */
  readonly endPs: number;
  readonly patiencePs: number;
  readonly measurement: Measurement;
  readonly isByFlows: boolean;
  readonly inferences?: InferenceResult[];
  readonly series: Series | undefined;
  readonly values: Float32Array | undefined;
}

export interface EngineRun {
  /** As it was run in the end. */
  readonly resolved: Resolved;
  readonly outcome: Outcome;
  readonly watched: PacketJob['watched'];
}

export function linkCounters({ networks }: Resolved, outcome: Outcome): LinkCounters {
  return new LinkCounters(
    networks.map(({ topology }) => topology),
    outcome.measurement,
    outcome.endPs,
  );
}
