import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { compare, parseScenario, run, sweepSizes } from '../../dist/index.js';

const LARGE = { cluster: { accelerators: 256 }, workload: { kind: 'permutation', size: '16MB' } };
const MEDIUM = { cluster: { accelerators: 64 }, workload: { kind: 'permutation', size: '6MB' } };
const withoutRun = (value) => JSON.stringify(value, (key, inner) => (key === 'run' ? undefined : inner));

test.skipIf(availableParallelism() < 2)('a large run takes threads by itself, and gives the same result', async () => {
  const [spread, alone] = [await run(LARGE), await run(LARGE, { threads: 1 })];
  expect([spread.run.threads > 1, alone.run.threads]).toEqual([true, 1]);
  expect(withoutRun(spread)).toBe(withoutRun(alone));
});

test.each([
  ['is small', { ...LARGE, workload: { kind: 'permutation', size: '100kB' } }, {}],
  [
    'has little to do in a window',
    { cluster: { accelerators: 2 }, workload: { kind: 'permutation', size: '2GB' } },
    {},
  ],
  ['has a plug-in object', LARGE, { plugins: [{}] }],
])('a run that %s stays on the calling thread', async (_, scenario, options) => {
  expect((await run(scenario, options)).run.threads).toBe(1);
});

test('a comparison is the same on several threads, and its progress never goes back', async () => {
  const shares = [];
  const onProgress = ({ deliveredShare }) => shares.push(deliveredShare);
  const spread = await compare(MEDIUM, ['uec', 'roce', 'jericho3'], { seeds: 4, threads: 3, onProgress });
  expect(withoutRun(spread)).toBe(
    withoutRun(await compare(MEDIUM, ['uec', 'roce', 'jericho3'], { seeds: 4, threads: 1 })),
  );
  expect(shares).toEqual(shares.toSorted((left, right) => left - right));
  expect(shares.at(-1)).toBeCloseTo(1, 9);
});

test('a size that is refused on another thread ends a table as it does on this one', async () => {
  const scenario = parseScenario(
    'fidelity: packet\ncluster: { accelerators: 32 }\nworkload: { kind: collective }\n',
    'sizes.yaml',
  );
  const range = { minBytes: 2 ** 25, maxBytes: 2 ** 45, stepFactor: 2 ** 20, stepBytes: 0 };
  const [alone, spread] = [[], []];
  const tables = [
    await sweepSizes(scenario, range, { threads: 1, onWarning: (warning) => alone.push(warning) }),
    await sweepSizes(scenario, range, { threads: 2, onWarning: (warning) => spread.push(warning) }),
  ];
  expect(tables[1]).toEqual(tables[0]);
  expect(spread).toEqual(alone);
  expect(alone).toEqual([expect.stringMatching(/were not run: sizes.yaml:3.* too large to run as packets/)]);
});

test('an interruption reaches the runs on other threads', async () => {
  const interruption = new AbortController();
  const endless = { ...MEDIUM, fidelity: 'packet', workload: { kind: 'permutation', size: '50GB' } };
  const started = new Set();
  const onProgress = ({ simulatedUs }) => started.add(simulatedUs).size > 20 && interruption.abort();
  const { status, fabrics } = await compare(endless, ['uec', 'roce'], {
    threads: 2,
    signal: interruption.signal,
    onProgress,
  });
  expect(status).toBe('interrupted');
  expect(fabrics.map(({ runs }) => runs.map((one) => one.status))).toEqual([['interrupted'], ['interrupted']]);
});
