import { parseTimePs } from '../../core/units.js';
import { CctRateControl } from '../../protocol/congestion/cct.js';
import { mechanism } from '../mechanism.js';
import { assumed } from '../sources.js';

/** InfiniBand's congestion control table (CCT): each BECN lengthens the gap between packets. */
export const delayTable = mechanism('delayTable', 'class', {
  settings: ({ duration, wholeNumber }) => ({
    increase: wholeNumber(1, 1000).describe('Entries that each notice moves a sender up its table of gaps.'),
    recovery: duration.describe('It moves down one after each such time.'),
    entries: wholeNumber(2, 1000).describe('Each 32 entries halve the rate.'),
  }),
  defaults: {
    increase: assumed(1, 'an entry for each notice'),
    recovery: assumed('5us', 'tuned between keeping an incast on a full link and keeping its queue short'),
    entries: assumed(256, 'down to a 256th of line rate'),
  },
  isInUse: ({ congestion }) => congestion === 'delay-table',
  modelledByFlows: [],
  coupling: () => 'none',
  derive: ({ delayTable: { increase, recovery, entries } }) => ({
    cctiIncrease: increase,
    cctiTimerPs: parseTimePs(recovery),
    cctiLimit: entries - 1,
  }),
  transport: () => ({ noticeIntervalPs: 0 }),
  controllers: {
    'delay-table': {
      usesInitialWindow: false,
      ecn: 'required',
      factory: (own) => (context) => new CctRateControl(own, context),
    },
  },
});
