import { parseBytes } from '../../core/units.js';
import { parseDepth } from '../depth.js';
import { mechanism } from '../mechanism.js';
import { assumed, CUMULUS, HPCC_SIMULATOR, off, published } from '../sources.js';
import { switching } from './switch.js';

/** Priority flow control (IEEE 802.1Qbb). */
export const pfc = mechanism('pfc', 'network', {
  reads: [switching],
  settings: ({ depthOrAuto, flag, sizeOrZero, timeOrNever }) => ({
    xoff: depthOrAuto.describe(
      'Pause an ingress port that holds more. `auto`: `switch.sharedFraction` of the free memory.',
    ),
    resumeGap: sizeOrZero.describe('Resume this far below `xoff`.'),
    headroom: depthOrAuto.describe(
      "Room for what arrives after a pause. `auto`: the link's round trip, the switch's latency and two packets.",
    ),
    edgeOnly: flag.describe('Pause only hosts. Links between switches drop.'),
    watchdog: timeOrNever.describe('A switch that a host has held back for this long drops what is for that host.'),
  }),
  defaults: {
    xoff: published('auto', `dynamic thresholds: ${CUMULUS}`),
    resumeGap: assumed('3KiB', HPCC_SIMULATOR),
    headroom: assumed('auto', 'the least that is lossless'),
    edgeOnly: off(false),
    watchdog: published('300ms', `three polls of 100 ms: ${CUMULUS}`),
  },
  isInUse: ({ link }) => link === 'pfc',
  keysInUse: ({ link }) => ({ watchdog: link !== 'lossy' }),
  keysCalledFor: ({ hasStorms }) => ({ watchdog: hasStorms }),
  modelledByFlows: [],
  coupling: () => 'buffer',
  conflicts: [
    [
      'switch.buffer',
      (fabric) => fabric.switch.buffer !== 'shared',
      'PFC counts bytes by ingress port, which needs buffer: shared.',
    ],
  ],
  implies: ({ link }) => [link === 'pfc' && { switch: { buffer: 'shared' as const, trimming: false } }],
  derive: ({ link, pfc }, scales) => {
    if (link !== 'pfc') return undefined;
    const [xoff, headroom] = [pfc.xoff, pfc.headroom].map((depth) =>
      depth === 'auto' ? undefined : parseDepth(depth, scales),
    );
    return { xoff, resumeGapBytes: parseBytes(pfc.resumeGap), headroom, edgeOnly: pfc.edgeOnly };
  },
});
