import { plot } from '@observablehq/plot';
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { Chart, MapChart } from '../../../report/model/charts/chart.js';
import { Legend } from '../legend.js';
import { useWidth } from '../use-width.js';
import { drawBars, drawStacks } from './bars.js';
import type { Drawing } from './drawing.js';
import { drawLines } from './lines.js';
import { drawScatter } from './scatter.js';
import { drawTimeline } from './timeline.js';

type Plotted = Exclude<Chart, MapChart>;

const USUAL = {
  marginTop: 12,
  marginRight: 22,
  marginBottom: 42,
  marginLeft: 64,
  color: { type: 'identity' },
} as const;

function draw(chart: Plotted, width: number): Drawing {
  switch (chart.kind) {
    case 'lines':
      return drawLines(chart, width);
    case 'bars':
      return drawBars(chart, width);
    case 'stacks':
      return drawStacks(chart, width);
    case 'scatter':
      return drawScatter(chart, width);
    case 'timeline':
      return drawTimeline(chart, width);
  }
}

export function PlotView({ chart, summary }: { chart: Plotted; summary: string }): JSX.Element {
  const [holder, width] = useWidth();
  const drawing = useMemo(() => (width > 0 ? draw(chart, width) : undefined), [chart, width]);
  useLayoutEffect(() => {
    if (drawing) holder.current?.replaceChildren(plot({ ...USUAL, ...drawing.options, width }));
  }, [drawing]);
  return (
    <>
      <Legend entries={drawing?.legend ?? []} />
      <div class="plot" role="img" aria-label={summary} ref={holder} />
    </>
  );
}
