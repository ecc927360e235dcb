import { COLLECTIVE_OPS, type Collective, type Method } from '../../protocol/collective/collective.js';
import { countRounds } from '../../protocol/collective/schedule.js';

interface Call {
  readonly collective: Collective;
  readonly method: Method;
  /** Set if each rank sends to only so many others at a time. */
  readonly concurrency?: number;
}

const LEAST_STEPS = 2;
/**
 * An all-to-all is shortened to messages of this size, and then to fewer peers. One that sends a few at a time keeps
 * larger messages, as small ones would not fill the queues.
 */
const LEAST_EXCHANGE = { bytes: 2 ** 18, windowedBytes: 2 ** 20, peers: 32, rounds: 8 };

/** Of the peers in other domains, those that a rank keeps in a share of an all-to-all. */
function peersIn({ collective, method, concurrency = Infinity }: Call, share: number): number {
  const { bytes, windowedBytes, peers, rounds } = LEAST_EXCHANGE;
  const { ranks, count, elementBytes } = collective;
  const [domainRanks, isWindowed] = [ranks / method.domains.length, concurrency < ranks - 1];
  const sizeShare = Math.min(1, ((isWindowed ? windowedBytes : bytes) * ranks) / (count * elementBytes));
  const wanted = Math.max(isWindowed ? rounds * concurrency : peers, ((ranks - domainRanks) * share) / sizeShare);
  return domainRanks * Math.min(method.domains.length - 1, Math.max(1, Math.round(wanted / domainRanks)));
}

/** Its steps or peers, if it keeps only some; and the share of its size that then gives `share` of the traffic. */
function stepsIn(call: Call, share: number): { steps: number | undefined; sizeShare: number } {
  const { collective, method } = call;
  const { op, ranks } = collective;
  const { laps } = COLLECTIVE_OPS[op];
  if (op === 'alltoall') {
    const [steps, all] = [peersIn(call, share), peersIn(call, Infinity)];
    if (steps < all) return { steps, sizeShare: (share * all) / steps };
  } else if (method.algorithm === 'ring' && laps !== undefined) {
    const steps = Math.max(LEAST_STEPS, Math.round(share * laps * (ranks - 1) * countRounds(collective, method)));
    return { steps, sizeShare: (share * laps * (ranks - 1)) / steps };
  }
  return { steps: undefined, sizeShare: share };
}

/**
 * A call with `share` of the traffic, by the method of the whole one. A ring takes fewer steps rather than smaller ones,
 * which would leave its links idle.
 */
export function shortened(call: Call, share: number): Call {
  const { collective, method } = call;
  if (share === 1) return { collective, method };
  const { ranks, count, counts } = collective;
  const { steps, sizeShare } = stepsIn(call, share);
  return {
    collective: {
      ...collective,
      count: Math.min(count, ranks * Math.ceil((sizeShare * count) / ranks)),
      counts: counts?.map((row) => row.map((entry) => Math.ceil(share * entry))),
    },
    method: { ...method, sampledSteps: steps },
  };
}
