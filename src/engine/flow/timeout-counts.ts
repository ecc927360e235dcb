import type { Service } from '../../fabric/fabric.js';
import { BUFFER_SLOTS, COLLECTIVE_OPS } from '../../protocol/collective/collective.js';
import type { Network } from '../../workload/cluster.js';
import { type Bundle, estimateBundleSize, groupsOf } from '../../workload/collectives/bundle.js';

/** A transfer as a grid of connections and steps, in which a step needs the one before from the rank before. */
interface Shape {
  readonly connections: number;
  readonly steps: number;
  /** A connection goes on until its chunks in flight are used up, so the timeouts of one such burst overlap. */
  readonly bursts: number;
  readonly connectionPackets: number;
  /** Of all its connections, on the network that loses them. */
  readonly packets: number;
}

/** Below this chance a further timeout of the same packet is left out. */
const NEGLIGIBLE_CHANCE = 1e-3;
const MOST_REPEATS = 64;
/** Of more timeouts than this on one queue pair, the count has a normal distribution. */
const MANY_TIMEOUTS = 24;

export function shapeOfSend(bytes: number, { packetBytes }: Service): Shape {
  const packets = bytes / packetBytes;
  return { connections: 1, steps: 1, bursts: 1, connectionPackets: packets, packets };
}

function countSteps({ collective: { op, ranks }, method: { algorithm, sampledSteps } }: Bundle): number {
  const laps = COLLECTIVE_OPS[op].laps ?? 1;
  if (algorithm === 'ring') return sampledSteps ?? laps * (ranks - 1);
  return algorithm === 'direct' || algorithm === 'rail' ? laps : laps * Math.ceil(Math.log2(ranks));
}

export function shapeOfCall(
  bundle: Bundle,
  connectionBytes: number,
  { packetBytes }: Service,
  networks: readonly Network[],
): Shape {
  const { request, method, hosts } = bundle;
  const { length: groups } = groupsOf(bundle);
  const { packetsAcross, packets } = estimateBundleSize(bundle, networks);
  const bursts = request ? Math.max(1, connectionBytes / (BUFFER_SLOTS * method.chunkBytes)) : 1;
  const peers = method.algorithm === 'direct' || method.algorithm === 'rail' ? hosts.length - 1 : 1;
  return {
    connections: groups * hosts.length * peers * method.channels,
    steps: Math.max(bursts, countSteps(bundle)),
    bursts,
    connectionPackets: connectionBytes / packetBytes,
    packets: groups * (packetsAcross || packets),
  };
}

/** Poisson's distribution. */
function chanceOfAtMost(count: number, mean: number): number {
  let [term, sum] = [Math.exp(-mean), 0];
  for (let events = 0; events <= count; term *= mean / ++events) sum += term;
  return sum;
}

/** Of losses whose timers run together, the timeouts of the unluckiest. If they are spread over `pairs`, each one's add up. */
function expectLongestWait(losses: number, repeatChance: number, pairs = 0): number {
  const mean = pairs > 0 ? losses / pairs : 0;
  if (mean > MANY_TIMEOUTS) {
    const ofFewer = expectLongestWait(MANY_TIMEOUTS * pairs, 0, pairs);
    return mean + (ofFewer - MANY_TIMEOUTS) * Math.sqrt(mean / MANY_TIMEOUTS);
  }
  let timeouts = 0;
  for (let repeat = 0, left = losses; repeat < MOST_REPEATS; repeat++, left *= repeatChance) {
    const ofPair = 1 - chanceOfAtMost(repeat, mean) ** pairs;
    const chance = Math.max(ofPair, 1 - Math.exp(-left));
    timeouts += chance;
    if (chance < NEGLIGIBLE_CHANCE) break;
  }
  return timeouts;
}

/** The timeouts that one stall lasts for: the packet may be lost again, and the wait then doubles. */
function expectBackoff(rate: number, doublings: number): number {
  let timeouts = 0;
  for (let repeat = 0; repeat < MOST_REPEATS; repeat++) timeouts += rate ** repeat * 2 ** Math.min(repeat, doublings);
  return timeouts;
}

/** The timeouts in a row that a transfer waits for, if it loses `lostPackets` and its worst link `worstRate` of them. */
export function expectTimeouts(
  { connections, steps, bursts, connectionPackets, packets }: Shape,
  { transport: { ordered, nackRepeatPs, timeoutDoublings }, queuePairs }: Service,
  lostPackets: number,
  worstRate: number,
  sendingPs: number,
): number {
  const rate = Math.min(1, Math.max(worstRate, lostPackets / packets));
  const repeatChance = 1 - (1 - rate) ** 2;
  // In order, the next packet shows a gap, unless the NACK or the resend is lost too late for the NACK to be repeated.
  const unseenShare = ordered ? repeatChance * Math.min(1, (nackRepeatPs * bursts) / sendingPs) : 1;
  // Nor does anything follow a queue pair's last packet or last ACK.
  const lastShare = ordered ? Math.min(1, (2 * queuePairs) / connectionPackets) : 0;
  const [unseen, last] = [unseenShare * lostPackets, lastShare * lostPackets];
  const ofQueuePairs = (losses: number, pairs: number): number =>
    ordered
      ? expectLongestWait(losses, repeatChance, pairs) * expectBackoff(rate, timeoutDoublings)
      : expectLongestWait(losses, repeatChance);
  if (steps === 1) return ofQueuePairs(unseen + last, connections * queuePairs);
  // A stall takes many steps to reach far ranks, so theirs overlap. Through a grid in which a cell stalls with the
  // chance p, the worst way meets about the square root of p in each step (Ulam's problem).
  const overGrid = steps * Math.sqrt(1 - Math.exp(-unseen / (connections * steps)));
  const onWorstLink = bursts * ofQueuePairs((unseenShare * rate * connectionPackets) / bursts, queuePairs);
  const midway = Math.max(
    expectLongestWait(unseen, repeatChance),
    Math.min(unseen, overGrid),
    Math.min(unseen * expectBackoff(rate, timeoutDoublings), onWorstLink),
  );
  return midway + expectLongestWait(last, repeatChance);
}
