import { parseTimePs } from '../../core/units.js';
import { mechanism } from '../mechanism.js';
import { assumed, off, SONIC_RETRY } from '../sources.js';

/** Link-level retry (LLR). */
export const linkRetry = mechanism('linkRetry', 'network', {
  settings: ({ duration, flag, wholeNumber }) => ({
    enabled: flag.describe('Send a lost frame again on the same link.'),
    replays: wholeNumber(1, 100).describe('How often, before it is given up.'),
    timer: duration.describe('Between replays while nothing at all gets through.'),
  }),
  defaults: {
    enabled: off(false),
    replays: assumed(3, SONIC_RETRY),
    timer: assumed('5us', SONIC_RETRY),
  },
  isInUse: ({ linkRetry }) => linkRetry.enabled,
  keysInUse: () => ({ enabled: true }),
  modelledByFlows: ['enabled'],
  coupling: () => 'none',
  derive: ({ linkRetry: { enabled, replays, timer } }) =>
    enabled ? { replays, timerPs: parseTimePs(timer) } : undefined,
});
