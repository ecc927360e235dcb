import { PairWindow } from '../../protocol/congestion/pair-window.js';
import { parseDepth } from '../depth.js';
import { mechanism } from '../mechanism.js';
import { assumed } from '../sources.js';
import { NOT_WITH_SCHEDULER, scheduler } from './scheduler.js';
import { NEEDS_PRIORITY, switching } from './switch.js';

/** A congested last hop holds back only the pairs that feed it, as in Slingshot. */
export const backPressure = mechanism('backPressure', 'network', {
  reads: [switching, scheduler],
  settings: ({ depth }) => ({
    threshold: depth.describe('A last hop with a longer queue holds back the pairs that feed it.'),
    buffer: depth.describe("A switch's memory for their packets. When it is full they use the links' own."),
  }),
  defaults: {
    threshold: assumed('0.25bdp', 'a queue that spraying alone seldom builds'),
    buffer: assumed('unlimited', 'at most a window a pair, which the real fabric holds in queues all along its path'),
  },
  isInUse: ({ congestion }) => congestion === 'back-pressure',
  modelledByFlows: [],
  coupling: () => 'full',
  conflicts: [
    ['switch.controlPriority', (fabric) => !fabric.switch.controlPriority, NEEDS_PRIORITY],
    NOT_WITH_SCHEDULER,
  ],
  derive: ({ backPressure }, scales) =>
    scales.classes.some(({ choices }) => choices.congestion === 'back-pressure')
      ? { threshold: parseDepth(backPressure.threshold, scales), buffer: parseDepth(backPressure.buffer, scales) }
      : undefined,
  controllers: {
    'back-pressure': { usesInitialWindow: true, ecn: 'ignored', factory: () => (context) => new PairWindow(context) },
  },
});
