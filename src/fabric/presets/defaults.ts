import { assumed, off, type PresetChanges, type PresetValues, published, SCALE_UP_CLASS } from '../preset.js';
import { onEthernet } from './headers.js';
import { HPCC_SIMULATOR, HTSIM, SONIC_RETRY } from './sources.js';

const DCQCN_PAPER = 'as commonly quoted from the DCQCN paper';

/** Each mechanism's own settings, which a preset inherits whether or not it turns that mechanism on. */
export const MECHANISM_DEFAULTS: Omit<PresetValues, 'link' | 'delivery' | 'balancer' | 'congestion' | 'framing'> = {
  topology: off('any'),
  queuePairs: off(1),
  encryption: off(false),
  weight: assumed(1, 'classes share a link evenly'),
  entropyValues: published(64, HTSIM),
  initialWindow: published('auto', HTSIM),
  switch: {
    forwarding: assumed('store-and-forward', 'the same for every Ethernet preset'),
    buffer: published('per-port', HTSIM),
    queue: published('auto', HTSIM),
    overflowVictim: published('either', HTSIM),
    sharedBuffer: assumed('2.56ms', `32 MB at 100 Gb/s (${HPCC_SIMULATOR}), scaled with the port rate`),
    spineBuffer: off('auto'),
    sharedFraction: published(0.125, HPCC_SIMULATOR),
    controlPriority: published(true, HTSIM),
    controlQueue: published('auto', HTSIM),
    trimming: published(false, HPCC_SIMULATOR),
    packetRate: off('unlimited'),
  },
  routing: {
    fixed: published('hash', HTSIM),
    adaptive: off('off'),
    scope: off('local'),
    flowletGap: published('32us', 'within the 16 to 256 us of ipinfusion.com/dlb'),
    reportInterval: assumed('4us', 'a few link round trips'),
    detours: assumed('auto', 'switches that see their load go round a busy link'),
    deadlockAvoidance: assumed(true, 'a lossless fabric is configured not to deadlock'),
    localRepair: assumed('1ms', 'a switch drops a dead port from its groups in software'),
    reconvergence: assumed('100ms', 'the quick end of what a routing protocol takes'),
    addresses: off('auto'),
  },
  scheduler: {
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
  linkCredits: {
    buffer: assumed('auto', 'enough to keep the link busy'),
    block: assumed('64B', "InfiniBand's unit, as recalled"),
  },
  linkRetry: {
    enabled: off(false),
    replays: published(3, `the sample profile of ${SONIC_RETRY}`),
    timer: published('5us', `the sample profile of ${SONIC_RETRY}`),
  },
  reduction: {
    enabled: off(false),
    slots: assumed(4096, 'no vendor gives a figure; enough for several jobs at full rate'),
    header: assumed('8B', 'a tree, a round and an operation'),
    delay: assumed('100ns', 'a pipelined adder'),
    failover: assumed(
      '1ms',
      'a manager hears of the dead link and tells the ranks; real libraries may end the job instead',
    ),
  },
  circuits: {
    rewire: assumed('10s', 'mirrors move in milliseconds, but links must train'),
    wiredAhead: assumed(true, 'a job is wired before its clock starts'),
    spareCubes: assumed(1, 'a pod is seldom full'),
  },
  ecn: {
    enabled: published(true, HTSIM),
    min: published('auto', HTSIM),
    max: published('auto', HTSIM),
    maxProbability: published(1, HTSIM),
    lastHop: published('auto', HTSIM),
    innerHops: published(true, HTSIM),
    victims: published(true, HPCC_SIMULATOR),
  },
  pfc: {
    xoff: published('auto', HPCC_SIMULATOR),
    resumeGap: published('3KiB', HPCC_SIMULATOR),
    headroom: assumed('auto', 'the least that is lossless'),
    edgeOnly: off(false),
    watchdog: assumed('200ms', 'a usual setting'),
  },
  recovery: {
    ackEvery: published('16KiB', HTSIM),
    timeout: published('auto', HTSIM),
    timeoutDoublings: published(0, HTSIM),
    fast: published(false, HTSIM),
    byRoundTrip: off(false),
    nackRepeat: assumed('auto', 'long enough not to repeat a NACK that is still being acted on'),
  },
  nscc: {
    targetDelay: published('auto', HTSIM),
    quickAdaptGate: published(0.125, HTSIM),
    baseRtt: published('longest-path', HTSIM),
    baseRttFromNacks: published(true, HTSIM),
  },
  credit: {
    quantum: published('256B', HTSIM),
    grant: published('16KiB', HTSIM),
    window: published('auto', HTSIM),
    unsolicited: published(true, HTSIM),
    resendsFirst: off(false),
    rateShare: published(0.99, HTSIM),
    scaling: published('auto', HTSIM),
    scalingIncrease: published(0.01, HTSIM),
    scalingDecrease: published(0.5, HTSIM),
    scalingGain: published(0.5, HTSIM),
  },
  dcqcn: {
    noticeInterval: published('50us', HTSIM),
    gain: published(1 / 256, HPCC_SIMULATOR),
    alphaPeriod: published('55us', HTSIM),
    increasePeriod: published('55us', HTSIM),
    increaseBytes: assumed('10MB', DCQCN_PAPER),
    fastRecoverySteps: published(5, HTSIM),
    additiveShare: assumed(0.002, 'tuned so that an 8-to-1 incast evens out within 10 ms and fills the link'),
    hyperShare: assumed(0.02, `ten additive steps, ${DCQCN_PAPER}`),
    leastShare: assumed(0.001, 'lets a thousand senders share a link without pauses'),
    clampTarget: published(false, HPCC_SIMULATOR),
  },
  admission: {
    window: assumed('8bdp', "a collective library's buffers: a few megabytes"),
    chunk: assumed('128KiB', "a collective library's slice"),
  },
  telemetry: {
    header: published('42B', `five hops of 8 bytes and a count: ${HPCC_SIMULATOR}`),
    targetLoad: published(0.95, HPCC_SIMULATOR),
    additiveShare: published(0.0004, `40 Mb/s at 100 Gb/s: ${HPCC_SIMULATOR}`),
  },
  delayTable: {
    increase: assumed(1, 'an entry for each notice'),
    recovery: assumed('5us', 'tuned between keeping an incast on a full link and keeping its queue short'),
    entries: assumed(256, 'down to a 256th of line rate'),
  },
  backPressure: {
    threshold: assumed('0.25bdp', 'a queue that spraying alone seldom builds'),
    buffer: assumed('unlimited', 'at most a window a pair, which the real fabric holds in queues all along its path'),
  },
  rtt: { targetDelay: assumed('auto', 'a round trip, as for NSCC without trimming') },
  nic: {
    packetRate: off('unlimited'),
    sendDelay: assumed('0ns', 'an ideal host'),
    receiveDelay: assumed('0ns', 'an ideal host'),
  },
};

/** Packets of one command, with no flits; and framing that only UET has. */
export const PLAIN_FRAMING = {
  idempotentHeader: assumed('auto', 'as long as the usual header'),
  unreliableHeader: assumed('auto', 'as long as the usual header'),
  security: assumed('28B', "UET's 12-byte security header, and a 16-byte tag"),
  padLastPacket: off(false),
  command: off('auto'),
  commandHeader: off('0B'),
  commands: off(1),
  least: off('0B'),
  flit: off('1B'),
  linkFlit: off('0B'),
  linkFlitHeader: off('0B'),
  train: off(1),
};

export const LEAST_ETHERNET_FRAME = assumed(onEthernet(0), 'a least Ethernet frame');

/** The `recovery` of a RoCE-like NIC that takes packets in any order. */
export const SELECTIVE_RECOVERY = {
  byRoundTrip: assumed(
    true,
    'a NIC that places packets out of order resends selectively; how it finds a loss is not public',
  ),
};

const TCP = 'TCP with timestamps, over IPv4 and Ethernet';
const DCTCP = 'RFC 8257, as recalled';

const TCP_CLASS: PresetChanges = {
  link: assumed('lossy', 'TCP is not paused'),
  delivery: assumed('unordered', 'TCP has selective ACKs'),
  balancer: assumed('single', 'a TCP connection has one pair of ports'),
  queuePairs: assumed(1, 'a TCP connection has one pair of ports'),
  congestion: assumed('dctcp', DCTCP),
  framing: {
    payload: assumed('1448B', TCP),
    header: assumed('90B', TCP),
    ack: assumed('90B', TCP),
    control: assumed('90B', TCP),
  },
  switch: { trimming: assumed(false, 'TCP cannot read a trimmed packet') },
  ecn: {
    enabled: assumed(true, DCTCP),
    min: assumed('0.2bdp', DCTCP),
    max: assumed('0.2bdp', DCTCP),
    lastHop: assumed(true, DCTCP),
    innerHops: assumed(true, DCTCP),
  },
  recovery: {
    ackEvery: assumed('3kB', 'a delayed ACK covers two segments'),
    timeout: assumed('auto', "outlasts the queues; Linux's own least timeout is far longer"),
    timeoutDoublings: assumed(6, 'TCP backs off'),
    fast: assumed(false, 'TCP goes by time'),
    byRoundTrip: assumed(true, 'TCP finds losses by their age, and probes for a lost tail'),
  },
};

/** Every preset offers ordinary traffic, and further queues for its own, so that one scenario can run on all. */
export const USUAL_CLASSES = { tcp: TCP_CLASS, latency: {}, [SCALE_UP_CLASS]: {} };
