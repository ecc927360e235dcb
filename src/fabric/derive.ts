import { InputError } from '../core/errors.js';
import { formatBytes } from '../core/format.js';
import { bytesIn, PS_PER_US, parseBytes, parseTimePs, psPerByte } from '../core/units.js';
import type { DcqcnSettings } from '../protocol/congestion/dcqcn.js';
import type { CreditSettings, Framing } from '../protocol/settings.js';
import { type DepthScale, depthBytes, type PortDepth, parseDepth } from './depth.js';
import { type Depth, type FabricDescription, usesReceiverCredit } from './description.js';
import { type EcnSettings, type Fabric, MAX_PACKET_BYTES, type SwitchSettings } from './fabric.js';

/** One step of a path, as far as a fabric needs to know it. */
export interface PathStep {
  readonly link: { readonly rateGbps: number; readonly latencyPs: number };
  readonly nodeLatencyPs: number;
}

export interface NetworkFacts {
  readonly longestPath: readonly PathStep[];
  readonly oversubscription: number;
}

/** The network's scales, from which `auto` settings follow. */
interface Scales extends DepthScale {
  readonly lineRateGbps: number;
  readonly rttPs: number;
  readonly links: number;
}

const QUEUE_BDPS_WITHOUT_TRIMMING = 5;
const TIMEOUT_MARGIN_PS = 15 * PS_PER_US;
const TIMEOUT_QUEUES = 6;
/** InfiniBand's timeouts are this, times a power of two. */
const TIMEOUT_UNIT_PS = 4.096 * PS_PER_US;
const NACK_REPEAT_PS = 500 * PS_PER_US;

function refuse(path: string[], reason: string): never {
  throw new InputError(reason, ['fabric', ...path]);
}

/** A full packet out and its ACK back, with no link counted as faster than the host's. */
export function unloadedRttPs(path: readonly PathStep[], { payloadBytes, headerBytes, ackBytes }: Framing): number {
  let rttPs = 0;
  for (const { link, nodeLatencyPs } of path) {
    const perBytePs = psPerByte(Math.min(link.rateGbps, path[0].link.rateGbps));
    rttPs += 2 * (link.latencyPs + nodeLatencyPs) + (payloadBytes + headerBytes + ackBytes) * perBytePs;
  }
  return Math.ceil(rttPs);
}

function framingOf({ framing }: FabricDescription): Framing {
  const payloadBytes = parseBytes(framing.payload);
  const headerBytes = parseBytes(framing.header);
  if (payloadBytes + headerBytes > MAX_PACKET_BYTES) {
    refuse(['framing', 'payload'], `a packet with its header may be at most ${MAX_PACKET_BYTES} bytes.`);
  }
  return {
    payloadBytes,
    headerBytes,
    ackBytes: parseBytes(framing.ack),
    controlBytes: parseBytes(framing.control),
    trimmedBytes: parseBytes(framing.trimmed),
    padLastPacket: framing.padLastPacket,
  };
}

/** A depth that has to hold at least one packet; nothing if it is `auto`. */
function roomFor(path: string[], depth: Depth, scales: Scales): PortDepth | undefined {
  if (depth === 'auto') return undefined;
  const parsed = parseDepth(depth, scales);
  if (depthBytes(parsed, scales.lineRateGbps) < scales.packetBytes) {
    refuse(path, `expected room for at least one packet of ${scales.packetBytes} bytes; got "${depth}".`);
  }
  return parsed;
}

