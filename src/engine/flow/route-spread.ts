import { remembered } from '../../core/remembered.js';
import { ClosRouter } from '../../topology/routing/clos-router.js';
import { type Epoch, RouteMap, repairedNextHops } from '../../topology/routing/route-map.js';
import { deriveSalt, EscapePhase, fixedChoice, type NextHops } from '../../topology/routing/routing.js';
import { farNodeOf } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';

/** Beyond this many remembered entries, all are forgotten. */
const MOST_ENTRIES = 2 ** 20;

/** How strongly adaptive routing prefers a cheaper way. */
const THRIFT = 12;

/** A switch, as met on the way to one destination. */
interface Fork {
  readonly branches: { readonly port: number; readonly onward: Fork; readonly cost: number }[];
  /** Of its cheapest way. */
  cost: number;
  bytes: number;
}

/** One network's routes at one time, followed from end to end as its switches would. Ports are the network's own. */
export class WayFinder {
  private readonly routes: RouteMap;
  private epoch: Epoch;
  private readonly entries = new Map<number, NextHops>();
  private readonly routers: (ClosRouter | undefined)[] = [];
  private readonly isArithmetic: boolean;
  /** Whether a choice of next hop heeds the load beyond it. A host hears of its whole path. */
  private readonly seesOnward: boolean;
  private readonly numbers = new Map<object, number>();

  constructor(
    private readonly network: Network,
    private readonly seed: number,
    private readonly portOffset: number,
  ) {
    const { topology, faults, fabric } = network;
    this.routes = new RouteMap(topology, faults, fabric.routing);
    this.epoch = this.routes.epochAt(0);
    const { adaptive, reportIntervalPs } = fabric.routing;
    this.seesOnward =
      adaptive === 'off' || reportIntervalPs !== undefined || topology.plan.kind !== 'graph' || topology.plan.circuits;
    this.isArithmetic = topology.plan.kind === 'clos' && this.routes.isSteady && fabric.routing.fixed === 'hash';
  }

  /** Gives the time at which the routes next change. */
  moveTo(nowPs: number): number {
    if (nowPs >= this.epoch.untilPs) {
      this.epoch = this.routes.epochAt(nowPs);
      this.entries.clear();
    }
    return this.epoch.untilPs;
  }

  /** The same whenever the routes are. */
  get state(): string {
    const { table, seenDead } = this.epoch;
    return [table, seenDead].map((part) => remembered(this.numbers, part, () => this.numbers.size)).join('/');
  }

  /** Visits the ports of a packet with this path key. False if it comes to a switch that has no route. */
  follow(source: number, destination: number, pathKey: number, visit: (port: number) => void): boolean {
    const { topology, fabric } = this.network;
    const { firstPort, peerOfPort, nodeOfPort, addressOfHost } = topology;
    const [edge, address] = [nodeOfPort[peerOfPort[destination]], addressOfHost[destination]];
    visit(source);
    for (let node = farNodeOf(topology, source), phase = 0; node !== edge; ) {
      let portIndex: number;
      if (this.isArithmetic) portIndex = this.ensureRouter(node).portFor(address, pathKey);
      else {
        const { portIndices, phases, stride } = this.nextHopsFrom(node, edge, phase);
        if (portIndices.length === 0) return false;
        const index = fixedChoice(
          fabric.routing.fixed,
          pathKey,
          address,
          deriveSalt(this.seed, this.portOffset + firstPort[node]),
          portIndices.length,
          stride,
        );
        [portIndex, phase] = [portIndices[index], phases[index]];
      }
      visit(firstPort[node] + portIndex);
      node = farNodeOf(topology, firstPort[node] + portIndex);
    }
    visit(peerOfPort[destination]);
    return true;
  }

  /**
   * Spreads traffic from `origins`, by switch, over the next hops to the switch `edge`, in proportion to the ports'
   * capacities; with `costOf`, mostly over the cheapest next hops. False if some has no route.
   */
  spread(
    origins: ReadonlyMap<number, number>,
    edge: number,
    capacities: Float64Array,
    costOf: ((port: number) => number) | undefined,
    visit: (port: number, bytes: number) => void,
  ): boolean {
    const { topology } = this.network;
    const forks = new Map<number, Fork>();
    const arrived: Fork = { branches: [], cost: 0, bytes: 0 };
    // Each comes after all those that it leads to.
    const finished: Fork[] = [];
    const forkAt = (node: number, phase: number): Fork => {
      const known = node === edge ? arrived : forks.get(node * EscapePhase.Count + phase);
      if (known !== undefined) return known;
      const fork: Fork = { branches: [], cost: Infinity, bytes: 0 };
      forks.set(node * EscapePhase.Count + phase, fork);
      const { portIndices, phases } = this.nextHopsFrom(node, edge, phase);
      for (const [index, portIndex] of portIndices.entries()) {
        const port = topology.firstPort[node] + portIndex;
        const onward = capacities[port] > 0 ? forkAt(farNodeOf(topology, port), phases[index]) : undefined;
        if (onward === undefined || onward.cost === Infinity) continue;
        fork.branches.push({ port, onward, cost: (costOf?.(port) ?? 1) + (this.seesOnward ? onward.cost : 0) });
      }
      fork.cost = fork.branches.reduce((least, { cost }) => Math.min(least, cost), Infinity);
      finished.push(fork);
      return fork;
    };
    for (const [node, bytes] of origins) {
      if (bytes <= 0) continue;
      if (forkAt(node, 0).cost === Infinity) return false;
      forkAt(node, 0).bytes += bytes;
    }
    for (const { branches, cost: leastCost, bytes } of finished.reverse()) {
      const weights = branches.map(({ port, cost }) => capacities[port] * (costOf ? (leastCost / cost) ** THRIFT : 1));
      const total = weights.reduce((sum, weight) => sum + weight, 0);
      for (const [index, { port, onward }] of branches.entries()) {
        const part = (bytes * weights[index]) / total;
        onward.bytes += part;
        if (part > 0) visit(port, part);
      }
    }
    return true;
  }

  private ensureRouter(node: number): ClosRouter {
    const { topology } = this.network;
    this.routers[node - topology.endpointCount] ??= new ClosRouter(
      topology,
      node,
      deriveSalt(this.seed, this.portOffset + topology.firstPort[node]),
    );
    return this.routers[node - topology.endpointCount] as ClosRouter;
  }

  private nextHopsFrom(node: number, edge: number, phase: number): NextHops {
    const { topology } = this.network;
    const key = (node * topology.nodeCount + edge) * EscapePhase.Count + phase;
    const known = this.entries.get(key);
    if (known !== undefined) return known;
    if (this.entries.size >= MOST_ENTRIES) this.entries.clear();
    const nextHops = repairedNextHops(this.epoch, topology.firstPort[node], node, edge, phase);
    this.entries.set(key, nextHops);
    return nextHops;
  }
}
