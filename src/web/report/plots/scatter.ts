import * as Plot from '@observablehq/plot';
import type { ScatterChart } from '../../../report/model/charts/chart.js';
import { findExtent, formatValue } from '../../../report/model/charts/values.js';
import { styleColour } from '../marks.js';
import { buildScale, buildSymbol, CHARACTER_WIDTH, type Drawing, roomIn, shortened, TIP } from './drawing.js';

const HEIGHT = 340;

/** With a margin; and at least 2% wide, so that a tie does not look like a lead. */
function chooseDomain(values: readonly number[]): [number, number] {
  const [least, most] = findExtent(values);
  const margin = Math.max(0.1 * (most - least), 0.01 * most) || 1;
  return [Math.max(0, least - margin), most + margin];
}

export function drawScatter({ x, y, points }: ScatterChart, width: number): Drawing {
  const [xs, ys] = [chooseDomain(points.map((point) => point.x)), chooseDomain(points.map((point) => point.y))];
  const data = points.map((point) => ({
    ...point,
    label: shortened(point.label, 18),
    colour: styleColour(point.style),
    tip: `${point.detail}\n${y.label}: ${formatValue(point.y, y)}\n${x.label}: ${formatValue(point.x, x)}`,
  }));
  const frontier = data.filter(({ isOnFrontier }) => isOnFrontier).sort((left, right) => left.x - right.x);
  // The best trade-offs are labelled first; and no point whose label would cover another's.
  const labelled: typeof data = [];
  for (const point of new Set([...frontier, ...data])) {
    const clashes = (other: (typeof data)[number]): boolean =>
      (Math.abs(other.x - point.x) / (xs[1] - xs[0])) * (width - 80) <
        ((other.label.length + point.label.length) * CHARACTER_WIDTH) / 2 + 4 &&
      (Math.abs(other.y - point.y) / (ys[1] - ys[0])) * (HEIGHT - 60) < 14;
    if (!labelled.some(clashes)) labelled.push(point);
  }
  const fabrics = [...new Map(points.map(({ name, style }) => [name, style]))];
  const dots = fabrics.map(([name, style]) =>
    Plot.dot(
      data.filter((point) => point.name === name),
      {
        x: 'x',
        y: 'y',
        r: 5,
        symbol: buildSymbol(style),
        stroke: styleColour(style),
        fill: ({ isOnFrontier, colour }) => (isOnFrontier ? colour : 'transparent'),
      },
    ),
  );
  return {
    legend: fabrics.map(([name, style]) => ({ name, style, shape: 'point' })),
    options: {
      height: HEIGHT,
      x: { ...buildScale(x, xs, roomIn(width)), domain: xs },
      y: { ...buildScale(y, ys, 5), domain: ys },
      marks: [
        Plot.line(frontier, { x: 'x', y: 'y', stroke: 'var(--muted)', strokeWidth: 1, strokeDasharray: '3 3' }),
        ...dots,
        Plot.text(labelled, { x: 'x', y: 'y', text: 'label', dy: -15 }),
        Plot.tip(data, Plot.pointer({ x: 'x', y: 'y', title: 'tip', ...TIP })),
      ],
    },
  };
}
