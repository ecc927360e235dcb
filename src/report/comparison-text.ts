import { counted, formatCount, formatTimeUs } from '../core/format.js';
import type { Comparison, FabricComparison } from '../study/compare.js';
import type { Profile } from '../study/differences.js';
import type { Spread } from '../study/statistics.js';
import { costsText } from './cost-text.js';
import { inferenceComparisonText } from './inference-text.js';
import { bullets, page, paragraph, table } from './layout.js';
import { reliabilitiesText } from './reliability-text.js';
import { assumptionsText, networkText, scaleUpText } from './run-text.js';
import { trainingsText } from './training-text.js';
import { collectivesText, memoriesText } from './workload-text.js';

const MOST_COLUMNS = 4;

function spreadText(spread: Spread | undefined): string {
  if (spread === undefined) return '-';
  return `${formatTimeUs(spread.mean)}${spread.ci95 === undefined ? '' : ` ± ${((100 * spread.ci95) / spread.mean).toFixed(1)}%`}`;
}

function rowOf({ fabric, finishUs, idealUs, meanFctUs, p99FctUs, runs }: FabricComparison): string[] {
  const meanCount = (name: 'retransmitted' | 'pauses'): string =>
    finishUs && runs[0].packets
      ? formatCount(runs.reduce((sum, run) => sum + (run.packets?.[name] ?? 0), 0) / runs.length)
      : '-';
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

/** For each fabric, the networks that carried something. */
function profilesOf(fabrics: readonly FabricComparison[]): { name: string; profile: Profile }[] {
  return fabrics.flatMap(({ fabric, profile, scaleUpProfile, runs }) => {
    if (scaleUpProfile === undefined) return [{ name: fabric, profile }];
    if (runs.at(0)?.network.inUse === false) return [{ name: fabric, profile: scaleUpProfile }];
    return [
      { name: `${fabric}, scale-up`, profile: scaleUpProfile },
      { name: `${fabric}, scale-out`, profile },
    ];
  });
}

function mechanismsText(fabrics: readonly FabricComparison[]): string {
  const rows = profilesOf(fabrics).map(({ name, profile }) => [
    name,
    profile.link,
    profile.paths,
    profile.delivery,
    profile.congestion,
  ]);
  return table(['fabric', 'link', 'paths', 'delivery', 'congestion'], rows, 5);
}

function lockInText(fabrics: readonly FabricComparison[]): string {
  const rows = profilesOf(fabrics).map(({ name, profile: { lockIn } }) => [
    name,
    lockIn.standard ?? 'none',
    lockIn.switches ?? 'any vendor',
    lockIn.nics ?? 'any vendor',
  ]);
  return table(['lock-in', 'open standard', 'switches', 'NICs'], rows, 4);
}

/** A column for each fabric, while they fit. */
function differencesText({ fabrics, differences }: Comparison): string {
  if (fabrics.length > MOST_COLUMNS) return `${counted(differences.length, 'setting')} differ; --json lists them.`;
  const rows = differences.map(({ key, values }) => [
    key,
    ...values.map((entry) => (entry ? `${entry.value}${entry.assumed ? ' (assumed)' : ''}` : '-')),
  ]);
  return rows.length === 0
    ? ''
    : table(['differences', ...fabrics.map(({ fabric }) => fabric)], rows, 1 + fabrics.length);
}

export function comparisonText(comparison: Comparison): string {
  const { fabrics, seeds, verdict } = comparison;
  const brought = fabrics.filter(({ profile }) => profile.broughtOwnTopology);
  const shown = fabrics.flatMap(({ fabric, runs }) => {
    const run = runs.find(({ status }) => status !== 'complete') ?? runs.at(0);
    return run ? [{ fabric, run }] : [];
  });
  const inUse = shown.filter(({ run }) => run.network.inUse);
  const described = inUse.find(({ run }) => !run.network.broughtByFabric) ?? inUse.at(0);
  const head = ['fabric', 'finish', 'range', 'ideal', 'mean flow time', 'p99 flow time', 'resent', 'pauses'];
  return page([
    described ? networkText(described.run.network) : '',
    bullets(
      'Scale-up',
      shown.flatMap(({ fabric, run }) => (run.scaleUp ? `${fabric}: ${scaleUpText(run.scaleUp)}` : [])),
    ),
    bullets(
      'On a topology of their own',
      brought.map(({ fabric, profile }) => `${fabric}: ${profile.topology}`),
    ),
    `${table(head, fabrics.map(rowOf))}\nMeans over ${counted(seeds.length, 'seed')}${seeds.length > 1 ? ', ± their 95% confidence interval' : ''}.`,
    paragraph(verdict),
    inferenceComparisonText(comparison),
    trainingsText(
      shown.flatMap(({ fabric, run }) => (run.training ? { ...run.training, name: fabric } : [])),
      'first seed',
    ),
    collectivesText(
      shown.flatMap(({ fabric, run }) => (run.collective ? { ...run.collective, name: fabric } : [])),
      'first seed',
    ),
    memoriesText(
      shown.flatMap(({ fabric, run }) => (run.memory ? { ...run.memory, name: fabric } : [])),
      'first seed',
    ),
    costsText(shown),
    reliabilitiesText(shown),
    ...shown.map(({ fabric, run }) => bullets(`${fabric}, seed ${run.scenario.seed}`, run.findings)),
    mechanismsText(fabrics),
    differencesText(comparison),
    lockInText(fabrics),
    shown.map(({ fabric, run }) => assumptionsText(`Assumed for ${fabric}`, run)).join('\n'),
  ]);
}