function switchOf({ switch: chosen }: FabricDescription, scales: Scales): SwitchSettings {
  const usualQueue = parseDepth(`${chosen.trimming ? 1 : QUEUE_BDPS_WITHOUT_TRIMMING}bdp`, scales);
  const queue = roomFor(['switch', 'queue'], chosen.queue, scales) ?? usualQueue;
  const size = roomFor(['switch', 'sharedBuffer'], chosen.sharedBuffer, scales) ?? usualQueue;
  const twoQueues = { bytes: 2 * queue.bytes, drainPs: 2 * queue.drainPs };
  return {
    cutThrough: chosen.forwarding === 'cut-through',
    shared: chosen.buffer === 'shared' ? { size, fraction: chosen.sharedFraction } : undefined,
    queue,
    eitherVictim: chosen.overflowVictim === 'either',
    controlPriority: chosen.controlPriority,
    controlQueue: roomFor(['switch', 'controlQueue'], chosen.controlQueue, scales) ?? twoQueues,
    trimming: chosen.trimming,
  };
}

function ecnOf(description: FabricDescription, buffers: SwitchSettings, scales: Scales): EcnSettings | undefined {
  const { ecn } = description;
  const { lineRateGbps, packetBytes } = scales;
  if (!ecn.enabled) return undefined;
  const queueBytes = depthBytes(buffers.shared?.size ?? buffers.queue, lineRateGbps);
  // A queue shorter than the bandwidth-delay product must still mark before it overflows.
  const span = { packetBytes, bdpPackets: Math.min(scales.bdpPackets, Math.floor(queueBytes / packetBytes)) };
  const min = ecn.min === 'auto' ? parseDepth('0.2bdp', span) : parseDepth(ecn.min, scales);
  const max = ecn.max === 'auto' ? parseDepth('0.8bdp', span) : parseDepth(ecn.max, scales);
  const [minBytes, maxBytes] = [depthBytes(min, lineRateGbps), depthBytes(max, lineRateGbps)];
  if (minBytes > maxBytes) {
    refuse(['ecn', 'min'], `${formatBytes(minBytes)} is above ecn.max, ${formatBytes(maxBytes)}.`);
  }
  if (minBytes > queueBytes) {
    refuse(
      ['ecn', 'min'],
      `${formatBytes(minBytes)} is more than the queue's ${formatBytes(queueBytes)}, so nothing would be marked.`,
    );
  }
  const lastHop = ecn.lastHop === 'auto' ? !usesReceiverCredit(description) : ecn.lastHop;
  return { min, max, maxProbability: ecn.maxProbability, lastHop };
}

/** Outlasts the queues that a packet can meet: every port's on the path, or a whole shared buffer. */
function usualTimeoutPs(buffers: SwitchSettings, { lineRateGbps, rttPs, links }: Scales): number {
  const drainPs = depthBytes(buffers.shared?.size ?? buffers.queue, lineRateGbps) * psPerByte(lineRateGbps);
  if (drainPs === Infinity) refuse(['recovery', 'timeout'], 'an unlimited buffer needs a timeout to be given.');
  if (buffers.shared === undefined) {
    return Math.ceil(Math.max(2 * rttPs, TIMEOUT_MARGIN_PS + Math.max(TIMEOUT_QUEUES, links) * drainPs));
  }
  return Math.round(TIMEOUT_UNIT_PS * 2 ** Math.ceil(Math.log2((2 * rttPs + drainPs) / TIMEOUT_UNIT_PS)));
}

function creditOf(description: FabricDescription, { oversubscription }: NetworkFacts): CreditSettings | undefined {
  const { credit, congestion } = description;
  if (!usesReceiverCredit(description)) return undefined;
  const scaled = credit.scaling === 'auto' ? congestion === 'receiver-credit' && oversubscription > 1 : credit.scaling;
  const scaling = {
    increase: credit.scalingIncrease,
    decrease: credit.scalingDecrease,
    gain: credit.scalingGain,
    leastShare: oversubscription > 1 ? Math.max(0.01, 0.9 / oversubscription) : 0.01,
  };
  return {
    quantumBytes: parseBytes(credit.quantum),
    grantBytes: parseBytes(credit.grant),
    rateShare: credit.rateShare,
    scaling: scaled ? scaling : undefined,
  };
}

