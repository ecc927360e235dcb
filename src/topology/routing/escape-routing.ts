import { distancesTo } from '../distances.js';
import { farNodeOf, listPorts, type Topology } from '../topology.js';
import { addNextHop, EscapePhase, type NextHops, noNextHops } from './routing.js';

/** Up*-down* over the links that are left: it joins whatever they join, and needs only one lane. */
export class EscapeRouting {
  /** Switches in the order in which a search from the root of their part meets them. Up is toward the root. */
  private readonly order: number[] = [];
  private readonly depths: Int32Array;
  private readonly hopsByEdge = new Map<number, { descending: Float64Array; climbing: Float64Array }>();

  constructor(
    private readonly topology: Topology,
    private readonly dead: ReadonlySet<number>,
  ) {
    const { order } = this;
    const depths = new Int32Array(topology.nodeCount).fill(-1);
    for (let root = topology.nodeCount - 1; root >= topology.endpointCount; root--) {
      if (depths[root] >= 0) continue;
      depths[root] = order.push(root) - 1;
      for (let index = depths[root]; index < order.length; index++) {
        for (const [, far] of this.listLinks(order[index])) if (depths[far] < 0) depths[far] = order.push(far) - 1;
      }
    }
    this.depths = depths;
  }

  nextHopsFrom(node: number, edge: number, phase: number): NextHops {
    const { descending, climbing } = this.hopsByEdge.get(edge) ?? this.search(edge);
    const mayClimb = phase !== EscapePhase.Descending;
    const hops = (mayClimb ? climbing : descending)[node];
    const nextHops = noNextHops();
    for (const [port, far] of hops === Infinity ? [] : this.listLinks(node)) {
      const climbs = this.depths[far] < this.depths[node];
      if ((climbs && !mayClimb) || (climbs ? climbing : descending)[far] !== hops - 1) continue;
      addNextHop(
        nextHops,
        port - this.topology.firstPort[node],
        climbs ? EscapePhase.Climbing : EscapePhase.Descending,
      );
    }
    return nextHops;
  }

  private listLinks(node: number): [port: number, far: number][] {
    const { topology, dead } = this;
    return listPorts(topology, node)
      .map((port): [number, number] => [port, farNodeOf(topology, port)])
      .filter(([port, far]) => far >= topology.endpointCount && !dead.has(port));
  }

  private search(edge: number): { descending: Float64Array; climbing: Float64Array } {
    const { topology, depths, dead } = this;
    const descends = (port: number): boolean =>
      !dead.has(port) && depths[farNodeOf(topology, port)] > depths[topology.nodeOfPort[port]];
    const descending = distancesTo(topology, edge, (port) => (descends(port) ? 1 : Infinity));
    const climbing = descending.slice();
    for (const node of this.order) {
      for (const [, far] of this.listLinks(node)) {
        if (depths[far] < depths[node]) climbing[node] = Math.min(climbing[node], climbing[far] + 1);
      }
    }
    this.hopsByEdge.set(edge, { descending, climbing });
    return { descending, climbing };
  }
}
