import type { FitFacts } from '../../fabric/hosts/constants.js';

/** A value to find, within bounds. Moving it from its origin costs its stiffness times the square of the move. */
export interface Unknown {
  readonly origin: number;
  readonly least: number;
  readonly most: number;
  readonly stiffness: number;
}

/** A constant is fitted by its logarithm. Moving it from `start` by its spread costs `pull`. */
export function defineUnknown({ bounds, spread }: FitFacts, start: number, pull: number): Unknown {
  const [origin, least, most] = [start, ...bounds].map(Math.log);
  return { origin, least, most, stiffness: pull / spread ** 2 };
}

/** Residuals that depend on a few of the unknowns. */
export interface ResidualGroup {
  readonly unknowns: readonly number[];
  readonly weights: readonly number[];
  /** Takes the values of its own unknowns. */
  residualsAt(values: readonly number[]): number[];
}

/** The cost near a point, as a quadratic. */
interface Quadratic {
  readonly slopes: Float64Array;
  readonly curvatures: Float64Array[];
}

/** Residuals below this count by their square, and others by their size, so that no odd one decides. */
const NOISE = 0.02;
/** Slopes are first taken over a wide span, to see past the flat stretches where a limit does not bind. */
const SPANS = [0.4, 0.1, 0.02];
const STEPS_PER_SPAN = 6;
const STEP_LENGTHS = [2, 1, 0.5, 0.2];
const SWEEPS = 100;
const LEAST_GAIN = 5e-4;

function smoothMagnitude(residual: number): number {
  return Math.sqrt(residual ** 2 + NOISE ** 2);
}

function clamped(value: number, { least, most }: Unknown): number {
  return Math.min(most, Math.max(least, value));
}

function computeCost(
  unknowns: readonly Unknown[],
  groups: readonly ResidualGroup[],
  values: readonly number[],
): number {
  let cost = unknowns.reduce((sum, { origin, stiffness }, place) => sum + stiffness * (values[place] - origin) ** 2, 0);
  for (const { unknowns: own, weights, residualsAt } of groups) {
    const residuals = residualsAt(own.map((place) => values[place]));
    cost += residuals.reduce((sum, residual, index) => sum + weights[index] * smoothMagnitude(residual), 0);
  }
  return cost;
}

function buildQuadratic(
  unknowns: readonly Unknown[],
  groups: readonly ResidualGroup[],
  values: readonly number[],
  span: number,
): Quadratic {
  const slopes = Float64Array.from(
    unknowns,
    ({ origin, stiffness }, place) => 2 * stiffness * (values[place] - origin),
  );
  const curvatures = unknowns.map(({ stiffness }, place) =>
    new Float64Array(unknowns.length).fill(2 * stiffness, place, place + 1),
  );
  for (const { unknowns: own, weights, residualsAt } of groups) {
    const here = own.map((place) => values[place]);
    const residuals = residualsAt(here);
    const gradients = here.map((value, index) => {
      const [low, high] = [-span, span].map((move) => residualsAt(here.with(index, value + move)));
      return high.map((residual, point) => (residual - low[point]) / (2 * span));
    });
    for (const [point, residual] of residuals.entries()) {
      const weight = weights[point] / smoothMagnitude(residual);
      for (let row = 0; row < own.length; row++) {
        const pull = weight * gradients[row][point];
        slopes[own[row]] += pull * residual;
        for (let column = 0; column < own.length; column++)
          curvatures[own[row]][own[column]] += pull * gradients[column][point];
      }
    }
  }
  return { slopes, curvatures };
}

/** The moves to the lowest point of a quadratic within the bounds, by projected Gauss-Seidel. */
function movesIn(
  { slopes, curvatures }: Quadratic,
  unknowns: readonly Unknown[],
  values: readonly number[],
): Float64Array {
  const moves = new Float64Array(values.length);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const [place, row] of curvatures.entries()) {
      let slope = slopes[place];
      for (let other = 0; other < row.length; other++) slope += row[other] * moves[other];
      moves[place] = clamped(values[place] + moves[place] - slope / row[place], unknowns[place]) - values[place];
    }
  }
  return moves;
}

/** Least absolute residuals, by reweighted Gauss-Newton steps. They move together the unknowns that trade off. */
export function minimise(unknowns: readonly Unknown[], groups: readonly ResidualGroup[]): number[] {
  let values = unknowns.map(({ origin }) => origin);
  let cost = computeCost(unknowns, groups, values);
  for (const span of SPANS) {
    for (let step = 0, gain = Infinity; step < STEPS_PER_SPAN && gain > LEAST_GAIN * cost; step++) {
      const [from, costBefore] = [values, cost];
      const moves = movesIn(buildQuadratic(unknowns, groups, from, span), unknowns, from);
      for (const length of STEP_LENGTHS) {
        const tried = from.map((value, place) => clamped(value + length * moves[place], unknowns[place]));
        const triedCost = computeCost(unknowns, groups, tried);
        if (triedCost < cost) [values, cost] = [tried, triedCost];
        if (cost < costBefore && length <= 1) break;
      }
      gain = costBefore - cost;
    }
  }
  return values;
}
