import { formatCount, formatTimeUs } from '../../../core/format.js';
import { buildFigure, type ChartSeries, type Figure, type LineChart, rounded } from './chart.js';
import type { Subject } from './subject.js';
import { formatSize, formatValue, linesView, needsLog } from './values.js';

export function completionsFigure(subjects: readonly Subject[]): Figure | undefined {
  const drawn = subjects.filter(({ recording }) => (recording?.completions?.length ?? 0) > 0);
  if (drawn.length === 0) return undefined;
  const series = drawn.map(({ name, style, run: { flows }, recording: { completions = [] } = {} }): ChartSeries => {
    const finishedShare = flows.finished < flows.total ? flows.finished / flows.total : 1;
    const points = [{ share: 0, timeUs: completions[0].timeUs }, ...completions];
    return {
      name,
      style,
      xs: points.map(({ timeUs }) => rounded(timeUs)),
      ys: points.map(({ share }) => rounded(share * finishedShare)),
    };
  });
  const chart: LineChart = {
    kind: 'lines',
    shape: 'steps',
    series,
    x: { label: 'Flow time', unit: 'us', isLog: needsLog(series.flatMap(({ xs }) => xs)) },
    y: { label: 'Flows finished', unit: 'share', top: 1 },
  };
  const summary = drawn.flatMap(({ name, run: { flows } }) =>
    flows.fctUs
      ? `${name}: half of the flows that finished take at most ${formatTimeUs(flows.fctUs.p50)}, 99% at most ${formatTimeUs(flows.fctUs.p99)}, and the slowest ${formatTimeUs(flows.fctUs.max)}.`
      : [],
  );
  const isPartial = drawn.some(({ run: { flows } }) => flows.finished < flows.total);
  return buildFigure(
    'Completion times',
    `The share of flows that took at most each time: further left is quicker. ${isPartial ? 'A line ends below 100% where flows did not finish.' : ''}`,
    [{ choices: [], summary: summary.join(' '), chart }],
  );
}

export function goodputFigure(subjects: readonly Subject[]): Figure | undefined {
  const series = subjects.flatMap(({ name, style, recording: { goodputBySize: bands = [] } = {} }): ChartSeries[] => {
    const details = bands.map(
      ({ flows, upToBytes, goodputGbps: { min, max } }) =>
        `flows of up to ${formatSize(upToBytes)}: ${formatCount(flows)}, from ${[min, max].map((rate) => formatValue(rate, { unit: 'Gbps' })).join(' to ')}`,
    );
    const [xs, ys] = [
      bands.map(({ upToBytes }) => upToBytes),
      bands.map(({ goodputGbps }) => rounded(goodputGbps.mean)),
    ];
    return bands.length === 0 ? [] : [{ name, style, xs, ys, details }];
  });
  if (series.length === 0) return undefined;
  const chart: LineChart = {
    kind: 'lines',
    shape: 'points',
    series,
    x: { label: 'Message size', unit: 'bytes', isLog: true },
    y: { label: 'Mean goodput of a flow', unit: 'Gbps' },
  };
  return buildFigure(
    'Bandwidth against message size',
    'Each point is the flows of more than half its size, and at most that.',
    [linesView(chart)],
  );
}
