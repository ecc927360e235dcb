import { ClosRouter } from '../topology/routing/clos-router.js';
import type { Epoch } from '../topology/routing/route-map.js';
import { RouteMap, repairedWays } from '../topology/routing/route-map.js';
import type { Ways } from '../topology/routing/routing.js';
import { EscapePhase, fixedChoice, saltOf } from '../topology/routing/routing.js';
import { farNodeOf } from '../topology/topology.js';
import type { Network } from '../workload/cluster.js';

/** Beyond this many remembered entries, all are forgotten. */
const MOST_ENTRIES = 2 ** 20;

/** One network's routes at one time, followed from end to end as its switches would. Ports are the network's own. */
export class WayFinder {
  private readonly routes: RouteMap;
  private epoch: Epoch;
  private readonly entries = new Map<number, Ways>();
  private readonly routers: (ClosRouter | undefined)[] = [];
  private readonly isArithmetic: boolean;

  constructor(
    private readonly network: Network,
    private readonly seed: number,
    private readonly portOffset: number,
  ) {
    const { topology, faults, fabric } = network;
    this.routes = new RouteMap(topology, faults, fabric.routing);
    this.epoch = this.routes.epochAt(0);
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

  /** Visits the ports of a packet with this path key. False if it comes to a switch that has no route. */
  follow(source: number, destination: number, pathKey: number, visit: (port: number) => void): boolean {
    const { topology, fabric } = this.network;
    const { firstPort, peerOfPort, nodeOfPort, addressOfHost } = topology;
    const [edge, address] = [nodeOfPort[peerOfPort[destination]], addressOfHost[destination]];
    visit(source);
    for (let node = farNodeOf(topology, source), phase = 0; node !== edge; ) {
      let place: number;
      if (this.isArithmetic) place = this.routerOf(node).portFor(address, pathKey);
      else {
        const { places, phases, stride } = this.waysFrom(node, edge, phase);
        if (places.length === 0) return false;
        const index = fixedChoice(
          fabric.routing.fixed,
          pathKey,
          address,
          saltOf(this.seed, this.portOffset + firstPort[node]),
          places.length,
          stride,
        );
        [place, phase] = [places[index], phases[index]];
      }
      visit(firstPort[node] + place);
      node = farNodeOf(topology, firstPort[node] + place);
    }
    visit(peerOfPort[destination]);
    return true;
  }

  /**
   * Spreads traffic from `origins`, by switch, over the ways to the switch `edge`, in proportion to the ports'
   * capacities. With `detours`, over the longer ways too. False if some has no route.
   */
  spread(
    origins: ReadonlyMap<number, number>,
    edge: number,
    detours: boolean,
    capacityOf: (port: number) => number,
    visit: (port: number, bytes: number) => void,
  ): boolean {
    const { topology } = this.network;
    let front = new Map([...origins].map(([node, bytes]) => [node * EscapePhase.Count, bytes]));
    while (front.size > 0) {
      const next = new Map<number, number>();
      for (const [state, bytes] of front) {
        const node = Math.floor(state / EscapePhase.Count);
        if (node === edge) continue;
        const { places, phases, direct } = this.waysFrom(node, edge, state % EscapePhase.Count);
        const ports = places.slice(0, detours ? undefined : direct).map((place) => topology.firstPort[node] + place);
        const total = ports.reduce((sum, port) => sum + capacityOf(port), 0);
        if (total === 0) return false;
        for (const [index, port] of ports.entries()) {
          const [part, onward] = [
            (bytes * capacityOf(port)) / total,
            farNodeOf(topology, port) * EscapePhase.Count + phases[index],
          ];
          if (part === 0) continue;
          visit(port, part);
          next.set(onward, (next.get(onward) ?? 0) + part);
        }
      }
      front = next;
    }
    return true;
  }

  private routerOf(node: number): ClosRouter {
    const { topology } = this.network;
    this.routers[node - topology.endpointCount] ??= new ClosRouter(
      topology,
      node,
      saltOf(this.seed, this.portOffset + topology.firstPort[node]),
    );
    return this.routers[node - topology.endpointCount] as ClosRouter;
  }

  private waysFrom(node: number, edge: number, phase: number): Ways {
    const { topology } = this.network;
    const key = (node * topology.nodeCount + edge) * EscapePhase.Count + phase;
    const known = this.entries.get(key);
    if (known !== undefined) return known;
    if (this.entries.size >= MOST_ENTRIES) this.entries.clear();
    const ways = repairedWays(this.epoch, topology.firstPort[node], node, edge, phase);
    this.entries.set(key, ways);
    return ways;
  }
}
