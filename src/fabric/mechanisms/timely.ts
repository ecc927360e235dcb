import { parseTimePs } from '../../core/units.js';
import { Timely, type TimelySettings } from '../../protocol/congestion/timely.js';
import { mechanism } from '../mechanism.js';
import { refuse } from '../refuse.js';
import { assumed, HPCC_SIMULATOR } from '../sources.js';

/** TIMELY: rate control by the gradient of the round trip. */
export const timely = mechanism('timely', 'class', {
  settings: ({ duration, numberBetween, time, wholeNumber }) => ({
    lowRtt: time.describe('Below this round trip the rate always rises.'),
    highRtt: duration.describe('Above this round trip it always falls.'),
    minRtt: duration.describe('The change of the round trip, over this, is the gradient.'),
    gradientGain: numberBetween(0, 1).describe('Alpha: the weight of the latest change in its average.'),
    decreaseGain: numberBetween(0, 1).describe('Beta: the cut for a gradient of 1.'),
    additiveShare: numberBetween(1e-6, 1).describe('The additive step, as a share of line rate.'),
    hyperShare: numberBetween(1e-6, 1).describe('The hyper step, as a share of line rate.'),
    stepsBeforeHyper: wholeNumber(0, 1000).describe('Additive steps in a row before hyper steps begin.'),
    leastShare: numberBetween(1e-6, 1).describe('The lowest rate, as a share of line rate.'),
  }),
  defaults: {
    lowRtt: assumed('50us', HPCC_SIMULATOR),
    highRtt: assumed('500us', HPCC_SIMULATOR),
    minRtt: assumed('20us', HPCC_SIMULATOR),
    gradientGain: assumed(0.875, HPCC_SIMULATOR),
    decreaseGain: assumed(0.8, HPCC_SIMULATOR),
    additiveShare: assumed(0.001, HPCC_SIMULATOR),
    hyperShare: assumed(0.005, HPCC_SIMULATOR),
    stepsBeforeHyper: assumed(5, HPCC_SIMULATOR),
    leastShare: assumed(0.001, 'lets a thousand senders share a link'),
  },
  isInUse: ({ congestion }) => congestion === 'timely',
  modelledByFlows: [],
  coupling: () => 'none',
  derive: ({ timely }, { lineRateGbps }): TimelySettings => {
    const [lowRttPs, highRttPs] = [parseTimePs(timely.lowRtt), parseTimePs(timely.highRtt)];
    if (lowRttPs > highRttPs)
      refuse(['timely', 'lowRtt'], `${timely.lowRtt} is above timely.highRtt, ${timely.highRtt}.`);
    return {
      lowRttPs,
      highRttPs,
      minRttPs: parseTimePs(timely.minRtt),
      gradientGain: timely.gradientGain,
      decreaseGain: timely.decreaseGain,
      additiveGbps: timely.additiveShare * lineRateGbps,
      hyperGbps: timely.hyperShare * lineRateGbps,
      stepsBeforeHyper: timely.stepsBeforeHyper,
      leastGbps: timely.leastShare * lineRateGbps,
    };
  },
  controllers: {
    timely: { usesInitialWindow: false, ecn: 'ignored', factory: (own) => (context) => new Timely(own, context) },
  },
});
