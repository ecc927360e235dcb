import { counted, formatCount } from '../../core/format.js';
import type { SweepRow, SweepTable } from '../../study/sweep/table.js';
import { bounded } from './bounds.js';
import { assumptionsSection, engineNotices, warningsOf } from './caveats.js';
import { type Block, bullets, paragraph, table } from './figures/blocks.js';
import { type Lead, type Notice, type Origin, type Report, section } from './parts.js';
import { descriptionOf, reproductionOf } from './reproduction.js';
import { sweepFigure } from './sweep/figure.js';
import { type Metric, meanText, metricsOf } from './sweep/metrics.js';
import { flowBandwidthRows } from './sweep/scales.js';

const MOST_COLUMNS = 5;
const MOST_VALUES = 12;

function placeText({ axes }: SweepTable, values: readonly string[]): string {
  return axes.flatMap(({ key, values: all }, place) => (all.length > 1 ? `${key} ${values[place]}` : [])).join(', ');
}

/** For each key: how far the answer's figure moves with it, while the other keys stay as they are at the best place. */
function effectsOf({ axes }: SweepTable, metric: Metric, best: SweepRow): string[] {
  return axes.flatMap(({ key }, axis) => {
    const line = metric.rows
      .filter(({ values }) => values.every((value, place) => place === axis || value === best.values[place]))
      .sort((left, right) => left.mean - right.mean);
    if (line.length < 2) return [];
    const [low, high] = [line[0], line[line.length - 1]];
    if (low.mean === high.mean) return `${key} makes no difference.`;
    const [from, to] = [low, high].map((row) => `${meanText(metric, row)} at ${row.values[axis]}`);
    const overlaps = high.mean - low.mean <= (low.ci95 ?? 0) + (high.ci95 ?? 0);
    return `${key}: from ${from} to ${to}${overlaps ? ', but their confidence intervals overlap' : ''}.`;
  });
}

function answerOf(sweep: SweepTable, metric: Metric | undefined): Pick<Lead, 'answer' | 'keyFigures' | 'reasons'> {
  const { points, seeds } = sweep;
  const runs = {
    label: 'Runs finished',
    value: `${formatCount(points.complete)} of ${formatCount(points.total)}`,
    detail: `${counted(seeds.length, 'seed')} at each place`,
  };
  if (metric === undefined) return { answer: 'No run of this sweep has finished.', keyFigures: [runs], reasons: [] };
  const { label, unit } = metric.axis;
  const isRate = unit === 'GBps' || unit === 'Gbps';
  const [best, ...others] = metric.rows.toSorted((left, right) => (isRate ? -1 : 1) * (left.mean - right.mean));
  const worst = others.at(-1) ?? best;
  if (worst.mean === best.mean)
    return {
      answer: `${label} is ${meanText(metric, best)}${others.length > 0 ? ' at every place that finished' : ''}.`,
      keyFigures: [runs],
      reasons: [],
    };
  const [first, last] = isRate ? ['highest', 'lowest'] : ['lowest', 'highest'];
  const close = others.filter(({ mean, ci95 = 0 }) => Math.abs(mean - best.mean) <= ci95 + (best.ci95 ?? 0)).length;
  const doubt =
    best.ci95 === undefined
      ? ' One seed says nothing about the noise.'
      : close > 0
        ? ` The confidence ${close === 1 ? 'interval of 1 other place overlaps' : `intervals of ${formatCount(close)} other places overlap`} it.`
        : '';
  const ends = [
    [first, best],
    [last, worst],
  ] as const;
  return {
    answer: `${label} is ${first} with ${placeText(sweep, best.values)}: ${meanText(metric, best)}.${doubt}`,
    keyFigures: [
      ...ends.map(([end, row]) => ({
        label: `${label}, ${end}`,
        value: meanText(metric, row),
        detail: placeText(sweep, row.values),
      })),
      runs,
    ],
    reasons: [{ title: `${label}, as one key changes from there`, items: effectsOf(sweep, metric, best) }],
  };
}

function noticesOf({ points: { total, complete, failed }, warnings, engines }: SweepTable, origin: Origin): Notice[] {
  const left = total - complete - failed;
  const texts = [
    ...(failed > 0
      ? [`${formatCount(failed)} of ${counted(total, 'run')} failed. The answer and the means leave out what failed.`]
      : []),
    ...(left > 0 ? [`The sweep is not finished: ${counted(left, 'run is', 'runs are')} still to do.`] : []),
  ];
  return [
    ...texts.map((text): Notice => ({ level: 'failure', text })),
    ...engineNotices(engines),
    ...warningsOf(warnings, origin.warnings),
  ];
}

function meansBlocks({ axes }: SweepTable, metrics: readonly Metric[]): Block[] {
  const columns = metrics.map(({ rows }) => new Map(rows.map((row) => [JSON.stringify(row.values), row])));
  const places = new Map(columns.flatMap((column) => [...column]).reverse());
  const keys = new Set(columns.flatMap((column) => [...column.keys()]));
  const lines = [...keys].map((key) => {
    const { values, runs } = places.get(key) as SweepRow;
    const rows = columns.map((column) => column.get(key));
    return [...values, formatCount(runs), ...rows.map((row, place) => (row ? meanText(metrics[place], row) : '-'))];
  });
  return table([...axes.map(({ key }) => key), 'seeds', ...metrics.map(({ axis }) => axis.label)], lines, axes.length);
}

export function reportOfSweep(sweep: SweepTable, origin: Origin = {}): Report {
  const { axes, failures, scenario, assumptions } = sweep;
  const metrics = metricsOf(sweep, flowBandwidthRows(sweep));
  const failed = failures.map(({ values, seed, status, reason }) => [...values, String(seed), status, reason]);
  const head = [...axes.map(({ key }) => key), 'seed', 'status', 'why'];
  const swept = axes.map(({ key, values }) => {
    const more = values.length > MOST_VALUES ? ` and ${formatCount(values.length - MOST_VALUES)} more` : '';
    return `${key}: ${values.slice(0, MOST_VALUES).join(', ')}${more}`;
  });
  return bounded({
    kind: 'Sweep',
    title: descriptionOf(scenario) ?? `A sweep over ${axes.map(({ key }) => key).join(', ') || 'seeds'}`,
    ...answerOf(sweep, metrics.at(0)),
    notices: noticesOf(sweep, origin),
    leadFigure: sweepFigure(sweep, metrics),
    sections: [
      ...section('Failed runs', [], table(head, failed, head.length)),
      ...section(
        'Means',
        [],
        meansBlocks(sweep, metrics.slice(0, MOST_COLUMNS)),
        paragraph(
          metrics.length > 0 && sweep.seeds.length > 1
            ? 'Means over the seeds that finished, ± their 95% confidence interval.'
            : '',
        ),
        bullets('Swept', swept),
      ),
      ...assumptionsSection([{ name: 'all', assumptions }]),
    ],
    reproductions: [reproductionOf({ command: 'sweep', scenario }, origin)],
  });
}
