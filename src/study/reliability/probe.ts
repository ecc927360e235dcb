import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import { bytesIn, PS_PER_MS, PS_PER_S, psPerByte } from '../../core/units.js';
import { portOffsetOf } from '../../result/links.js';
import { type Measurement, PortColumn, portValue } from '../../result/measurement.js';
import type { Part } from '../../result/reliability.js';
import { nodeName, portName } from '../../topology/names.js';
import { INTERNAL_TIER, linkOf, portsOf, type Topology } from '../../topology/topology.js';
import type { Hardware } from '../cost/hardware.js';
import { countScaleUp } from '../cost/inventory.js';
import { firstSwitchOf } from '../cost/media.js';
import type { Platform } from '../platform.js';
import type { Resolved } from '../resolve/resolve.js';
import type { RunOptions } from '../run.js';
import { type ProbeCluster, scaleOutProbe, scaleUpProbe } from './probe-cluster.js';
import type { NetworkReactions, PartReaction, Reactions, Trial } from './reactions.js';
import { type FaultInput, FLOWS_PER_HOST, type Round, resolveRounds, runRounds, type Traffic } from './rounds.js';
import { hasHosts, waysOf } from './ways.js';

/** Probes already made, by all that they depend on. Runs that share one probe each small cluster once. */
export type ProbeCache = Map<string, NetworkReactions>;

export interface ProbeRequest {
  readonly flapS: number;
  readonly trafficClass?: string;
  /** Whether the job uses the scale-out network, and the scale-up one. Default: both. */
  readonly inUse?: readonly boolean[];
}

/** Each has its own hashes and its own victim. The seeds are fixed, so that fabrics meet the same draws. */
const TRIALS = 3;
const MOST_HOSTS = 16;
/** A host sends this many round trips' worth in a round, so that rate decides its time more than delay. */
const ROUND_TRIPS = 5;
const ROUND_PACKETS = { least: 64, most: 768 };
/** Left idle after routes converge, so that what follows is the lasting state. */
const SETTLING_PS = 50 * PS_PER_MS;

/** The times of a probe. The delays count from the fault. */
interface Plan {
  readonly faultPs: number;
  readonly flapPs: number;
  readonly localRepairPs: number;
  readonly reconvergencePs: number;
  readonly roundTripPs: number;
  /** When each round is due. The last of a failure's is at `settledRounds`, and the rest serve only the flap. */
  readonly duePs: readonly number[];
  readonly settledRounds: number;
}

/** A round at each change that the fabric makes, and two where the first of them holds a transition. */
function planOf(
  faultPs: number,
  roundTripPs: number,
  flapPs: number,
  routing: Pick<Plan, 'localRepairPs' | 'reconvergencePs'>,
): Plan {
  const { localRepairPs, reconvergencePs } = routing;
  const repairsPs = [localRepairPs, reconvergencePs].filter(Number.isFinite);
  const settledPs = Math.ceil(1.25 * Math.max(0, ...repairsPs)) + SETTLING_PS;
  const delaysPs = [...repairsPs, settledPs, settledPs, flapPs].sort((left, right) => left - right);
  const duePs = [0, 0, ...delaysPs.map((delayPs) => faultPs + delayPs)];
  const settledRounds = duePs.lastIndexOf(faultPs + settledPs) + 1;
  return { faultPs, flapPs, localRepairPs, reconvergencePs, roundTripPs, duePs, settledRounds };
}

/** What a round takes beyond its healthy twin is a stall, and its pace holds for the idle time that follows it. */
function readTrial(plan: Plan, healthy: readonly Round[], rounds: readonly Round[] | undefined, downPs: number): Trial {
  if (rounds === undefined) return { isCutOff: true, stallS: 0, longestStallS: 0, phases: [] };
  const { faultPs, localRepairPs, reconvergencePs, roundTripPs } = plan;
  // Routes take as long to return to a link as they took to leave it.
  const overPs =
    faultPs + downPs + Math.max(0, ...[localRepairPs, reconvergencePs].filter((delayPs) => delayPs < downPs));
  const readings = rounds.map(({ startPs, endPs }, round) => {
    const healthyPs = healthy[round].endPs - healthy[round].startPs;
    const excessPs = endPs - startPs - healthyPs;
    // A pipelined collective does not wait for the last ACK of each step, as a round does.
    const sendingPs = Math.max(healthyPs - roundTripPs, healthyPs / 2);
    return {
      stallS: Math.max(0, excessPs) / PS_PER_S,
      stretch: Math.max(1, 1 + excessPs / sendingPs),
      isRerouted: reconvergencePs < downPs && startPs >= faultPs + reconvergencePs,
      durationS: (Math.min(overPs, rounds[round + 1]?.startPs ?? Infinity) - endPs) / PS_PER_S,
    };
  });
  const { stretch, isRerouted } = readings[readings.length - 1];
  return {
    isCutOff: false,
    stallS: readings.reduce((sum, { stallS }) => sum + stallS, 0),
    longestStallS: Math.max(...readings.map(({ stallS }) => stallS)),
    phases: readings
      .filter(({ durationS }) => durationS > 0 && durationS < Infinity)
      .map(({ stallS: _stallS, ...phase }) => phase),
    ...(downPs === Infinity && { lasting: { stretch, isRerouted } }),
  };
}

