import type { FailingComponent } from '../../result/reliability.js';

/** A time for which the network takes `stretch` times as long as when it is healthy. */
export interface Slowdown {
  readonly stretch: number;
  /** Routes have converged, so that only the lost capacity is felt. */
  readonly isRerouted: boolean;
}

/** What one simulated fault did to the traffic. */
export interface Trial {
  /** Some traffic never moved again. */
  readonly isCutOff: boolean;
  readonly stallS: number;
  readonly longestStallS: number;
  readonly phases: readonly (Slowdown & { readonly durationS: number })[];
  /** After the phases, until the repair. A flap has none. */
  readonly lasting?: Slowdown;
}

export interface PartReaction {
  readonly carryingShare: number;
  readonly failure: readonly Trial[];
  /** Switches do not flap. */
  readonly flap: readonly Trial[];
}

export interface NetworkReactions {
  readonly summary: string;
  readonly parts: Partial<Record<FailingComponent, PartReaction>>;
}

/** How a cluster's fabrics meet faults. Plain data. A network that the job does not use is left out. */
export interface Reactions {
  readonly scaleOut?: NetworkReactions;
  readonly scaleUp?: NetworkReactions;
}
