import { basename } from 'node:path';
import type { SweepRun } from '../../analysis/sweep/summary.js';
import type { SweepTable } from '../../analysis/sweep/table.js';
import { toJson } from '../../core/json.js';
import { reportOfSweep } from '../../report/model/report.js';
import { type FileContent, OutputFolder } from '../output-folder.js';
import { REPORT_FILE, reportHtml } from '../report-file.js';
import type { SweepFolder } from './folder.js';

export const TABLE_FILES = [REPORT_FILE, 'sweep.csv', 'runs.csv', 'sweep.json'] as const;

// Rows are lists, as the CSV writer would read a column named `workload.size` as a path into an object.
function tabulateMeans({ axes, rows }: SweepTable): FileContent {
  return {
    columns: [
      ...axes.map(({ key }) => key),
      'metric',
      'runs',
      'mean',
      'ci95',
      'ci95Low',
      'ci95High',
      'min',
      'max',
      'rangeLow',
      'rangeHigh',
    ],
    rows: rows.map(({ values, metric, runs, mean, ci95, min, max, range }) => {
      const interval = ci95 === undefined ? ['', '', ''] : [ci95, mean - ci95, mean + ci95];
      return [...values, metric, runs, mean, ...interval, min, max, range?.low, range?.high];
    }),
  };
}

function tabulateRuns({ axes, rows }: SweepTable, runs: readonly SweepRun[]): FileContent {
  const metrics = [...new Set(rows.map(({ metric }) => metric))];
  return {
    columns: ['point', ...axes.map(({ key }) => key), 'seed', 'status', 'reason', 'engine', ...metrics],
    rows: runs.map(({ point, values, seed, status, reason, engine, figures }) => [
      ...[point, ...values, seed, status, reason, engine],
      ...metrics.map((metric) => figures[metric]),
    ]),
  };
}

export async function writeTables(folder: SweepFolder, table: SweepTable, runs: readonly SweepRun[]): Promise<void> {
  // Without their folders, which are no business of the report's readers.
  const plugins = folder.manifest.plugins.map(({ path }) => basename(path));
  await new OutputFolder(folder.path, TABLE_FILES, true).write({
    [REPORT_FILE]: await reportHtml(reportOfSweep(table, { plugins })),
    'sweep.csv': tabulateMeans(table),
    'runs.csv': tabulateRuns(table, runs),
    'sweep.json': toJson(table),
  });
}
