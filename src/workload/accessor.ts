import { nextState, randomFraction, scramble } from '../core/random.js';
import type { AccessPattern } from '../protocol/memory/access-window.js';

/** One accelerator's accesses, and the memory that it serves to others. Plain data. */
export interface Accessor extends AccessPattern {
  readonly accessBytes: number;
  /** So many accesses in a row go to one place. */
  readonly runLength: number;
  /** The share of runs that its own memory serves. */
  readonly locality: number;
  readonly memoryPs: number;
  readonly memoryGbps: number;
  /** Seeds the places. */
  readonly key: number;
  /** For each of its targets, a connection for requests and then one for responses. */
  readonly firstConnection: number;
  readonly targets: number;
}

export const LOCAL = -1;
/** The target that an access goes to, or `LOCAL`. */
export function chooseTarget({ key, runLength, locality, targets }: Accessor, access: number): number {
  const state = scramble(key + Math.floor(access / runLength));
  return randomFraction(state) < locality ? LOCAL : Math.floor(randomFraction(nextState(state)) * targets);
}
