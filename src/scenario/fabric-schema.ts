import * as z from 'zod';
import { BALANCER_NAMES, CONTROLLER_NAMES } from '../fabric/algorithms.js';
import { PRESETS } from '../fabric/presets/all.js';
import * as field from './fields.js';

const { choice, flag, numberBetween, wholeNumber } = field;

/** A group whose every key may be left to the preset. */
function settings<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ -readonly [Key in keyof Shape]: z.ZodOptional<Shape[Key]> }, z.core.$strict> {
  const optional = Object.entries(shape).map(([key, value]) => [key, z.optional(value)]);
  return field.section(Object.fromEntries(optional));
}

const framing = settings({
  payload: field.packetSize.describe('Payload of a full packet.'),
  header: field.packetSize.describe(
    'Link time that a data packet takes beyond its payload, preamble and gap included.',
  ),
  ack: field.packetSize.describe('Link time of an ACK.'),
  control: field.packetSize.describe('Link time of a NACK, grant, request, probe or congestion notice.'),
  trimmed: field.packetSize.describe('What is left of a trimmed packet.'),
  padLastPacket: flag.describe("Send a message's last packet at full size."),
});

const switchSettings = settings({
  forwarding: choice('store-and-forward', 'cut-through').describe(
    'Cut-through acts on the first 64 bytes, unless the switch has a faster port.',
  ),
  buffer: choice('per-port', 'shared').describe('Whether each port has its own memory.'),
  queue: field.depthOrAuto.describe("A port's own data queue. `auto`: 1bdp with trimming, 5bdp without."),
  overflowVictim: choice('arriving', 'either').describe(
    '`either`: a coin picks between the newcomer and the packet queued last.',
  ),
  sharedBuffer: field.depth.describe(
    "A switch's shared memory, PFC headroom not included. A time is at its fastest port's rate.",
  ),
  sharedFraction: numberBetween(0.001, 64).describe('The share of the free shared memory that one port may hold.'),
  controlPriority: flag.describe('Control and trimmed packets go first, in a class that is never paused.'),
  controlQueue: field.depthOrAuto.describe("A port's control queue. `auto`: twice `queue`."),
  trimming: flag.describe('Cut a packet that does not fit down to its header, rather than drop it.'),
});

const ecn = settings({
  enabled: flag.describe('Mark data packets as they leave a long queue.'),
  min: field.depthOrAuto.describe('No marks up to here. `auto`: 0.2bdp, or that share of a shorter queue.'),
  max: field.depthOrAuto.describe(
    'Every packet is marked beyond here. `auto`: 0.8bdp, or that share of a shorter queue.',
  ),
  maxProbability: numberBetween(0, 1).describe('The chance of a mark just below `max`.'),
  lastHop: field.flagOrAuto.describe('Mark on links to hosts. `auto`: unless receiver credit is on.'),
});

const pfc = settings({
  xoff: field.depthOrAuto.describe(
    'Pause an ingress port that holds more. `auto`: `switch.sharedFraction` of the free memory.',
  ),
  resumeGap: field.sizeOrZero.describe('Resume this far below `xoff`.'),
  headroom: field.depthOrAuto.describe(
    "Room for what arrives after a pause. `auto`: the link's round trip, the switch's latency and two packets.",
  ),
});

const recovery = settings({
  ackEvery: field.size.describe('Bytes that one ACK may cover, when nothing calls for it sooner.'),
  timeout: field.durationOrAuto.describe(
    '`auto`: 15us and six full queues; with a shared buffer, the first 4.096us x 2^n that outlasts it.',
  ),
  timeoutDoublings: wholeNumber(0, 10).describe('How often the timeout may double while nothing is acknowledged.'),
  fast: flag.describe('Infer loss from reordering and probes, before the timeout.'),
  nackRepeat: field.durationOrAuto.describe(
    'Ordered delivery: report an open gap again after this. `auto`: 500us, or half the timeout if less.',
  ),
});

