// Times htsim's own command lines, on it and on fabriclab.
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { measure, medianOf } from './measure.js';
import { tableOf } from './table.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const REFERENCE = join(ROOT, 'reference/htsim');

export const SPEED_CASES = JSON.parse(readFileSync(join(REFERENCE, 'cases.json'), 'utf8')).cases.filter(
  ({ kind }) => kind === 'speed',
);

export const ROCE_CASE = {
  id: 'roce-pfc-perm1024-2MB',
  workload: { flows: 1024 },
  htsim: {
    protocol: 'roce',
    args: [
      ...'-tm inputs/perm-1024h-2MB.cm -tiers 3 -linkspeed 100000 -end 3000 -nodes 1024'.split(' '),
      ...'-strat ecmp_host -paths 1 -q 2000 -pfc_thresholds 12 15'.split(' '),
    ],
  },
};

/** Given the program itself, or a checkout in which it was built. */
export function findHtsim(path) {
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

function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** The peer runs once, between our repeats, so that a change in the machine's pace falls on both. */
export function runCase({ id, workload, htsim }, peerProgram, repeats) {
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
  const ours = (...own) =>
    finish(process.execPath, [
      join(ROOT, 'dist/cli.js'),
      'htsim',
      '--protocol',
      htsim.protocol ?? 'uec',
      ...own,
      ...flags,
    ]);
  const [one, usual] = [[], []];
  let peer;
  console.error(`${id} ...`);
  for (let repeat = 0; repeat < repeats; repeat++) {
    if (repeat === repeats >> 1 && peerProgram !== undefined) peer = finish(peerProgram, flags);
    one.push(ours('--threads', '1'));
    usual.push(ours());
  }
  return { id, htsim: peer, oneThread: medianOf(one), byDefault: medianOf(usual) };
}

export function speedText(rows) {
  const times = (ratio) => (Number.isNaN(ratio) ? '-' : `${ratio.toFixed(ratio < 3 ? 2 : 1)}x`);
  const cost = (run) => (run ? [run.wallS.toFixed(2), run.peakMiB.toFixed(0)] : ['-', '-']);
  const gains = (key) => rows.map((row) => row.htsim?.wallS / row[key].wallS);
  const table = tableOf(
    ['case', 'htsim s', 'MiB', '1 thread s', 'MiB', 'faster', 'default s', 'MiB', 'faster'],
    rows.map(({ id, htsim, oneThread, byDefault }) => [
      ...[id, ...cost(htsim)],
      ...[oneThread, byDefault].flatMap((ours) => [...cost(ours), times(htsim?.wallS / ours.wallS)]),
    ]),
  );
  if (rows.length === 1) return table;
  const [one, usual] = ['oneThread', 'byDefault'].map((key) => times(geometricMean(gains(key))));
  return `${table}\nGeometric mean over htsim: ${one} on one thread, ${usual} by default.`;
}
