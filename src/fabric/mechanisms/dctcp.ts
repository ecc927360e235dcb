import { parseBytes } from '../../core/units.js';
import { Dctcp, type DctcpSettings } from '../../protocol/congestion/dctcp.js';
import { depthBytes } from '../depth.js';
import { mechanism } from '../mechanism.js';
import { roomFor } from '../scales.js';
import { assumed, DCTCP, off } from '../sources.js';

const FIRST_PACKETS = 10;

/** DCTCP: a window cut in proportion to the share of packets that were marked. */
export const dctcp = mechanism('dctcp', 'class', {
  settings: ({ depthOrAuto, numberBetween, packetSizeOrAuto }) => ({
    gain: numberBetween(0, 1).describe('g: the weight of the last round trip in alpha.'),
    increase: packetSizeOrAuto.describe('Added to the window each round trip, after slow start. `auto`: a packet.'),
    firstWindow: depthOrAuto.describe('`auto`: ten packets.'),
    largestWindow: depthOrAuto.describe('`auto`: no limit.'),
  }),
  defaults: {
    gain: assumed(1 / 16, DCTCP),
    increase: assumed('auto', DCTCP),
    firstWindow: assumed('auto', "Linux's ten segments"),
    largestWindow: off('auto'),
  },
  isInUse: ({ congestion }) => congestion === 'dctcp',
  modelledByFlows: [],
  coupling: () => 'none',
  derive: ({ dctcp }, scales): DctcpSettings => {
    const windowOf = (key: 'firstWindow' | 'largestWindow'): number | undefined => {
      const depth = roomFor(['dctcp', key], dctcp[key], scales);
      return depth && depthBytes(depth, scales.lineRateGbps);
    };
    return {
      gain: dctcp.gain,
      increaseBytes: dctcp.increase === 'auto' ? scales.packetBytes : parseBytes(dctcp.increase),
      firstWindowBytes: windowOf('firstWindow') ?? FIRST_PACKETS * scales.packetBytes,
      largestWindowBytes: windowOf('largestWindow') ?? Infinity,
    };
  },
  controllers: {
    dctcp: { usesInitialWindow: false, ecn: 'used', factory: (own) => (context) => new Dctcp(own, context) },
  },
});
