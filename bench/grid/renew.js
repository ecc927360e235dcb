// Runs the grid as packets, and stores the results. Arguments: seeds (default 1,2), then parts of ids to run.
import { run } from '../../dist/index.js';
import { CASES } from './cases.js';
import { figuresIn, readStored, store } from './stored.js';

const [seeds = '1,2', ...only] = process.argv.slice(2);
const cases = CASES.filter(({ id }) => only.length === 0 || only.some((part) => id.includes(part)));

for (const seed of seeds.split(',').map(Number)) {
  for (const { id, scenario } of cases) {
    const result = await run({ ...scenario, seed, fidelity: 'packet' });
    const stored = readStored();
    store({ ...stored, [id]: { ...stored[id], [seed]: figuresIn(result) } });
    console.log(`${id}, seed ${seed}: ${result.finishUs ?? result.status} us, in ${result.run.wallS.toFixed(1)} s`);
  }
}
