import { mechanism } from '../mechanism.js';
import { assumed } from '../sources.js';

/** Optical circuit switches. They shape the topology, so an engine needs no numbers from them. */
export const circuits = mechanism('circuits', 'scale-out', {
  settings: ({ duration, flag, wholeNumber }) => ({
    rewire: duration.describe('To set optical circuits anew.'),
    wiredAhead: flag.describe('If false, every job starts that much later.'),
    spareCubes: wholeNumber(0).describe('Cubes that can take the place of one with a dead chip.'),
  }),
  defaults: {
    rewire: assumed('10s', 'mirrors move in milliseconds, but links must train'),
    wiredAhead: assumed(true, 'a job is wired before its clock starts'),
    spareCubes: assumed(1, 'a pod is seldom full'),
  },
  isInUse: () => true,
  keysCalledFor: ({ hasCircuits }) => ({ rewire: hasCircuits, wiredAhead: hasCircuits, spareCubes: hasCircuits }),
  modelledByFlows: ['rewire', 'wiredAhead', 'spareCubes'],
  coupling: () => 'none',
  derive: () => undefined,
});
