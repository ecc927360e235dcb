import { assumed, type PresetValues, published } from '../preset.js';
import { HPCC_SIMULATOR, HTSIM } from './sources.js';

const DCQCN_PAPER = 'as commonly quoted from the DCQCN paper';

/** Each mechanism's own settings, which a preset inherits whether or not it turns that mechanism on. */
export const MECHANISM_DEFAULTS: Omit<PresetValues, 'link' | 'delivery' | 'balancer' | 'congestion' | 'framing'> = {
  entropyValues: published(64, HTSIM),
  initialWindow: published('auto', HTSIM),
  switch: {
    forwarding: assumed('store-and-forward', 'the same for every Ethernet preset'),
    buffer: published('per-port', HTSIM),
    queue: published('auto', HTSIM),
    overflowVictim: published('either', HTSIM),
    sharedBuffer: assumed('2.56ms', `32 MB at 100 Gb/s (${HPCC_SIMULATOR}), scaled with the port rate`),
    sharedFraction: published(0.125, HPCC_SIMULATOR),
    controlPriority: published(true, HTSIM),
    controlQueue: published('auto', HTSIM),
    trimming: published(false, HPCC_SIMULATOR),
  },
  ecn: {
    enabled: published(true, HTSIM),
    min: published('auto', HTSIM),
    max: published('auto', HTSIM),
    maxProbability: published(1, HTSIM),
    lastHop: published('auto', HTSIM),
  },
  pfc: {
    xoff: published('auto', HPCC_SIMULATOR),
    resumeGap: published('3KiB', HPCC_SIMULATOR),
    headroom: assumed('auto', 'the least that is lossless'),
  },
  recovery: {
    ackEvery: published('16KiB', HTSIM),
    timeout: published('auto', HTSIM),
    timeoutDoublings: published(0, HTSIM),
    fast: published(false, HTSIM),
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
  nic: {
    sendDelay: assumed('0ns', 'an ideal host'),
    receiveDelay: assumed('0ns', 'an ideal host'),
  },
};
