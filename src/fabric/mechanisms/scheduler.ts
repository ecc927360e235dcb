import { parseBytes } from '../../core/units.js';
import { parseDepth } from '../depth.js';
import { mechanism } from '../mechanism.js';
import { refuse } from '../refuse.js';
import { MAX_PACKET_BYTES, roomFor, timeOr } from '../scales.js';
import { assumed, off } from '../sources.js';
import { routing } from './routing.js';
import { NEEDS_PRIORITY, switching } from './switch.js';

export function isScheduled({ scheduler }: { scheduler: { spraying: string } }): boolean {
  return scheduler.spraying !== 'off';
}

/** For a congestion control that grants, or that hears from switches. */
export const NOT_WITH_SCHEDULER = [
  'congestion',
  isScheduled,
  "a scheduled fabric makes its own grants, and hides its inner ports from the hosts. Choose a sender's control, or none.",
] as const;

/** A scheduled fabric: virtual output queues at the ingress leaf, served by grants from the egress. */
export const scheduler = mechanism('scheduler', 'scale-out', {
  reads: [switching, routing],
  settings: ({ choice, depthOrAuto, durationOrAuto, numberBetween, packetSize, size, wholeNumber }) => ({
    spraying: choice('off', 'cells', 'packets').describe(
      'Hold data at the ingress leaf until the egress grants it, spray it, and reorder it there. Brings adaptive routing and a shared buffer.',
    ),
    cell: packetSize.describe('Payload of a cell.'),
    header: packetSize.describe('Added to each cell, or to each packet that is sprayed whole.'),
    trainCells: wholeNumber(1, 1024).describe(
      "How many of a packet's cells are simulated as one. 1 is exact, and slow.",
    ),
    grant: size.describe("A queue's turn."),
    grantShare: numberBetween(0.1, 2).describe("The rate of grants, as a share of the port's."),
    speedUp: numberBetween(1, 4).describe('Links between switches run this much faster than the topology says.'),
    egressQueue: depthOrAuto.describe('Grants stop while a port holds more. `auto`: 0.5bdp.'),
    reorderTimeout: durationOrAuto.describe(
      'How long the egress waits for a missing packet. It grows if one then comes. `auto`: eight round trips; for ever where nothing can be lost.',
    ),
  }),
  defaults: {
    spraying: off('off'),
    cell: assumed('256B', 'the largest of the 64 to 256 bytes reported'),
    header: assumed('12B', 'an address and a sequence number'),
    trainCells: assumed(64, "a packet's cells travel together, which is faster to simulate; 1 is exact"),
    grant: assumed('4KiB', 'about a packet'),
    grantShare: assumed(1.02, 'a little over the port rate, so that it never runs dry'),
    speedUp: assumed(1.11, '160 lanes to the fabric for 144 to the hosts'),
    egressQueue: assumed('auto', 'enough to cover the round trip of a grant'),
    reorderTimeout: assumed('auto', 'well beyond the skew between paths'),
  },
  isInUse: ({ scheduler }) => isScheduled({ scheduler }),
  keysInUse: ({ scheduler: { spraying } }) => ({
    spraying: true,
    cell: spraying === 'cells',
    trainCells: spraying === 'cells',
  }),
  modelledByFlows: ['spraying', 'speedUp'],
  coupling: () => 'full',
  conflicts: [
    ['switch.controlPriority', (fabric) => !fabric.switch.controlPriority, NEEDS_PRIORITY],
    [
      'switch.buffer',
      (fabric) => fabric.switch.buffer !== 'shared',
      'virtual output queues lie in a shared buffer. Set buffer: shared.',
    ],
    [
      'scheduler.spraying',
      (fabric) => fabric.link === 'credits' || fabric.switch.trimming,
      'a scheduled fabric holds packets at the ingress leaf, so it neither trims them nor counts link credits. Set link: pfc.',
    ],
  ],
  implies: ({ scheduler: { spraying = 'off' } = {} }) => [
    spraying !== 'off' && {
      routing: { adaptive: 'packet' as const },
      switch: { buffer: 'shared' as const, trimming: false },
    },
  ],
  derive: ({ scheduler }, scales) => {
    if (!isScheduled({ scheduler })) return undefined;
    const cellBytes = scheduler.spraying === 'cells' ? parseBytes(scheduler.cell) : scales.packetBytes;
    const headerBytes = parseBytes(scheduler.header);
    const trainCells = Math.min(scheduler.trainCells, Math.ceil(scales.packetBytes / cellBytes));
    if (trainCells * (cellBytes + headerBytes) > MAX_PACKET_BYTES) {
      refuse(['scheduler', 'trainCells'], `a train with its headers may be at most ${MAX_PACKET_BYTES} bytes.`);
    }
    return {
      /** A whole packet, if packets are sprayed. */
      cellBytes,
      headerBytes,
      trainCells,
      grantBytes: parseBytes(scheduler.grant),
      grantShare: scheduler.grantShare,
      egressQueue: roomFor(['scheduler', 'egressQueue'], scheduler.egressQueue, scales) ?? parseDepth('0.5bdp', scales),
      reorderTimeoutPs: timeOr(scheduler.reorderTimeout, () =>
        scales.network.losesPackets ? 8 * scales.rttPs : Infinity,
      ),
    };
  },
});
