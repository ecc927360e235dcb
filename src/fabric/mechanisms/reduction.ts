import { parseBytes, parseTimePs } from '../../core/units.js';
import { mechanism } from '../mechanism.js';
import { refuse } from '../refuse.js';
import { MAX_PACKET_BYTES } from '../scales.js';
import { assumed, off } from '../sources.js';

/** In-network reduction. Only the switches on a tree take part, and the engine picks those out itself. */
export const reduction = mechanism('reduction', 'network', {
  settings: ({ duration, flagOr, sizeOrZero, time, wholeNumber }) => ({
    enabled: flagOr('on-request').describe(
      'Switches can reduce and multicast for a collective. `on-request`: only for a job that asks for it.',
    ),
    slots: wholeNumber(1, 2 ** 24).describe('Of each switch, shared by all jobs. A slot holds one frame.'),
    header: sizeOrZero.describe('Added to each packet on a tree.'),
    delay: time.describe('What a switch takes to reduce.'),
    failover: duration.describe('A tree whose link has been down for this long is given up for a host algorithm.'),
  }),
  defaults: {
    enabled: off(false),
    slots: assumed(4096, 'no vendor gives a figure; enough for several jobs at full rate'),
    header: assumed('8B', 'a tree, a round and an operation'),
    delay: assumed('100ns', 'a pipelined adder'),
    failover: assumed(
      '1ms',
      'a manager hears of the dead link and tells the ranks; real libraries may end the job instead',
    ),
  },
  isInUse: ({ reduction }) => reduction.enabled !== false,
  keysInUse: () => ({ enabled: true }),
  keysCalledFor: ({ reducesInNetwork: reduces, hasOutages }) => ({
    enabled: reduces,
    slots: reduces,
    header: reduces,
    delay: reduces,
    failover: reduces && hasOutages,
  }),
  modelledByFlows: ['enabled', 'slots', 'header', 'delay', 'failover'],
  coupling: () => 'none',
  derive: ({ reduction }, { classes }) => {
    if (!reduction.enabled) return undefined;
    const headerBytes = parseBytes(reduction.header);
    if (classes.some(({ packetBytes }) => packetBytes + headerBytes > MAX_PACKET_BYTES)) {
      refuse(['reduction', 'header'], `a packet with its headers may be at most ${MAX_PACKET_BYTES} bytes.`);
    }
    return {
      /** Only for a job that names the in-network algorithm, or that no other can serve. */
      isOnRequest: reduction.enabled === 'on-request',
      slots: reduction.slots,
      headerBytes,
      delayPs: parseTimePs(reduction.delay),
      failoverPs: parseTimePs(reduction.failover),
    };
  },
});
