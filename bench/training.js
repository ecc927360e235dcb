import { measure } from './measure.js';
import { tableOf, targetText } from './table.js';

const LARGER = ['--set', 'cluster.accelerators=131072', '--set', 'workload.globalBatch=16384'];
/** A name, the command's words, and the most time as a multiple of htsim's. */
const CASES = [
  ['Llama 3 405B on 16,384, flow', ['run', 'training', '--fidelity', 'flow'], 1 / 2],
  ['Llama 3 405B on 16,384, auto', ['run', 'training'], 3],
  ['Llama 3 405B on 131,072, flow', ['run', 'training', '--fidelity', 'flow', ...LARGER], 3],
  ['DeepSeek-V3 on 2,048, auto', ['run', 'experts'], 1],
  ['plan for 16,384', ['plan', 'plan'], 10],
];

/** The shipped examples of training, each as a whole process. */
export function trainingCosts(cli) {
  return CASES.map(([name, words, mostShare]) => {
    console.error(`${name} ...`);
    const { wallS, peakMiB } = measure(process.execPath, [cli, ...words, '--json']);
    return { name, mostShare, wallS, peakMiB };
  });
}

export function trainingText(rows, unitS) {
  return tableOf(
    ['training', 's', 'MiB', 'target'],
    rows.map(({ name, mostShare, wallS, peakMiB }) => [
      name,
      wallS.toFixed(1),
      peakMiB.toFixed(0),
      targetText(mostShare, unitS),
    ]),
  );
}
