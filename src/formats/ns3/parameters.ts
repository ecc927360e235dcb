// The settings of the HPCC authors' ns-3, and the fabric that has the same.
import * as z from 'zod';
import { InputError } from '../../core/errors.js';
import { bytesIn, PS_PER_US } from '../../core/units.js';
import type { FabricOverrides } from '../../fabric/description.js';
import { amount, boundedList, caseless, name, whole, wholeFrom } from '../json.js';

function group<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return caseless(z.object(shape));
}

const ecn = group({
  maxProbability: amount,
  byLinkRate: boundedList(group({ linkGbps: amount, minBytes: wholeFrom(0), maxBytes: whole }), 1),
});

const transport = group({
  controller: name.pipe(z.enum(['none', 'dcqcn', 'hpcc', 'timely', 'dctcp'])),
  windowBytes: whole.nullish(),
  baseRttUs: amount.optional(),
  minRateMbps: amount.optional(),
  dcqcn: group({
    alphaPeriodUs: amount,
    decreasePeriodUs: amount,
    increasePeriodUs: amount,
    gain: amount,
    fastRecoverySteps: wholeFrom(0),
    additiveIncreaseMbps: amount,
    hyperIncreaseMbps: amount,
    clampTarget: z.boolean(),
  }).optional(),
  hpcc: group({
    targetUtilisation: amount,
    additiveIncreaseMbps: amount,
    maxStage: wholeFrom(0),
    telemetryBytes: wholeFrom(0),
    sentCounterUnitBytes: whole,
    queueUnitBytes: whole,
  }).optional(),
  timely: group({
    gradientGain: amount,
    decreaseGain: amount,
    lowRttUs: amount,
    highRttUs: amount,
    minRttUs: amount,
    additiveIncreaseMbps: amount,
    hyperIncreaseMbps: amount,
    stepsBeforeHyper: wholeFrom(0),
  }).optional(),
  dctcp: group({ gain: amount, additiveIncreaseMbpsPerRtt: amount }).optional(),
});

export const ns3Parameters = group({
  topology: group({ linkGbps: amount, spines: whole.nullish(), cores: whole.nullish() }),
  packet: group({ mtuPayloadBytes: whole, headerBytes: whole, ackBytes: whole }),
  switch: group({
    sharedPoolBytes: whole,
    spineSharedPoolBytes: whole.optional(),
    aggregationSharedPoolBytes: whole.optional(),
    pfc: group({ dynamicThreshold: amount, resumeGapBytes: wholeFrom(0) }),
    ecn: ecn.nullable(),
  }),
  transport,
  ack: group({ intervalPackets: whole, priorityAtSwitches: z.boolean() }),
  recovery: group({ nackRepeatUs: amount }),
});

export type Ns3Parameters = z.output<typeof ns3Parameters>;

/** The thresholds are one size for every link, or one time to drain. */
function convertEcn(given: z.output<typeof ecn> | null): FabricOverrides['ecn'] {
  if (given === null) return { enabled: false };
  const thresholdOf = (key: 'minBytes' | 'maxBytes'): string | number => {
    const sizes = new Set(given.byLinkRate.map((entry) => entry[key]));
    const times = new Set(given.byLinkRate.map((entry) => `${(8 * entry[key]) / entry.linkGbps}ns`));
    if (sizes.size > 1 && times.size > 1)
      throw new InputError(`switch.ecn: expected ${key} to be the same at every link rate, or in proportion to it.`);
    return sizes.size === 1 ? [...sizes][0] : [...times][0];
  };
  return {
    enabled: true,
    min: thresholdOf('minBytes'),
    max: thresholdOf('maxBytes'),
    maxProbability: given.maxProbability,
  };
}

