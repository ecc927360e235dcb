import type { CongestionController } from '../congestion.js';

/** Never reacts. An infinite window is no congestion control at all. */
export class FixedWindow implements CongestionController {
  readonly rateGbps = Infinity;

  constructor(readonly windowBytes: number) {}
}
