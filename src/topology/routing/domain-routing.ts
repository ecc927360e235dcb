import { type DomainsPlan, farNodeOf, listPorts, type Topology } from '../topology.js';
import { addNextHop, type NextHops, noNextHops, type Routing } from './routing.js';

/** The next host on the way. A packet goes back through the rows, along one, then forward: so no cycle, and no gap in a short last row. */
function nextInGrid({ size, columns }: DomainsPlan, from: number, to: number): number {
  const [fromRow, toRow] = [from, to].map((host) => Math.floor((host % size) / columns));
  const sideways = Math.sign(((to % size) % columns) - ((from % size) % columns));
  return from + (toRow < fromRow ? -columns : sideways || columns);
}

/** Every link to the next node is a next hop. A bridge on a switched domain has all of its links to choose from. */
export function domainRouting(topology: Topology, plan: DomainsPlan): Routing {
  const { endpointCount, firstPort } = topology;
  const nextHopsFrom = (node: number, edge: number): NextHops => {
    const isBridge = node < 2 * endpointCount;
    const next =
      plan.shape === 'grid' ? endpointCount + nextInGrid(plan, node - endpointCount, edge - endpointCount) : edge;
    const nextHops = { ...noNextHops(), stride: isBridge ? 1 : plan.switches };
    for (const port of listPorts(topology, node)) {
      const far = farNodeOf(topology, port);
      if (far === next || far >= 2 * endpointCount) addNextHop(nextHops, port - firstPort[node], 0);
    }
    return nextHops;
  };
  return { laneWeights: [1], laneOf: () => 0, nextHopsFrom };
}
