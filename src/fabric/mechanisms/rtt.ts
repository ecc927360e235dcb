import { RttRate } from '../../protocol/congestion/rtt-rate.js';
import { mechanism } from '../mechanism.js';
import { timeOr } from '../scales.js';
import { assumed } from '../sources.js';

/** Rate control by the round trip alone, as in SRD. */
export const rtt = mechanism('rtt', 'class', {
  settings: ({ durationOrAuto }) => ({
    targetDelay: durationOrAuto.describe(
      '`rtt-rate` slows down when most packets are later than this. `auto`: a round trip.',
    ),
  }),
  defaults: { targetDelay: assumed('auto', 'a round trip, as for NSCC without trimming') },
  isInUse: ({ congestion }) => congestion === 'rtt-rate',
  modelledByFlows: [],
  coupling: () => 'none',
  derive: ({ rtt }, { rttPs }) => timeOr(rtt.targetDelay, () => rttPs),
  controllers: {
    'rtt-rate': { usesInitialWindow: true, ecn: 'ignored', factory: (own) => (context) => new RttRate(own, context) },
  },
});
