import type { SweepRow, SweepTable } from '../../../analysis/sweep/table.js';
import { type Doubt, doubtsBetween, tieText } from '../../../analysis/winner.js';
import { counted, formatCount } from '../../../core/format.js';
import { groupBy } from '../../../core/remembered.js';
import type { Lead } from '../parts.js';
import { hasBest, isBetterHigh, meanText, type SweepMetric } from './metrics.js';
import { isFabric } from './scales.js';

const MOST_GAPS = 4;

/** The fabrics at one setting of all the other keys, best first. */
interface Contest {
  readonly setting: string;
  readonly entries: { fabric: string; row: SweepRow }[];
  /** Why the first is not the winner, if it is not. */
  readonly doubts: Doubt[];
  /** Those of which no run finished. */
  readonly absent: string[];
}

function ranked(metric: SweepMetric, rows: readonly SweepRow[]): SweepRow[] {
  return rows.toSorted((left, right) => (isBetterHigh(metric) ? -1 : 1) * (left.mean - right.mean));
}

function placeText({ axes }: SweepTable, values: readonly string[], leftOut = -1): string {
  return axes
    .flatMap(({ key, values: all }, place) => (all.length > 1 && place !== leftOut ? `${key} ${values[place]}` : []))
    .join(', ');
}

/** For each key: how far the answer's figure moves with it, while the other keys stay as they are at the best place. */
function describeEffects({ axes }: SweepTable, metric: SweepMetric, best: SweepRow): string[] {
  return axes.flatMap(({ key }, axis) => {
    const line = metric.rows
      .filter(({ values }) => values.every((value, place) => place === axis || value === best.values[place]))
      .sort((left, right) => left.mean - right.mean);
    if (line.length < 2) return [];
    const [low, high] = [line[0], line[line.length - 1]];
    if (low.mean === high.mean) return `${key} makes no difference.`;
    const [from, to] = [low, high].map((row) => `${meanText(metric, row)} at ${row.values[axis]}`);
    return `${key}: from ${from} to ${to}${doubtsBetween(low, high).length > 0 ? ', which is a tie' : ''}.`;
  });
}

function findContests(sweep: SweepTable, metric: SweepMetric): Contest[] {
  const axis = sweep.axes.findIndex((candidate) => isFabric(candidate) && candidate.values.length > 1);
  if (axis < 0 || !hasBest(metric)) return [];
  const all = ranked(metric, metric.rows).map((row) => ({ fabric: row.values[axis], row }));
  const bySetting = groupBy(all, ({ row }) => placeText(sweep, row.values, axis));
  return [...bySetting].map(([setting, entries]) => ({
    setting,
    entries,
    doubts: entries.slice(1).flatMap(({ row }) => doubtsBetween(entries[0].row, row)),
    absent: sweep.axes[axis].values.filter((name) => !entries.some(({ fabric }) => fabric === name)),
  }));
}

/** Such as `Of 5 settings, uec is best in 3, roce in 1, and 1 is a tie.` */
function tallyText(contests: readonly Contest[]): string {
  const settled = contests.filter(({ doubts }) => doubts.length === 0);
  const wins = groupBy(settled, ({ entries }) => entries[0].fabric);
  const parts = [...wins]
    .sort((left, right) => right[1].length - left[1].length)
    .map(([fabric, won], place) => `${fabric} ${place === 0 ? 'is best ' : ''}in ${formatCount(won.length)}`);
  const open = contests.length - settled.length;
  if (open > 0) parts.push(`${parts.length > 0 ? 'and ' : ''}${counted(open, 'is a tie', 'are ties')}`);
  return `Of ${counted(contests.length, 'setting')}, ${parts.join(', ')}.`;
}

function describeGaps(metric: SweepMetric, contests: readonly Contest[]): string[] {
  const widthOf = ({ entries, absent }: Contest): number =>
    absent.length > 0
      ? Number.MAX_VALUE
      : Math.abs(Math.log(entries[0].row.mean / (entries.at(-1)?.row.mean ?? 0))) || 0;
  return contests
    .toSorted((left, right) => widthOf(right) - widthOf(left))
    .slice(0, MOST_GAPS)
    .map(({ setting, entries, absent }) => {
      const ends = entries.filter((_, place) => place === 0 || place === entries.length - 1);
      const figures = ends.map(({ fabric, row }) => `${meanText(metric, row)} on ${fabric}`).join(', against ');
      return `With ${setting}: ${figures}${absent.length > 0 ? `; no figure from ${absent.join(', ')}` : ''}.`;
    });
}

export function buildAnswer(
  sweep: SweepTable,
  metric: SweepMetric | undefined,
): Pick<Lead, 'answer' | 'keyFigures' | 'reasons'> {
  const { points, seeds } = sweep;
  const runs = {
    label: 'Runs finished',
    value: `${formatCount(points.complete)} of ${formatCount(points.total)}`,
    detail: `${counted(seeds.length, 'seed')} at each place`,
  };
  if (metric === undefined) return { answer: 'No run of this sweep has finished.', keyFigures: [runs], reasons: [] };
  const { label } = metric.axis;
  const [best, ...others] = ranked(metric, metric.rows);
  const worst = others.at(-1) ?? best;
  if (worst.mean === best.mean)
    return {
      answer: `${label} is ${meanText(metric, best)}${others.length > 0 ? ' at every place that finished' : ''}.`,
      keyFigures: [runs],
      reasons: [],
    };
  const [first, last] = isBetterHigh(metric) ? ['highest', 'lowest'] : ['lowest', 'highest'];
  const ties = others.map((row) => doubtsBetween(best, row)).filter((doubts) => doubts.length > 0);
  const ends = [
    [first, best],
    [last, worst],
  ] as const;
  const contests = findContests(sweep, metric);
  const sentences = [
    contests.length > 1 ? tallyText(contests) : '',
    `${label} is ${first} with ${placeText(sweep, best.values)}: ${meanText(metric, best)}.`,
    ties.length > 0 ? `That is a tie with ${counted(ties.length, 'other place')}.` : '',
    tieText([...ties.flat(), ...contests.flatMap(({ doubts }) => doubts)]),
  ];
  return {
    answer: sentences.filter(Boolean).join(' '),
    keyFigures: [
      ...ends.map(([end, row]) => ({
        label: `${label}, ${end}`,
        value: meanText(metric, row),
        detail: placeText(sweep, row.values),
      })),
      runs,
    ],
    reasons: [
      ...(contests.length > 1
        ? [{ title: 'Where the fabrics differ most', items: describeGaps(metric, contests) }]
        : []),
      { title: `${label}, as one key changes from its ${first}`, items: describeEffects(sweep, metric, best) },
    ],
  };
}
