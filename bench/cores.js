// What further cores give a comparison; and the largest run as packets.
import { measure, medianOf } from './measure.js';
import { packetCase } from './packet-case.js';
import { tableOf } from './table.js';

const SETTINGS = ['cluster.accelerators=512', 'topology={}', 'workload.size=8MB'].flatMap((change) => [
  '--set',
  change,
]);
const COMPARE = ['compare', 'permutation', '--fabrics', 'uec,roce', '--seeds', '4', ...SETTINGS];

/** Linux's `taskset` confines each run to its cores. */
export function coreGains(cli, repeats) {
  const on = (cores) => measure('taskset', ['-c', cores, process.execPath, cli, ...COMPARE]);
  const rounds = Array.from({ length: repeats }, () => [on('0'), on('0,1')]);
  return [1, 2].map((cores) => ({ cores, ...medianOf(rounds.map((round) => round[cores - 1])) }));
}

export function coresText(rows) {
  return tableOf(
    ['compare, on cores', 's', 'MiB', 'faster'],
    rows.map(({ cores, wallS, peakMiB }) => [
      String(cores),
      wallS.toFixed(1),
      peakMiB.toFixed(0),
      `${(rows[0].wallS / wallS).toFixed(2)}x`,
    ]),
  );
}

export function millionCost() {
  return packetCase(
    { cluster: { accelerators: 2 ** 20 }, workload: { kind: 'permutation', size: '256kB' } },
    false,
    true,
  );
}

export function millionText({ wallS, peakMiB }) {
  return `A permutation of 256 kB on 1,048,576 endpoints, as packets: ${wallS.toFixed(0)} s, ${peakMiB.toFixed(0)} MiB`;
}