function convertCongestion({ transport, topology: { linkGbps } }: Ns3Parameters): FabricOverrides {
  const { controller, windowBytes, baseRttUs = 0, minRateMbps, dcqcn, hpcc, timely, dctcp } = transport;
  const shareOf = (mbps: number): number => mbps / 1000 / linkGbps;
  const leastShare = minRateMbps && shareOf(minRateMbps);
  if (windowBytes && (controller === 'dcqcn' || controller === 'timely'))
    throw new InputError(`transport.windowBytes: ${controller} has no window here.`);
  if (controller === 'none')
    return windowBytes ? { congestion: 'fixed-window', initialWindow: windowBytes } : { congestion: 'none' };
  if (controller === 'dcqcn' && dcqcn) {
    return {
      congestion: controller,
      dcqcn: {
        // Every ACK echoes its packet's mark.
        noticeInterval: '0us',
        gain: dcqcn.gain,
        alphaPeriod: `${dcqcn.alphaPeriodUs}us`,
        decreasePeriod: `${dcqcn.decreasePeriodUs}us`,
        increasePeriod: `${dcqcn.increasePeriodUs}us`,
        increaseBytes: 'unlimited',
        fastRecoverySteps: dcqcn.fastRecoverySteps,
        additiveShare: shareOf(dcqcn.additiveIncreaseMbps),
        hyperShare: shareOf(dcqcn.hyperIncreaseMbps),
        leastShare,
        clampTarget: dcqcn.clampTarget,
      },
    };
  }
  if (controller === 'hpcc' && hpcc) {
    const roundTripBytes = Math.round(bytesIn(baseRttUs * PS_PER_US, linkGbps));
    if (windowBytes && Math.abs(windowBytes - roundTripBytes) > 0.01 * windowBytes)
      throw new InputError(
        `transport.windowBytes: expected hpcc's, the ${roundTripBytes} bytes of baseRttUs; got ${windowBytes}.`,
      );
    return {
      congestion: controller,
      telemetry: {
        header: hpcc.telemetryBytes,
        targetLoad: hpcc.targetUtilisation,
        additiveShare: shareOf(hpcc.additiveIncreaseMbps),
        sentUnit: hpcc.sentCounterUnitBytes,
        queueUnit: hpcc.queueUnitBytes,
        additiveStages: hpcc.maxStage,
        leastShare,
      },
    };
  }
  if (controller === 'timely' && timely) {
    return {
      congestion: controller,
      timely: {
        lowRtt: `${timely.lowRttUs}us`,
        highRtt: `${timely.highRttUs}us`,
        minRtt: `${timely.minRttUs}us`,
        gradientGain: timely.gradientGain,
        decreaseGain: timely.decreaseGain,
        additiveShare: shareOf(timely.additiveIncreaseMbps),
        hyperShare: shareOf(timely.hyperIncreaseMbps),
        stepsBeforeHyper: timely.stepsBeforeHyper,
        leastShare,
      },
    };
  }
  if (controller === 'dctcp' && dctcp && windowBytes) {
    // There the window follows a rate, which starts at line rate and cannot pass it.
    const increase = Math.ceil(bytesIn(baseRttUs * PS_PER_US, dctcp.additiveIncreaseMbpsPerRtt / 1000));
    return {
      congestion: controller,
      dctcp: { gain: dctcp.gain, increase, firstWindow: windowBytes, largestWindow: windowBytes },
    };
  }
  throw new InputError(`transport: expected the settings of ${controller}; got nothing.`);
}

/** ns-3 has no timeout, so a flow that loses its tail hangs. Here it is never resent either, and is given up after a second. */
const NO_TIMEOUT = { timeout: '1s', timeoutDoublings: 0, retries: 0 };

export function fabricOfNs3(parameters: Ns3Parameters): FabricOverrides & { preset: string } {
  const { packet, switch: chip, transport, ack, recovery } = parameters;
  // ns-3 counts the telemetry among the headers.
  const telemetryBytes = transport.controller === 'hpcc' ? (transport.hpcc?.telemetryBytes ?? 0) : 0;
  return {
    preset: 'roce-1qp',
    ...convertCongestion(parameters),
    framing: {
      payload: packet.mtuPayloadBytes,
      header: packet.headerBytes - telemetryBytes,
      ack: packet.ackBytes - telemetryBytes,
      control: packet.ackBytes,
    },
    switch: {
      sharedBuffer: chip.sharedPoolBytes,
      spineBuffer: chip.spineSharedPoolBytes ?? chip.aggregationSharedPoolBytes,
      sharedFraction: chip.pfc.dynamicThreshold,
      controlPriority: ack.priorityAtSwitches,
    },
    ecn: convertEcn(chip.ecn),
    pfc: { resumeGap: chip.pfc.resumeGapBytes },
    recovery: {
      ackEvery: ack.intervalPackets * packet.mtuPayloadBytes,
      nackRepeat: `${recovery.nackRepeatUs}us`,
      ...NO_TIMEOUT,
    },
  };
}
