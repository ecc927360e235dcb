// Times the speed cases beside htsim_uec. See docs/performance.md.
import { readFileSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import Table from 'cli-table3';
import { Command } from 'commander';
import { longHaulCosts } from './long-haul.js';
import { measure } from './measure.js';
import { scaleCosts, scaleText } from './scale.js';
import { trainingCosts, trainingText } from './training.js';
import { uetFigures, uetText } from './uet.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const REFERENCE = join(ROOT, 'reference/htsim');

/** The case whose time under htsim is the unit, T, of the targets for large clusters. */
const UNIT_CASE = 'speed-perm1024-2MB';

/** The program itself, or a checkout in which it was built. */
function findHtsim(path) {
  const base = resolve(process.env.INIT_CWD ?? '.', path);
  const places = [
    '.',
    'htsim_uec',
    'datacenter/htsim_uec',
    'sim/datacenter/htsim_uec',
    'htsim/sim/datacenter/htsim_uec',
  ];
  const isFile = (place) => statSync(place, { throwIfNoEntry: false })?.isFile();
  const found = places.map((place) => join(base, place)).find(isFile);
  if (found === undefined) throw new Error(`--htsim: there is no htsim_uec at or under ${base}.`);
  return found;
}

function medianOf(runs) {
  return runs.toSorted((left, right) => left.wallS - right.wallS)[runs.length >> 1];
}

function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** The peer runs once, between our repeats, so that a change in the machine's pace falls on both. */
function runCase({ id, workload, htsim }, peerProgram, repeats) {
  const flags = [
    ...htsim.args.map((word) => (word.startsWith('inputs/') ? join(REFERENCE, word) : word)),
    '-seed',
    '1',
  ];
  const finish = (program, words) => {
    const run = measure(program, words);
    if (run.finishedFlows === workload.flows) return run;
    throw new Error(`${id}: ${program} finished ${run.finishedFlows} of ${workload.flows} flows.`);
  };
  const ours = (threads) =>
    finish(process.execPath, [join(ROOT, 'dist/cli.js'), 'htsim', '--threads', threads, ...flags]);
  const [one, two] = [[], []];
  let peer;
  console.error(`${id} ...`);
  for (let repeat = 0; repeat < repeats; repeat++) {
    if (repeat === repeats >> 1 && peerProgram !== undefined) peer = finish(peerProgram, flags);
    one.push(ours('1'));
    two.push(ours('2'));
  }
  return { id, htsim: peer, oneThread: medianOf(one), twoThreads: medianOf(two) };
}

function textOf(rows) {
  const times = (ratio) => (Number.isNaN(ratio) ? '-' : `${ratio.toFixed(ratio < 3 ? 2 : 1)}x`);
  const cost = (run) => (run ? [run.wallS.toFixed(2), run.peakMiB.toFixed(0)] : ['-', '-']);
  const gains = (key) => rows.map((row) => row.htsim?.wallS / row[key].wallS);
  const table = new Table({
    head: [
      'case',
      'htsim s',
      'MiB',
      '1 thread s',
      'MiB',
      'faster',
      'less memory',
      '2 threads s',
      'MiB',
      'faster again',
    ],
    style: { head: [], border: [], compact: true },
  });
  for (const { id, htsim, oneThread, twoThreads } of rows) {
    const ratios = [htsim?.wallS / oneThread.wallS, htsim?.peakMiB / oneThread.peakMiB].map(times);
    table.push([
      id,
      ...cost(htsim),
      ...cost(oneThread),
      ...ratios,
      ...cost(twoThreads),
      times(oneThread.wallS / twoThreads.wallS),
    ]);
  }
  const [one, two] = ['oneThread', 'twoThreads'].map((key) => times(geometricMean(gains(key))));
  return `${table}\nGeometric mean over htsim: ${one} on one thread, ${two} on two.\n${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}`;
}

async function main({ htsim, only, repeats, json }) {
  if (!/^[1-9]\d*$/.test(repeats)) throw new Error(`--repeats: expected a whole number from 1 up; got "${repeats}".`);
  if (only === 'uet') {
    const figures = await uetFigures(join(ROOT, 'dist/cli.js'), Number(repeats));
    return console.log(json ? JSON.stringify(figures, undefined, 2) : uetText(figures));
  }
  const peerProgram = htsim && findHtsim(htsim);
  const { cases } = JSON.parse(readFileSync(join(REFERENCE, 'cases.json'), 'utf8'));
  const chosen = cases.filter(
    ({ id, kind }) => kind === 'speed' && id.includes(['scale', 'training'].includes(only) ? UNIT_CASE : (only ?? '')),
  );
  if (chosen.length === 0) throw new Error(`--only: no speed case has "${only}" in its id.`);
  const rows = chosen.map((speedCase) => runCase(speedCase, peerProgram, Number(repeats)));
  const longHaul = only === undefined ? await longHaulCosts() : [];
  const costs = longHaul.map(
    ({ fabric, nearUs, farUs }) =>
      `${fabric}: ${nearUs.toFixed(2)} us a packet over 200 m, ${farUs.toFixed(2)} over 1,000 km`,
  );
  const scale = only === undefined || only === 'scale' ? scaleCosts(join(ROOT, 'dist/cli.js')) : [];
  const training = only === undefined || only === 'training' ? trainingCosts(ROOT) : [];
  const unitS = rows.find(({ id }) => id === UNIT_CASE)?.htsim?.wallS;
  const large = [
    ...(scale.length > 0 ? [scaleText(scale, unitS)] : []),
    ...(training.length > 0 ? [trainingText(training, unitS)] : []),
  ];
  console.log(
    json
      ? JSON.stringify({ cases: rows, longHaul, scale, training }, undefined, 2)
      : [textOf(rows), ...costs, ...large].join('\n'),
  );
}

const options = new Command('npm run bench --')
  .option('--htsim <path>', 'htsim_uec, or the checkout in which it was built; without it only fabriclab is timed')
  .option(
    '--only <text>',
    'run the cases whose id contains this; "scale" for large collectives, "training" for steps and the plan, "uet" for the live transport',
  )
  .option('--repeats <n>', 'runs of fabriclab, of which the median counts', '3')
  .option('--json', 'print one JSON document')
  .parse()
  .opts();
try {
  await main(options);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
}
