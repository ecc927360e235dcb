import type { SweepAxis } from './table.js';

/** Points are numbered from 0: the seed changes fastest, and then the last axis. Saved folders rest on this order. */
export interface SweepShape {
  readonly axes: readonly SweepAxis[];
  readonly seeds: readonly number[];
}

export function countPlaces({ axes }: SweepShape): number {
  return axes.reduce((count, { values }) => count * values.length, 1);
}

export function countPoints(shape: SweepShape): number {
  return countPlaces(shape) * shape.seeds.length;
}

/** Which of its values each axis has. */
export function choicesAt({ axes }: SweepShape, place: number): number[] {
  let rest = place;
  return axes
    .toReversed()
    .map(({ values }) => {
      const choice = rest % values.length;
      rest = Math.floor(rest / values.length);
      return choice;
    })
    .reverse();
}

export function locatePoint(shape: SweepShape, point: number): { place: number; values: string[]; seed: number } {
  const place = Math.floor(point / shape.seeds.length);
  const values = choicesAt(shape, place).map((choice, axis) => shape.axes[axis].values[choice]);
  return { place, values, seed: shape.seeds[point % shape.seeds.length] };
}
