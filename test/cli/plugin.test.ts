import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { fabriclab, folderWith, projectPath } from '../support/command.js';
import { flowsOf } from '../support/simulate.js';

const LONE_FLOW = { cluster: { accelerators: 2 }, workload: flowsOf([0, 1, 101 * 4096]) };

test("a controller's rate paces the flow", async () => {
  const paced = ({ parameters }) => ({ windowBytes: Infinity, rateGbps: parameters.gbps });
  const fabric = { congestion: 'paced', parameters: { gbps: 10 } };
  const { finishUs } = await run({ ...LONE_FLOW, fabric }, { plugins: [{ congestion: { paced } }] });
  expect(finishUs).toBeCloseTo((100 * 4222 * 8) / 10_000 + 4 + (2 * (4222 + 102) * 8) / 400_000, 3);
});

test('the example gives one result on any number of threads', () => {
  const words = 'run starter --json --set fabric.congestion=aimd --set fabric.balancer=round-robin'.split(' ');
  const flowsOn = (threads) =>
    JSON.parse(fabriclab([...words, '--threads', threads, '--plugin', projectPath('examples/aimd-plugin.js')]).stdout)
      .flows;
  expect(flowsOn('1').finished).toBe(64);
  expect(flowsOn('2')).toEqual(flowsOn('1'));
  expect(fabriclab(words)).toMatchObject({ status: 2, stderr: expect.stringContaining('needs --plugin') });
});

test.each([
  ['{ congestion: { mine: () => ({ windowBytes: NaN, rateGbps: 1 }) } }', /"mine": expected windowBytes/],
  [
    '{ congestion: { mine: () => ({ windowBytes: 1e5, rateGbps: 1, onAck() { throw new Error("oops"); } }) } }',
    /"mine" failed: oops/,
  ],
  ['{ congestion: { mine: () => ({ windowBytes: 1e5, rateGbps: 1, onACK() {} }) } }', /Did you mean "onAck"/],
  ['{ congestions: {} }', /Did you mean "congestion"/],
  ['{', /plug-in .*mine.mjs/],
])("a plug-in's fault is bad input (%#)", (source, message) => {
  const folder = folderWith({ 'mine.mjs': `export default ${source}` });
  for (const threads of [1, 2]) {
    const { status, stderr } = fabriclab(
      `run starter --plugin mine.mjs --set fabric.congestion=mine --threads ${threads}`,
      folder,
    );
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  }
});

test('a plug-in that fails to load only in a worker thread is bad input', () => {
  const folder = folderWith({
    'mine.mjs': `import { isMainThread } from 'node:worker_threads';
      if (!isMainThread) throw new Error('not in a worker');
      export default { congestion: { mine: () => ({ windowBytes: 1e5, rateGbps: Infinity }) } };`,
  });
  const runOn = (threads) =>
    fabriclab(`run starter --plugin mine.mjs --set fabric.congestion=mine --threads ${threads}`, folder);
  expect(runOn(1).status).toBe(0);
  expect(runOn(2)).toMatchObject({ status: 2, stderr: expect.stringMatching(/plug-in .*mine\.mjs: not in a worker/) });
});
