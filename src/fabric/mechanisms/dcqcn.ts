import { parseBytes, parseTimePs } from '../../core/units.js';
import { Dcqcn, type DcqcnSettings } from '../../protocol/congestion/dcqcn.js';
import { mechanism } from '../mechanism.js';
import { assumed, CONNECTX, HPCC_SIMULATOR, published } from '../sources.js';

const MLXCONFIG = "ConnectX's default, in users' listings from mlxconfig";

/** DCQCN: RoCE's rate control, by congestion notification packets (CNPs). */
export const dcqcn = mechanism('dcqcn', 'class', {
  settings: ({ duration, flag, numberBetween, sizeOrUnlimited, time, wholeNumber }) => ({
    noticeInterval: time.describe("Least time between one connection's CNPs."),
    gain: numberBetween(0, 1).describe('g: the weight of each period in alpha.'),
    alphaPeriod: duration.describe('After each such time alpha rises if there was a CNP, and decays if not.'),
    decreasePeriod: time.describe('The rate is cut at the end of each such time that had a CNP. 0: at each CNP.'),
    increasePeriod: duration.describe('The rate rises after each such time without a CNP.'),
    increaseBytes: sizeOrUnlimited.describe(
      'The rate also rises after each such amount sent. `unlimited`: by the timer alone.',
    ),
    fastRecoverySteps: wholeNumber(0, 1000).describe('F: rises that only climb back toward the rate before the cut.'),
    additiveShare: numberBetween(1e-6, 1).describe('The additive step, as a share of line rate.'),
    hyperShare: numberBetween(1e-6, 1).describe('The hyper step, as a share of line rate.'),
    leastShare: numberBetween(1e-6, 1).describe('The lowest rate, as a share of line rate.'),
    clampTarget: flag.describe('Lower the target at every cut, not only at the first after a rise.'),
  }),
  defaults: {
    noticeInterval: assumed('4us', `min_time_between_cnps: ${MLXCONFIG}`),
    gain: published(5 / 1024, `dce_tcp_g of 1019: ${CONNECTX}`),
    alphaPeriod: published('1us', `dce_tcp_rtt: ${CONNECTX}`),
    decreasePeriod: published('4us', `rate_reduce_monitor_period: ${CONNECTX}`),
    increasePeriod: assumed('300us', `rpg_time_reset: ${MLXCONFIG}`),
    increaseBytes: assumed('unlimited', `hyper increase by the timer alone, ${HPCC_SIMULATOR}`),
    fastRecoverySteps: assumed(1, `rpg_threshold: ${MLXCONFIG}`),
    additiveShare: assumed(0.0002, `rpg_ai_rate's 5 Mb/s for each 25 Gb/s of link, ${HPCC_SIMULATOR}`),
    hyperShare: assumed(0.002, `rpg_hai_rate's 50 Mb/s for each 25 Gb/s of link, ${HPCC_SIMULATOR}`),
    leastShare: assumed(2.5e-6, `rpg_min_rate's 1 Mb/s at 400 Gb/s: ${CONNECTX}`),
    clampTarget: assumed(false, `clamp_tgt_rate: ${MLXCONFIG}`),
  },
  isInUse: ({ congestion }) => congestion === 'dcqcn',
  modelledByFlows: [],
  coupling: () => 'none',
  derive: ({ dcqcn }, { lineRateGbps }): DcqcnSettings => ({
    gain: dcqcn.gain,
    alphaPeriodPs: parseTimePs(dcqcn.alphaPeriod),
    decreasePeriodPs: parseTimePs(dcqcn.decreasePeriod),
    increasePeriodPs: parseTimePs(dcqcn.increasePeriod),
    increaseBytes: dcqcn.increaseBytes === 'unlimited' ? Infinity : parseBytes(dcqcn.increaseBytes),
    fastRecoverySteps: dcqcn.fastRecoverySteps,
    additiveGbps: dcqcn.additiveShare * lineRateGbps,
    hyperGbps: dcqcn.hyperShare * lineRateGbps,
    leastGbps: dcqcn.leastShare * lineRateGbps,
    clampTarget: dcqcn.clampTarget,
  }),
  transport: ({ dcqcn }) => ({ noticeIntervalPs: parseTimePs(dcqcn.noticeInterval) }),
  controllers: {
    dcqcn: { usesInitialWindow: false, ecn: 'required', factory: (own) => (context) => new Dcqcn(own, context) },
  },
});
