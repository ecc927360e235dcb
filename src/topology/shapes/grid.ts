import type { GridPlan, Topology } from '../topology.js';
import { Cabling } from './cabling.js';
import { linkAt, type Timing } from './clos.js';

type GridShape = Omit<GridPlan, 'kind' | 'places'>;

export function gridVolume(sizes: readonly number[]): number {
  return sizes.reduce((product, size) => product * size, 1);
}

export function toCoordinates(sizes: readonly number[], index: number): number[] {
  return sizes.map((size, dimension) => Math.floor(index / gridVolume(sizes.slice(0, dimension))) % size);
}

/** The box of three sides, shortest first, that holds `count` with the least surface and few places to spare. */
export function boxFor(count: number): number[] {
  let best = { sizes: [1, 1, count], cost: Infinity };
  for (let width = 1; width ** 3 <= 2 * count; width++) {
    for (let depth = width; width * depth ** 2 <= 2 * count; depth++) {
      const sizes = [width, depth, Math.max(depth, Math.ceil(count / width / depth))];
      const cost = (width + depth + sizes[2]) * (gridVolume(sizes) / count) ** 4;
      if (cost < best.cost) best = { sizes, cost };
    }
  }
  return best.sizes;
}

/** A twist needs sides of k and 2k. */
export function canTwist(sizes: readonly number[]): boolean {
  const shortest = Math.min(...sizes);
  return (
    shortest > 1 && sizes.includes(2 * shortest) && sizes.every((size) => size === shortest || size === 2 * shortest)
  );
}

/** The next switch forward along a dimension; nothing at the end of a mesh. */
function findNeighbour({ sizes, wraps, twisted }: GridShape, index: number, dimension: number): number | undefined {
  const from = toCoordinates(sizes, index);
  const isLast = from[dimension] === sizes[dimension] - 1;
  if (isLast && (!wraps || sizes[dimension] === 1)) return undefined;
  const shift = isLast && twisted && sizes[dimension] === Math.min(...sizes) ? sizes[dimension] : 0;
  const to = from.map((place, other) => (place + (other === dimension ? 1 : shift)) % sizes[other]);
  return to.reduceRight((sum, place, other) => sum * sizes[other] + place, 0);
}

/** Each endpoint has a router of its own. Routers beyond the last endpoint only forward. */
export function buildGrid(endpoints: number, shape: GridShape, timing: Timing): Topology {
  const { sizes } = shape;
  const count = gridVolume(sizes);
  const cabling = new Cabling(endpoints);
  const first = cabling.addLayer({ name: 'router', count, latencyPs: timing.switchLatenciesPs[0] });
  const places = new Int16Array(2 * sizes.length * count);
  for (let host = 0; host < endpoints; host++) cabling.join(host, first + host, linkAt(timing, 0));
  for (let index = 0; index < count; index++) {
    for (const dimension of sizes.keys()) {
      const next = findNeighbour(shape, index, dimension);
      if (next === undefined) continue;
      const [forward, backward] = cabling.join(first + index, first + next, linkAt(timing, 1));
      places[2 * (index * sizes.length + dimension)] = forward;
      places[2 * (next * sizes.length + dimension) + 1] = backward;
    }
  }
  const half = Math.ceil(count / 2);
  const halves = {
    name: 'half',
    endpointsPerGroup: half,
    groupOf: (node: number) => Math.floor((node - first) / half),
  };
  return cabling.build({ kind: 'grid', ...shape, places }, [halves]);
}

/** The routers of the cube that holds `node`. */
export function listCubeRouters(
  { endpointCount, nodeCount }: Topology,
  { sizes, cubeSide = 1 }: GridPlan,
  node: number,
): number[] {
  const cubeAt = (router: number): string =>
    String(toCoordinates(sizes, router - endpointCount).map((place) => Math.floor(place / cubeSide)));
  return Array.from({ length: nodeCount - endpointCount }, (_, index) => endpointCount + index).filter(
    (router) => cubeAt(router) === cubeAt(node),
  );
}
