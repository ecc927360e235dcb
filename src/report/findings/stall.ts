import type { BuiltScenario } from '../../build/build.js';
import { formatCount } from '../../core/format.js';
import { VirtualLane } from '../../engine/packet/record.js';
import { networkPortOffset } from '../../result/links.js';
import { FlowProgress, type Measurement, type OperationColumns } from '../../result/measurement.js';
import { findComponents } from '../../topology/distances.js';
import { bothWays } from '../../topology/faults.js';
import { portName } from '../../topology/names.js';
import { farNodeOf, type Topology } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';
import { groupsOf } from '../../workload/collectives/bundle.js';
import { destinationOf, listFlows, networkOf, OperationKind, type Program } from '../../workload/program.js';

const MOST_NAMED = 8;

function formatPorts(topology: Topology, ports: readonly number[], separator: string): string {
  const names = ports.slice(0, MOST_NAMED).map((port) => portName(topology, port));
  return (
    names.join(separator) + (ports.length > MOST_NAMED ? ` and ${formatCount(ports.length - MOST_NAMED)} more` : '')
  );
}

type Pair = readonly [source: number, destination: number];

/** The hosts that unfinished work on a network has to join; that which has started, first. */
function* listPendingPairs(program: Program, { phase }: OperationColumns, network: number): Generator<Pair> {
  const { source, destination, accessor } = program.connections;
  for (const wanted of [FlowProgress.Started, FlowProgress.Waiting]) {
    for (const flow of listFlows(program)) {
      if (phase[flow] === wanted && networkOf(program, flow) === network)
        yield [program.rank[flow], destinationOf(program, flow)];
    }
  }
  for (let operation = 0; operation < phase.length; operation++) {
    if (program.kind[operation] !== OperationKind.Bundle || phase[operation] !== FlowProgress.Started) continue;
    for (const { hosts, method, carriers } of groupsOf(program.bundles[program.connection[operation]])) {
      for (const [head, ...others] of method.domains) {
        if (carriers.inside.network === network) for (const other of others) yield [hosts[head], hosts[other]];
        if (carriers.across.network === network && method.domains.length > 1)
          for (const rank of [head, ...others]) yield [hosts[0], hosts[rank]];
      }
    }
  }
  for (const [connection, operation] of accessor.entries()) {
    if (phase[operation] === FlowProgress.Started && program.connections.network[connection] === network)
      yield [source[connection], destination[connection]];
  }
}

function describeCut({ topology, faults }: Network, pairs: Iterable<Pair>): string | undefined {
  const lasting = faults.filter(
    (fault) => (fault.lossRate === 1 || fault.pauses) && fault.endPs === Infinity && fault.periodPs === Infinity,
  );
  const dead = new Set(
    bothWays(
      topology,
      lasting.flatMap((fault) => [...fault.ports]),
    ),
  );
  const partOf = findComponents(topology, (port) => !dead.has(port));
  const pair = [...pairs].find(([source, destination]) => partOf(source) !== partOf(destination));
  if (pair === undefined) return undefined;
  const [cut] = pair
    .map((host) =>
      [...dead].filter(
        (port) =>
          partOf(topology.nodeOfPort[port]) === partOf(host) && partOf(farNodeOf(topology, port)) !== partOf(host),
      ),
    )
    .sort((left, right) => left.length - right.length);
  return `The network is partitioned: host${pair[0]} is cut off from host${pair[1]} at ${formatPorts(
    topology,
    cut.toSorted((left, right) => left - right),
    ', ',
  )}.`;
}

/** A cycle of held ports, each of which waits for packets that are queued at the next. */
function describeDeadlock(topology: Topology, waits: readonly number[]): string | undefined {
  const awaited = new Map<number, number[]>();
  for (let index = 0; index < waits.length; index += 2) {
    const sender =
      topology.peerOfPort[Math.floor(waits[index] / VirtualLane.Count)] * VirtualLane.Count +
      (waits[index] % VirtualLane.Count);
    awaited.set(sender, [...(awaited.get(sender) ?? []), waits[index + 1]]);
  }
  // What is left when all that leads nowhere has gone lies on a cycle, or leads to one.
  for (let size = -1; size !== awaited.size; ) {
    size = awaited.size;
    for (const [sender, next] of awaited) if (!next.some((lane) => awaited.has(lane))) awaited.delete(sender);
  }
  const lowestLeft = (lanes: Iterable<number>): number =>
    [...lanes].reduce((least, lane) => (awaited.has(lane) ? Math.min(least, lane) : least), Infinity);
  const trail: number[] = [];
  let lane = lowestLeft(awaited.keys());
  if (lane === Infinity) return undefined;
  for (; !trail.includes(lane); lane = lowestLeft(awaited.get(lane) ?? [])) trail.push(lane);
  const cycle = trail.slice(trail.indexOf(lane)).map((held) => Math.floor(held / VirtualLane.Count));
  return `Deadlock: flow control holds a cycle of ${cycle.length} links, each waiting for the next: ${formatPorts(topology, cycle, ' -> ')}.`;
}

function describeWeakness({ topology, fabric, faults }: Network): string | undefined {
  if (fabric.routing.reconvergencePs === Infinity && faults.some((fault) => fault.down && fault.endPs === Infinity)) {
    return 'Routes still lead into dead links, as they never reconverge.';
  }
  if (fabric.services.some(({ transport }) => transport.unreliable))
    return 'Unreliable delivery does not resend what is lost.';
  const isLossy =
    faults.some((fault) => fault.lossRate > 0 && fault.endPs === Infinity) ||
    topology.linkKinds.some((kind) => kind.hazard);
  return isLossy
    ? 'Its path keeps losing so many packets, to flaps or random loss, that resending makes no headway.'
    : undefined;
}

/** Why a run has stalled, if a network is the cause. */
export function stallCause(
  { program, networks, inUse }: BuiltScenario,
  { waits, operations }: Measurement,
): string | undefined {
  const topologies = networks.map(({ topology }) => topology);
  const blockages = networks.map((network, index) => {
    const first = networkPortOffset(topologies, index) * VirtualLane.Count;
    const own = waits
      .map((lane) => lane - first)
      .filter((lane) => lane >= 0 && lane < network.topology.peerOfPort.length * VirtualLane.Count);
    return (
      describeDeadlock(network.topology, own) ?? describeCut(network, listPendingPairs(program, operations, index))
    );
  });
  return [...blockages, ...networks.filter((_, index) => inUse[index]).map(describeWeakness)].find(Boolean);
}