/** A link or a switch, and the ports by which it would show traffic. */
interface Victim {
  readonly part: Part;
  readonly ports: readonly number[];
  readonly name: () => string;
}

function victimsOf(topology: Topology): Victim[] {
  const victims: Victim[] = [];
  for (const [port, peer] of topology.peerOfPort.entries()) {
    const { tier } = linkOf(topology, port);
    const part = tier === 0 ? 'host link' : 'link between switches';
    if (port < peer && tier !== INTERNAL_TIER)
      victims.push({ part, ports: [port, peer], name: () => portName(topology, port) });
  }
  for (let node = firstSwitchOf(topology); node < topology.nodeCount; node++) {
    const part = hasHosts(topology, node) ? 'switch with hosts' : 'switch without hosts';
    victims.push({ part, ports: portsOf(topology, node), name: () => nodeName(topology, node) });
  }
  return victims;
}

function isLink(part: Part): boolean {
  return part === 'host link' || part === 'link between switches';
}

class NetworkProbe {
  private readonly index: number;
  private readonly topology: Topology;
  private readonly plan: Plan;
  private readonly flowBytes: number;

  /** `bare` is the cluster with traffic of no account. */
  constructor(
    private readonly cluster: ProbeCluster,
    private readonly hosts: readonly number[],
    private readonly bare: Resolved,
    flapS: number,
    private readonly options: RunOptions,
    private readonly platform: Platform,
  ) {
    this.index = bare.networks.length - 1;
    const { topology, fabric } = bare.networks[this.index];
    const { rateGbps } = linkOf(topology, 0);
    const roundTripPs =
      2 * bare.paths[this.index].longest().reduce((sum, hop) => sum + hop.link.latencyPs + hop.nodeLatencyPs, 0);
    const packets = (ROUND_TRIPS * bytesIn(roundTripPs, rateGbps)) / fabric.packetBytes;
    const hostBytes = fabric.packetBytes * Math.max(ROUND_PACKETS.least, Math.min(ROUND_PACKETS.most, packets));
    this.topology = topology;
    this.flowBytes = Math.round(hostBytes / FLOWS_PER_HOST);
    // A third of the way through the first round, with packets in flight.
    const faultPs = Math.round((hostBytes * psPerByte(rateGbps)) / 3);
    this.plan = planOf(faultPs, roundTripPs, Math.round(flapS * PS_PER_S), fabric.routing);
  }

  async react(linksFail: boolean): Promise<NetworkReactions> {
    const { topology, hosts, bare } = this;
    const victims = victimsOf(topology).filter(({ part }) => linksFail || !isLink(part));
    const parts = [...new Set(victims.map(({ part }) => part))];
    const found = parts.map((part) => ({ part, carryingShare: 0, failure: [] as Trial[], flap: [] as Trial[] }));
    for (let trial = 0; trial < TRIALS && parts.length > 0; trial++) {
      const { rounds: healthy, measurement } = await this.run(trial, this.plan.duePs, []);
      if (healthy === undefined) throw new InputError('its traffic does not finish even without a fault.');
      for (const reaction of found) {
        const all = victims.filter(({ part }) => part === reaction.part);
        const carrying = all.filter((victim) => this.carries(victim, measurement));
        reaction.carryingShare += carrying.length / all.length / TRIALS;
        if (carrying.length === 0) continue;
        const victim = carrying[Math.floor(((trial + 0.5) * carrying.length) / TRIALS)];
        reaction.failure.push(await this.strike(victim, trial, healthy, Infinity));
        if (isLink(victim.part)) reaction.flap.push(await this.strike(victim, trial, healthy, this.plan.flapPs));
      }
    }
    // Collectives use every link of a domain; and of a graph that is only partly driven, nothing is known to be idle.
    const isAllInUse = this.cluster.network === 'scale-up' || hosts.length < topology.endpointCount;
    const { links, switches } = waysOf(topology);
    const ways: Partial<Record<Part, number>> = { 'link between switches': links, 'switch without hosts': switches };
    const reactions = found.map(({ part, carryingShare, ...trials }): [Part, PartReaction] => [
      part,
      { ...trials, ways: ways[part], carryingShare: isAllInUse ? 1 : Math.min(1, carryingShare) },
    ]);
    const shape = this.index === 0 ? bare.built.summary : 'one scale-up domain';
    return { summary: `${counted(hosts.length, 'host')} on ${shape}`, parts: Object.fromEntries(reactions) };
  }

