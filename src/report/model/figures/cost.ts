import type { RunResult } from '../../../analysis/run/result.js';
import { formatCount, formatDollars, formatWatts } from '../../../core/format.js';
import type { CostItem, CostResult } from '../../../result/cost.js';
import { type Block, paragraph, table } from './blocks.js';

/** Whoever runs these is choosing a cluster, and is shown its cost unasked. */
const BUYERS_JOBS: readonly string[] = ['training', 'inference'];

export function showsCost({ scenario }: RunResult): boolean {
  return scenario.prices !== undefined || [scenario.workload].flat().some(({ kind }) => BUYERS_JOBS.includes(kind));
}

function notesOn(items: readonly CostItem[]): Block[] {
  const estimated = [...new Set(items.filter(({ isEstimate }) => isEstimate).map(({ price }) => price))];
  const chassis = [
    ...new Set(items.filter(({ ports = 0, pricedPorts = 0 }) => pricedPorts > ports).map(({ name }) => name)),
  ];
  const notes = [
    estimated.length > 0 &&
      `Estimates, not quotations: ${estimated.join(', ')}. fabriclab list prices prints them to edit.`,
    chassis.length > 0 &&
      `The ${chassis.join(' and ')} are too large for one chip, and are priced as chassis of several.`,
  ];
  return paragraph(notes.filter(Boolean).join(' '));
}

export function costBlocks(result: RunResult): Block[] {
  if (!showsCost(result)) return [];
  const { cost } = result;
  const row = (name: string, count: string, dollars: number, watts: number): string[] => [
    name,
    count,
    formatDollars(dollars),
    formatWatts(watts),
  ];
  const rows = [
    ...cost.items
      .filter(({ group }) => group !== 'accelerators')
      .map(({ group, name, count, dollars, watts }) =>
        row(`  ${group === 'scale-up' ? 'scale-up ' : ''}${name}`, formatCount(count), dollars, watts),
      ),
    row('network', '', cost.networkDollars, cost.networkWatts),
    row(
      'accelerators',
      formatCount(result.scenario.cluster.accelerators),
      cost.acceleratorDollars,
      cost.acceleratorWatts,
    ),
    row('total', '', cost.totalDollars, cost.totalWatts),
  ];
  return [...table(['cost', 'count', 'price', 'power'], rows), ...notesOn(cost.items)];
}

function formatItemCount({ items }: CostResult, wanted: CostItem['kind']): string {
  return formatCount(items.reduce((sum, { kind, count }) => sum + (kind === wanted ? count : 0), 0));
}

export function costsBlocks(fabrics: readonly { fabric: string; run: RunResult }[]): Block[] {
  if (!fabrics.some(({ run }) => showsCost(run))) return [];
  const rows = fabrics.map(({ fabric, run: { cost } }) => [
    fabric,
    formatItemCount(cost, 'switch'),
    formatItemCount(cost, 'transceiver'),
    formatDollars(cost.networkDollars),
    formatWatts(cost.networkWatts),
    formatDollars(cost.totalDollars),
    formatWatts(cost.totalWatts),
  ]);
  const head = ['cost', 'switches', 'transceivers', 'network', 'its power', 'with accelerators', 'all power'];
  return [...table(head, rows), ...notesOn(fabrics.flatMap(({ run }) => run.cost.items))];
}
