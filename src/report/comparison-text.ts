import { counted, formatCount, formatTimeUs } from '../core/format.js';
import type { Comparison, FabricComparison } from '../study/compare.js';
import type { Spread } from '../study/statistics.js';
import { bullets, page, paragraph, table } from './layout.js';
import { assumptionsText, networkText } from './run-text.js';

function spreadText(spread: Spread | undefined): string {
  if (spread === undefined) return '-';
  return `${formatTimeUs(spread.mean)}${spread.ci95 === undefined ? '' : ` ± ${((100 * spread.ci95) / spread.mean).toFixed(1)}%`}`;
}

function rowOf({ fabric, finishUs, idealUs, meanFctUs, p99FctUs, runs }: FabricComparison): string[] {
  const meanCount = (name: 'retransmitted' | 'pauses'): string =>
    finishUs ? formatCount(runs.reduce((sum, run) => sum + run.packets[name], 0) / runs.length) : '-';
  return [
    fabric,
    finishUs ? spreadText(finishUs) : (runs.find((run) => run.status !== 'complete')?.status ?? 'interrupted'),
    finishUs ? `${formatTimeUs(finishUs.min)} to ${formatTimeUs(finishUs.max)}` : '-',
    idealUs ? formatTimeUs(idealUs.mean) : '-',
    spreadText(meanFctUs),
    spreadText(p99FctUs),
    meanCount('retransmitted'),
    meanCount('pauses'),
  ];
}

export function comparisonText({ fabrics, seeds, verdict }: Comparison): string {
  const shown = fabrics.flatMap(({ fabric, runs }) => {
    const run = runs.find(({ status }) => status !== 'complete') ?? runs.at(0);
    return run ? [{ fabric, run }] : [];
  });
  const head = ['fabric', 'finish', 'range', 'ideal', 'mean flow time', 'p99 flow time', 'resent', 'pauses'];
  return page([
    shown.length > 0 ? networkText(shown[0].run.network) : '',
    `${table(head, fabrics.map(rowOf))}\nMeans over ${counted(seeds.length, 'seed')}${seeds.length > 1 ? ', ± their 95% confidence interval' : ''}.`,
    paragraph(verdict),
    ...shown.map(({ fabric, run }) => bullets(`${fabric}, seed ${run.scenario.seed}`, run.findings)),
    shown.map(({ fabric, run }) => assumptionsText(`Assumed for ${fabric}`, run)).join('\n'),
  ]);
}