function dcqcnOf({ dcqcn }: FabricDescription, lineRateGbps: number): DcqcnSettings {
  return {
    gain: dcqcn.gain,
    alphaPeriodPs: parseTimePs(dcqcn.alphaPeriod),
    increasePeriodPs: parseTimePs(dcqcn.increasePeriod),
    increaseBytes: parseBytes(dcqcn.increaseBytes),
    fastRecoverySteps: dcqcn.fastRecoverySteps,
    additiveGbps: dcqcn.additiveShare * lineRateGbps,
    hyperGbps: dcqcn.hyperShare * lineRateGbps,
    leastGbps: dcqcn.leastShare * lineRateGbps,
    clampTarget: dcqcn.clampTarget,
  };
}

/** Turns a description into numbers, working out every `auto` from the network that it is to run on. */
export function deriveFabric(
  description: FabricDescription,
  network: NetworkFacts,
  parameters: Fabric['parameters'],
): Fabric {
  const { recovery, nscc, pfc } = description;
  const framing = framingOf(description);
  const packetBytes = framing.payloadBytes + framing.headerBytes;
  const lineRateGbps = network.longestPath[0].link.rateGbps;
  const rttPs = unloadedRttPs(network.longestPath, framing);
  const bdpPackets = Math.ceil(bytesIn(rttPs, lineRateGbps) / packetBytes);
  const scales = { packetBytes, bdpPackets, lineRateGbps, rttPs, links: network.longestPath.length };
  const buffers = switchOf(description, scales);
  const timeOr = (time: Depth, usualPs: () => number): number => (time === 'auto' ? usualPs() : parseTimePs(time));
  const depthOrUnset = (depth: Depth): PortDepth | undefined =>
    depth === 'auto' ? undefined : parseDepth(depth, scales);
  const targetDelayPs = timeOr(nscc.targetDelay, () => Math.round(buffers.trimming ? 0.75 * rttPs : rttPs));
  const initialWindow = roomFor(['initialWindow'], description.initialWindow, scales);
  const timeoutPs = timeOr(recovery.timeout, () => usualTimeoutPs(buffers, scales));
  if (timeoutPs < rttPs) {
    refuse(
      ['recovery', 'timeout'],
      `expected at least the round trip of ${rttPs / PS_PER_US}us; got "${recovery.timeout}".`,
    );
  }
  return {
    transport: {
      framing,
      lineRateGbps,
      networkRttPs: rttPs,
      targetDelayPs,
      ordered: description.delivery === 'ordered',
      ackEveryBytes: parseBytes(recovery.ackEvery),
      timeoutPs,
      timeoutDoublings: recovery.timeoutDoublings,
      fastRecovery: recovery.fast,
      nackRepeatPs: timeOr(recovery.nackRepeat, () => Math.max(2 * rttPs, Math.min(NACK_REPEAT_PS, timeoutPs / 2))),
      noticeIntervalPs: description.congestion === 'dcqcn' ? parseTimePs(description.dcqcn.noticeInterval) : undefined,
      credit: creditOf(description, network),
    },
    packetBytes,
    balancer: description.balancer,
    entropyValues: description.entropyValues,
    congestion: description.congestion,
    initialWindowBytes: initialWindow && depthBytes(initialWindow, lineRateGbps),
    baseRttFromOwnPath: nscc.baseRtt === 'own-path',
    nscc: {
      targetDelayPs,
      quickAdaptGate: nscc.quickAdaptGate,
      baseRttFromNacks: nscc.baseRttFromNacks,
      ignoreLastHopTrims: usesReceiverCredit(description),
    },
    dcqcn: dcqcnOf(description, lineRateGbps),
    parameters,
    switch: buffers,
    ecn: ecnOf(description, buffers, scales),
    pfc:
      description.link === 'pfc'
        ? {
            xoff: depthOrUnset(pfc.xoff),
            resumeGapBytes: parseBytes(pfc.resumeGap),
            headroom: depthOrUnset(pfc.headroom),
          }
        : undefined,
    sendDelayPs: parseTimePs(description.nic.sendDelay),
    receiveDelayPs: parseTimePs(description.nic.receiveDelay),
  };
}
