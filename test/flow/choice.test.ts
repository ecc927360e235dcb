import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { fabriclab, folderWith } from '../support/command.js';

const ALL_REDUCE = { kind: 'collective', size: '1GiB' };

test('auto takes packets for a small run and samples for a large one, and says why', async () => {
  const small = await run({ cluster: { accelerators: 4 }, workload: { kind: 'permutation', size: '1MB' } });
  expect(small.fidelity).toMatchObject({ engine: 'packet', reason: expect.stringContaining('small') });
  const large = await run({ cluster: { accelerators: 512 }, workload: ALL_REDUCE, samplePackets: 400_000 });
  expect(large.fidelity).toMatchObject({ engine: 'sampled', reason: expect.stringMatching(/about [\d,]+ packets/) });
  expect(large.packets).toBeUndefined();
});

test('a setting that flows cannot represent is named', async () => {
  const { fidelity, warnings } = await run({
    cluster: { accelerators: 4 },
    fabric: { preset: 'roce', ecn: { min: '20kB' }, framing: { payload: '1024B' } },
    workload: ALL_REDUCE,
    fidelity: 'flow',
  });
  expect(fidelity.unrepresented).toEqual(['fabric.ecn.min']);
  expect(warnings.join()).toContain('cannot represent fabric.ecn.min');
});

// 8 hosts and one switch make 9 addresses, in the one network or in each plane.
test.each([{}, { kind: 'multi-plane' }, { kind: 'multi-plane', planes: 4 }])(
  "a cluster past its fabric's addresses is warned of, on %j",
  async (shape) => {
    const warningsOf = async (addresses) => {
      const fabric = { preset: 'infiniband', routing: { addresses } };
      const scenario = { cluster: { accelerators: 8 }, topology: { ...shape, tiers: 1 }, fabric, workload: ALL_REDUCE };
      return (await run({ ...scenario, fidelity: 'flow' })).warnings ?? [];
    };
    expect(await warningsOf(9)).toEqual([]);
    expect((await warningsOf(8)).join()).toMatch(/^9 hosts and switches .* ceiling of 8 /);
  },
);

test.each([
  ['{ kind: collective, size: 1GiB }', 'packet', /about [\d,]+ packets would take about \d+ hours.*--fidelity auto/s],
  ['{ kind: memory, size: 1MB }', 'flow', /a memory job needs packets/],
])('%s is refused as %s, with what to try', (workload, fidelity, message) => {
  const cluster = '{ accelerators: 16384, scaleUp: { fabric: unified, domain: 8 } }';
  const folder = folderWith({ 'big.yaml': `{ cluster: ${cluster}, workload: ${workload} }` });
  const { status, stderr } = fabriclab(`run big.yaml --fidelity ${fidelity}`, folder);
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

const SLOW_WINDOW = {
  cluster: { accelerators: 2 },
  fabric: { preset: 'uec', congestion: 'fixed-window', initialWindow: '20kB' },
  workload: { kind: 'permutation', size: '8MB' },
  fidelity: 'sampled',
};

test('a time limit holds for the corrected time', async () => {
  // 8 MB take 165 us at line rate, and ten times that at 20 kB in a round trip of 4 us.
  expect(await run({ ...SLOW_WINDOW, timeLimit: '500us' })).toMatchObject({ status: 'time-limit', stoppedUs: 500 });
  expect((await run({ ...SLOW_WINDOW, timeLimit: '5ms' })).status).toBe('complete');
});

test('flows warn of spraying over a graph whose leaves differ, and not over an even one', async () => {
  const links = ['host0:a', 'host1:b', 'a:x', 'a:y', 'b:x', 'b:y'];
  const leftOut = async (more) => {
    const topology = { kind: 'graph', links: [...links, ...more] };
    const scenario = {
      fidelity: 'flow',
      cluster: { accelerators: 2 },
      topology,
      workload: { kind: 'permutation', size: '1MB' },
    };
    return (await run(scenario)).fidelity.unrepresented;
  };
  expect(await leftOut([])).toEqual([]);
  expect(await leftOut(['a:x'])).toEqual([expect.stringContaining('uneven graph')]);
});
