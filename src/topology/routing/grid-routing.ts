import { toCoordinates } from '../shapes/grid.js';
import type { GridPlan, Topology } from '../topology.js';
import { addNextHop, type NextHops, noNextHops, type Routing } from './routing.js';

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

/** A phase is 1, plus four times the dimension that the packet last moved along, plus these. */
enum Step {
  Continued = 1,
  Wrapped = 2,
  Count = 4,
}

/** If newcomers had an even share, a full ring would choke the packets already on it, and lose half its throughput. */
const THROUGH_WEIGHT = 16;

/**
 * Dimension order. A packet enters each dimension in a lane that gives way, goes on in a second, and in a third once
 * it has taken the wrap link, which breaks the ring's cycle.
 */
export function gridRouting({ endpointCount }: Topology, plan: GridPlan): Routing {
  const { sizes, places, wraps } = plan;
  const stepOf = (phase: number): number => (phase - 1) % Step.Count;
  const nextHopsFrom = (node: number, edge: number, phase: number): NextHops => {
    const from = toCoordinates(sizes, node - endpointCount);
    const lastDimension = Math.floor((phase - 1) / Step.Count);
    const nextHops = noNextHops();
    for (const offsets of shortestOffsets(
      plan,
      from,
      toCoordinates(sizes, edge - endpointCount),
      Math.max(0, lastDimension),
    )) {
      const dimension = offsets.findIndex((offset) => offset !== 0);
      const backward = offsets[dimension] < 0;
      const wrap = from[dimension] === (backward ? 0 : sizes[dimension] - 1) ? Step.Wrapped : 0;
      const step = dimension === lastDimension ? stepOf(phase) | Step.Continued | wrap : wrap;
      addNextHop(
        nextHops,
        places[2 * ((node - endpointCount) * sizes.length + dimension) + Number(backward)],
        1 + Step.Count * dimension + step,
      );
    }
    return nextHops;
  };
  const laneOf = (phase: number): number =>
    stepOf(phase) & Step.Continued ? 1 + Number(stepOf(phase) > Step.Continued) : 0;
  return { laneWeights: wraps ? [1, THROUGH_WEIGHT, THROUGH_WEIGHT] : [1, THROUGH_WEIGHT], laneOf, nextHopsFrom };
}
