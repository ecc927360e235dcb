import { InputError, underKey } from '../core/errors.js';
import { counted } from '../core/format.js';
import type { Random } from '../core/random.js';
import { findNode, findPorts } from './names.js';
import { linkOf, type Topology } from './topology.js';

/** A fault, placed on ports. A packet meets the faults that hold when its transmission starts. */
export interface LinkFault {
  readonly ports: Int32Array;
  readonly startPs: number;
  readonly endPs: number;
  /** Between start and end the fault holds for the first `activePs` of every `periodPs`; both Infinity if steady. */
  readonly periodPs: number;
  readonly activePs: number;
  /** The chance of losing a packet; 1 for a dead link. */
  readonly lossRate: number;
  /** The share of the link's rate that remains. */
  readonly rateShare: number;
  /** Whether the port's queue and marking thresholds shrink with its rate, as under htsim's `-failed`. */
  readonly scalesQueue: boolean;
}

/** Which links or switches a fault hits. With nothing set, all of them. */
export interface FaultTarget {
  readonly tier?: number;
  readonly count?: number;
  readonly names?: readonly string[];
  /** Only from the first node named to the second; for links chosen by tier, only toward the top. */
  readonly oneWay?: boolean;
}

function pick(candidates: number[], count: number | undefined, noun: string, random: Random): number[] {
  if (count === undefined) return candidates;
  if (count > candidates.length) {
    throw new InputError(`expected at most the ${counted(candidates.length, noun)} there; got ${count}.`, ['count']);
  }
  random.shuffle(candidates);
  return candidates.slice(0, count);
}

function checkTier(topology: Topology, tier: number | undefined): void {
  const top = Math.max(...topology.linkKinds.map((kind) => kind.tier));
  if (tier !== undefined && tier > top) {
    throw new InputError(`expected a tier of this topology, 0 to ${top}; got ${tier}.`, ['tier']);
  }
}

function bothWays(topology: Topology, ports: readonly number[]): Int32Array {
  return Int32Array.from(new Set(ports.flatMap((port) => [port, topology.peerOfPort[port]])));
}

export function portsOfLinks(topology: Topology, target: FaultTarget, random: Random): Int32Array {
  const { tier, names } = target;
  checkTier(topology, tier);
  const candidates = names?.flatMap((name, index) => underKey(['links', index], () => findPorts(topology, name))) ?? [];
  for (let port = 0; names === undefined && port < topology.peerOfPort.length; port++) {
    const inTier = tier === undefined || linkOf(topology, port).tier === tier;
    if (inTier && port < topology.peerOfPort[port]) candidates.push(port);
  }
  const ports = pick([...new Set(candidates)], target.count, 'link', random);
  return target.oneWay ? Int32Array.from(ports) : bothWays(topology, ports);
}

/** A switch is of the tier of its downward links: 0 for a leaf, 1 for a spine. */
export function portsOfSwitches(topology: Topology, target: FaultTarget, random: Random): Int32Array {
  const { tier, names } = target;
  const { firstPort } = topology;
  checkTier(topology, tier);
  const candidates = names?.map((name, index) => underKey(['switches', index], () => findNode(topology, name))) ?? [];
  for (let node = topology.endpointCount; names === undefined && node < topology.nodeCount; node++) {
    if (tier === undefined || linkOf(topology, firstPort[node]).tier === tier) candidates.push(node);
  }
  const ports = pick([...new Set(candidates)], target.count, 'such node', random).flatMap((node) =>
    Array.from({ length: firstPort[node + 1] - firstPort[node] }, (_, index) => firstPort[node] + index),
  );
  return bothWays(topology, ports);
}
