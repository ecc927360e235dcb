import { remembered } from '../../core/remembered.js';
import { distancesTo, hopDelaysPs } from '../distances.js';
import { farNodeOf, type GraphPlan, listPorts, type Topology } from '../topology.js';
import { addNextHop, type NextHops, noNextHops, type Routing } from './routing.js';

const LANES = 2;

/** Switches in order of their distance from the nearest host, and then of their number. */
function rankSwitches(topology: Topology): Float64Array {
  const { endpointCount, nodeCount } = topology;
  const ranks = new Float64Array(nodeCount).map((_, node) => (node < endpointCount ? node : Infinity));
  const queue = [...topology.addressOfHost.keys()];
  for (const node of queue) {
    for (const port of listPorts(topology, node)) {
      const far = farNodeOf(topology, port);
      if (ranks[far] !== Infinity) continue;
      ranks[far] = ranks[node] - node + nodeCount + far;
      queue.push(far);
    }
  }
  return ranks;
}

/**
 * The paths of least delay. Any cycle has a valley, where it stops falling in rank and rises again, so a packet takes
 * the next lane at each. Its phase is 1, plus two for each valley so far, plus one while it is falling.
 */
export function graphRouting(topology: Topology, { circuits }: GraphPlan, countsValleys: boolean): Routing {
  const { firstPort, endpointCount } = topology;
  const ranks = rankSwitches(topology);
  const delaysPs = hopDelaysPs(topology);
  const distancesByEdge = new Map<number, Float64Array>();
  const laneOf = (phase: number): number => Math.max(0, (phase - 1) >> 1);
  const nextHopsFrom = (node: number, edge: number, phase: number): NextHops => {
    const distances = remembered(distancesByEdge, edge, () =>
      distancesTo(topology, edge, (port) => delaysPs[port]).slice(endpointCount),
    );
    const delayPsFrom = (switchNode: number): number => distances[switchNode - endpointCount];
    const nextHops = noNextHops();
    for (const detours of circuits && phase === 0 ? [false, true] : [false]) {
      for (const port of listPorts(topology, node)) {
        const far = farNodeOf(topology, port);
        if (far < endpointCount || delayPsFrom(far) + (detours ? 0 : delaysPs[port]) !== delayPsFrom(node)) continue;
        const falls = ranks[far] < ranks[node];
        const lane = laneOf(phase) + Number(countsValleys && !falls && phase > 0 && phase % 2 === 0);
        if (lane < LANES) addNextHop(nextHops, port - firstPort[node], 1 + 2 * lane + Number(falls), detours);
      }
    }
    return nextHops;
  };
  return { laneWeights: new Array(LANES).fill(1), laneOf, nextHopsFrom };
}
