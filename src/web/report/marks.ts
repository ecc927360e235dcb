// How things are told apart. The colours themselves are in colours.css.
import { COLOURS } from '../../report/model/charts/styles.js';

const DASHES = ['none', '7 3', '2 3', '9 3 2 3'];

function ring(radii: readonly number[], turn = 0): [x: number, y: number][] {
  return radii.map((radius, corner) => {
    const angle = (2 * Math.PI * (corner + turn)) / radii.length;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}

/** A circle, a square, a triangle, a diamond and a star, each with about the weight of a circle of radius 1. */
const SYMBOLS = [
  ring(Array(20).fill(1)),
  ring(Array(4).fill(1.25), 0.5),
  ring(Array(3).fill(1.45)),
  ring([1.4, 1.1, 1.4, 1.1]),
  ring(Array(5).fill([1.55, 0.7]).flat()),
];

/** What ranks do, and the parts of a step or a request. Those that share a colour never share a chart. */
const WORK: readonly (readonly string[])[] = [
  ['tensor', 'fetch'],
  ['data', 'collective', 'exposed communication', 'prefill'],
  ['pipeline', 'send', 'transfer'],
  ['expert', 'decode'],
  ['context'],
  ['embedding'],
];
const IDLE = ['pipeline bubble', 'waiting', 'queue'];

export function styleColour(style: number): string {
  return `var(--fabric-${style % COLOURS})`;
}

export function styleDashes(style: number): string {
  return DASHES[style % DASHES.length];
}

export function symbolCorners(style: number): [x: number, y: number][] {
  return SYMBOLS[style % SYMBOLS.length];
}

/** Each kind keeps its colour from chart to chart, unless another of `kinds` has taken it. */
export function assignWorkColours(kinds: readonly string[]): Map<string, string> {
  const colours = new Map<string, string>();
  const free = new Set(WORK.keys());
  for (const kind of kinds) {
    const usual = WORK.findIndex((names) => names.includes(kind));
    if (kind === 'compute') colours.set(kind, 'var(--work-compute)');
    else if (kind === 'slow accelerators') colours.set(kind, 'var(--work-slow)');
    else if (IDLE.includes(kind)) colours.set(kind, 'var(--work-idle)');
    else if (free.delete(usual)) colours.set(kind, `var(--work-${usual})`);
  }
  const spare = [...free, ...WORK.keys()];
  const others = kinds.filter((kind) => !colours.has(kind));
  for (const [place, kind] of others.entries()) colours.set(kind, `var(--work-${spare[place % spare.length]})`);
  return new Map(kinds.map((kind) => [kind, colours.get(kind) as string]));
}