  private carries({ ports }: Victim, measurement: Measurement): boolean {
    const offset = portOffsetOf(
      this.bare.networks.map(({ topology }) => topology),
      this.index,
    );
    return ports.some((port) => portValue(measurement, offset + port, PortColumn.SentBytes) > 0);
  }

  private async strike(
    { part, name }: Victim,
    trial: number,
    healthy: readonly Round[],
    downPs: number,
  ): Promise<Trial> {
    const {
      plan,
      cluster: { network },
    } = this;
    const isFlap = downPs < Infinity;
    const when = { network, at: `${plan.faultPs}ps`, for: isFlap ? `${downPs}ps` : undefined };
    const fault: FaultInput = isLink(part)
      ? { kind: 'link-down', links: [name()], ...when }
      : { kind: 'switch-down', switches: [name()], ...when };
    const duePs = plan.duePs.slice(0, isFlap ? plan.duePs.lastIndexOf(plan.faultPs + downPs) + 1 : plan.settledRounds);
    return readTrial(plan, healthy, (await this.run(trial, duePs, [fault])).rounds, downPs);
  }

  private async run(trial: number, duePs: readonly number[], faults: FaultInput[]): ReturnType<typeof runRounds> {
    const { cluster, hosts, flowBytes, options, platform } = this;
    options.signal?.throwIfAborted();
    const traffic: Traffic = { hosts, flowBytes, duePs, seed: trial + 1 };
    const ran = await runRounds(await resolveRounds(cluster, traffic, faults, platform), traffic, options, platform);
    // An interrupted run must not be read as a cut.
    options.signal?.throwIfAborted();
    return ran;
  }
}

async function probeNetwork(
  cluster: ProbeCluster,
  flapS: number,
  linksFail: boolean,
  options: RunOptions,
  platform: Platform,
): Promise<NetworkReactions> {
  const key = JSON.stringify([cluster, flapS, linksFail]);
  const known = options.probes?.get(key);
  if (known) return known;
  const { accelerators } = cluster.scenario.cluster;
  const count = Math.min(accelerators, MOST_HOSTS);
  const hosts = Array.from({ length: count }, (_, place) => Math.floor((place * accelerators) / count));
  try {
    const bare = await resolveRounds(cluster, { hosts, flowBytes: 1, duePs: [0], seed: 1 }, [], platform);
    const reactions = await new NetworkProbe(cluster, hosts, bare, flapS, options, platform).react(linksFail);
    options.probes?.set(key, reactions);
    return reactions;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`a small ${cluster.network} network cannot be probed: ${error.message}`, ['reliability']);
  }
}

/** Simulates, packet by packet on small clusters, what flaps and dead parts do to this cluster's fabrics. */
export async function probeReactions(
  hardware: Hardware,
  { flapS, trafficClass, inUse = [true, true] }: ProbeRequest,
  options: RunOptions,
  platform: Platform,
): Promise<Reactions> {
  const { scaleUp } = hardware;
  const probe = (cluster: ProbeCluster, linksFail: boolean): Promise<NetworkReactions> =>
    probeNetwork(cluster, flapS, linksFail, options, platform);
  return {
    ...(inUse[0] && { scaleOut: await probe(scaleOutProbe(hardware, trafficClass), true) }),
    ...(inUse[1] &&
      scaleUp && {
        scaleUp: await probe(
          scaleUpProbe(scaleUp),
          countScaleUp(scaleUp).links.some(({ medium }) => medium !== 'board'),
        ),
      }),
  };
}
