import { parseBytes } from '../../core/units.js';
import { mechanism } from '../mechanism.js';
import { roomFor } from '../scales.js';
import { assumed } from '../sources.js';
import { switching } from './switch.js';

/** Credit-based flow control on each virtual lane of a link, as in InfiniBand. */
export const linkCredits = mechanism('linkCredits', 'network', {
  reads: [switching],
  settings: ({ depthOrAuto, packetSize }) => ({
    buffer: depthOrAuto.describe("Behind each lane of a link. `auto`: twice PFC's headroom."),
    block: packetSize.describe('The unit of credit.'),
  }),
  defaults: {
    buffer: assumed('auto', 'enough to keep the link busy'),
    block: assumed('64B', "InfiniBand's unit, as recalled"),
  },
  isInUse: ({ link }) => link === 'credits',
  modelledByFlows: ['buffer'],
  coupling: () => 'full',
  implies: ({ link }) => [link === 'credits' && { switch: { trimming: false } }],
  derive: ({ link, linkCredits: { buffer, block } }, scales) =>
    link === 'credits'
      ? { buffer: roomFor(['linkCredits', 'buffer'], buffer, scales), blockBytes: parseBytes(block) }
      : undefined,
});