const nscc = settings({
  targetDelay: field.durationOrAuto.describe(
    'Queueing delay to aim for. `auto`: 0.75 round trips with trimming, 1 without.',
  ),
  quickAdaptGate: numberBetween(0, 1).describe(
    'Quick adapt fires when less than this share of the largest window gets through.',
  ),
  baseRtt: choice('longest-path', 'own-path').describe("A connection's first estimate of its unloaded round trip."),
  baseRttFromNacks: flag.describe('Let NACKs lower that estimate.'),
});

const credit = settings({
  quantum: field.packetSize.describe('The unit of credit.'),
  grant: field.size.describe("A sender's turn."),
  rateShare: numberBetween(0.01, 1).describe('The share of its line rate that a receiver grants.'),
  scaling: field.flagOrAuto.describe(
    'Slow grants when the fabric is congested. `auto`: for receiver credit alone on an oversubscribed network.',
  ),
  scalingIncrease: numberBetween(0, 1).describe('Added to the share in a calm interval.'),
  scalingDecrease: numberBetween(0, 1).describe('Weight of excess marks in a cut.'),
  scalingGain: numberBetween(0, 1).describe('Weight of the last interval in the average of marks.'),
});

const dcqcn = settings({
  noticeInterval: field.time.describe("Least time between one connection's CNPs."),
  gain: numberBetween(0, 1).describe('g: the weight of each CNP in alpha.'),
  alphaPeriod: field.duration.describe('Alpha decays after each such time without a CNP.'),
  increasePeriod: field.duration.describe('The rate rises after each such time without a CNP.'),
  increaseBytes: field.size.describe('The rate also rises after each such amount sent.'),
  fastRecoverySteps: wholeNumber(0, 1000).describe('F: rises that only climb back toward the rate before the cut.'),
  additiveShare: numberBetween(1e-6, 1).describe('The additive step, as a share of line rate.'),
  hyperShare: numberBetween(1e-6, 1).describe('The hyper step, as a share of line rate.'),
  leastShare: numberBetween(1e-5, 1).describe('The lowest rate, as a share of line rate.'),
  clampTarget: flag.describe('Lower the target at every cut, not only at the first after a rise.'),
});

const nic = settings({
  sendDelay: field.time.describe('From posting a message until the NIC can send it.'),
  receiveDelay: field.time.describe('From the NIC holding the last byte, or its ACK, until the host knows.'),
});

const presetName = choice(...([...PRESETS.keys()] as [string, ...string[]]));

export const fabricSettings = settings({
  preset: presetName.describe('Gives every value that is not set here; `uec` if left out.'),
  link: choice('lossy', 'pfc').describe('`pfc` brings a shared buffer and no trimming.'),
  delivery: choice('unordered', 'ordered').describe(
    '`unordered` resends selectively. `ordered` goes back N, and brings `balancer: single`.',
  ),
  balancer: field.text.meta({
    expected: `${BALANCER_NAMES.join(', ')}, or a plug-in's`,
    description: 'How packets are spread over paths.',
  }),
  entropyValues: wholeNumber(1, 65536)
    .refine((count) => (count & (count - 1)) === 0, { error: ({ input }) => `expected a power of two; got ${input}.` })
    .describe('How many values a spraying balancer uses: a power of two.'),
  congestion: field.text.meta({
    expected: `${CONTROLLER_NAMES.join(', ')}, or a plug-in's`,
    description: '`both` is NSCC with receiver credit.',
  }),
  initialWindow: field.depthOrAuto.describe("A connection's first window. `auto`: 1.5 bandwidth-delay products."),
  framing,
  switch: switchSettings,
  ecn,
  pfc,
  recovery,
  nscc,
  credit,
  dcqcn,
  nic,
  parameters: z
    .record(
      z.string(),
      z.union([z.number(), z.string(), z.boolean()], 'expected a number, text, true or false.'),
      'expected a group of keys.',
    )
    .meta({ expected: 'keys and values', description: "Handed to a plug-in's controller and balancer." }),
});

export const fabricSchema = z.union([presetName, fabricSettings]);
