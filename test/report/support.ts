import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fabriclab, folderWith } from '../support/command.js';

export const HOSTILE = '</script><img src=x onerror=alert(1)><!--"&';

export const SMALL = {
  cluster: { accelerators: 16 },
  topology: { kind: 'clos', tiers: 2 },
  workload: { kind: 'incast', senders: 8, size: '400kB' },
};

export const TRAINING = {
  cluster: { accelerators: 16, preset: 'h100' },
  workload: { kind: 'training', model: 'llama3-8b', tp: 2, pp: 2, globalBatch: 16 },
  fidelity: 'flow',
};

export function dataIn(html) {
  return JSON.parse(/<script type="application\/json" id="report">(.*?)<\/script>/s.exec(html)[1]);
}

/** Runs a command on `s.json` with `--out`. */
export function written(words, scenario = SMALL, folder = folderWith()) {
  writeFileSync(join(folder, 's.json'), JSON.stringify(scenario));
  const { status, stdout, stderr } = fabriclab(`${words} --out out`, folder);
  if (![0, 3].includes(status)) throw new Error(stderr);
  const read = (name) => readFileSync(join(folder, 'out', name), 'utf8');
  return {
    status,
    stdout,
    stderr,
    read,
    report: dataIn(read('report.html')),
    path: join(folder, 'out', 'report.html'),
  };
}

export function figureIn({ leadFigure, sections }, title) {
  return [leadFigure, ...sections.flatMap(({ figures }) => figures)].find((figure) => figure?.title === title);
}

/** `meanOf` gives each metric's mean at a place; or nothing, if its runs failed. */
export function sweepTable(grid, meanOf, scenario = SMALL) {
  const axes = Object.entries(grid).map(([key, values]) => ({ key, values }));
  const places = axes.reduce(
    (all, { values }) => all.flatMap((place) => values.map((value) => [...place, value])),
    [[]],
  );
  const rows = places.flatMap((values) =>
    Object.entries(meanOf(...values) ?? {}).map(([metric, mean]) => ({
      values,
      metric,
      runs: 2,
      mean,
      ci95: mean / 100,
      min: mean,
      max: mean,
    })),
  );
  const failures = places.flatMap((values) =>
    meanOf(...values) ? [] : [1, 2].map((seed) => ({ values, seed, status: 'stalled', reason: 'no route' })),
  );
  const points = { total: 2 * places.length, complete: 2 * places.length - failures.length, failed: failures.length };
  const status = failures.length > 0 ? 'failed' : 'complete';
  return {
    version: 1,
    status,
    axes,
    seeds: [1, 2],
    points,
    engines: ['packet'],
    rows,
    failures,
    warnings: [],
    assumptions: [],
    scenario,
  };
}
