import { coordinatesOf } from '../shapes/grid.js';
import type { GridPlan, Topology } from '../topology.js';
import { addWay, noWays, type Routing, type Ways } from './routing.js';

/** The shortest signed steps along each dimension that lead from one place to another, with none before `firstDimension`. */
function shortestOffsets(
  { sizes, wraps, twisted }: GridPlan,
  from: number[],
  to: number[],
  firstDimension: number,
): number[][] {
  const side = Math.min(...sizes);
  let shortest: number[][] = [];
  let leastHops = Infinity;
  for (let code = 0; code < (wraps ? 3 ** sizes.length : 1); code++) {
    const turns = sizes.map((_, dimension) => [0, 1, -1][Math.floor(code / 3 ** dimension) % 3]);
    const isShifted =
      twisted && turns.filter((turn, dimension) => turn !== 0 && sizes[dimension] === side).length % 2 === 1;
    const offsets = sizes.map(
      (size, dimension) =>
        to[dimension] - from[dimension] + turns[dimension] * size + (isShifted && size > side ? side : 0),
    );
    const hops = offsets.reduce((sum, offset) => sum + Math.abs(offset), 0);
    if (hops > leastHops || offsets.slice(0, firstDimension).some((offset) => offset !== 0)) continue;
    shortest = hops < leastHops ? [offsets] : [...shortest, offsets];
    leastHops = hops;
  }
  return shortest;
}

/**
 * Dimension order. The phase is twice the dimension, plus one once the packet has taken that dimension's wrap link.
 * It then uses the second lane, which breaks the ring's cycle.
 */
export function gridRouting({ endpointCount }: Topology, plan: GridPlan): Routing {
  const { sizes, places, wraps } = plan;
  const waysFrom = (node: number, edge: number, phase: number): Ways => {
    const from = coordinatesOf(sizes, node - endpointCount);
    const ways = noWays();
    for (const offsets of shortestOffsets(plan, from, coordinatesOf(sizes, edge - endpointCount), phase >> 1)) {
      const dimension = offsets.findIndex((offset) => offset !== 0);
      const backward = offsets[dimension] < 0;
      const wrapped = phase === 2 * dimension + 1 || from[dimension] === (backward ? 0 : sizes[dimension] - 1);
      addWay(
        ways,
        places[2 * ((node - endpointCount) * sizes.length + dimension) + Number(backward)],
        2 * dimension + Number(wrapped),
      );
    }
    return ways;
  };
  return { lanes: wraps ? 2 : 1, laneOf: (phase) => phase & 1, waysFrom };
}
