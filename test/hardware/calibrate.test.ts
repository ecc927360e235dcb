import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { calibrate, run } from '../../dist/index.js';
import { FITTED } from '../../src/fabric/hosts/accelerators.js';
import { nodePlatform } from '../../src/node/platform.js';
import { predictionsUs, prepareFitRun } from '../../src/validation/hardware/fit.js';
import { buildScenario } from '../../src/validation/hardware/setup.js';
import { fabriclab, folderWith, projectPath } from '../support/command.js';
import { logOf } from './logs.js';

const SIZES = [2 ** 10, 2 ** 20, 2 ** 24, 2 ** 30, 2 ** 33];

function calibrateText(text, hints) {
  return calibrate([join(folderWith({ 'a.log': text }), 'a.log')], hints);
}

async function timeUsOf(scenario, size) {
  return (await run({ ...scenario, workload: { ...scenario.workload, size } })).collective.timeUs;
}

test.each([
  [{ op: 'all_reduce', nodes: 4, perNode: 2, device: 'NVIDIA B200' }, { algorithm: 'CollNetDirect' }],
  [{ op: 'all_gather', nodes: 2, device: 'AMD Instinct MI300X' }, { fabric: 'roce' }],
  [{ op: 'alltoall', nodes: 2, perNode: 4, perThread: 4 }, {}],
])('the times that calibrate reports are those of an ordinary run: %j %j', async (shape, hints) => {
  const rows = SIZES.map((bytes) => [bytes, 60 + bytes / 120_000]);
  const { tests } = await calibrateText(logOf({ ...shape, rows }), hints);
  for (const { sizeBytes, predictedUs } of tests[0].points)
    expect(Math.abs(predictedUs / (await timeUsOf(tests[0].scenario, sizeBytes)) - 1)).toBeLessThan(1e-4);
});

test.each([
  ['H100', 'all_reduce', 'infiniband'],
  ['A100', 'all_reduce', 'efa'],
  ['MI300X', 'all_gather', 'roce'],
])(
  "the fit's fast path, built with other constants, follows an ordinary run: %s %s %s",
  async (gpu, collective, fabric) => {
    const setup = { id: '', gpu, collective, fabric, nodes: 2, gpus_per_node: 8, ranks: 16 };
    const rows = SIZES.map((sizeBytes) => ({ sizeBytes, timeUs: 1 }));
    const fastUs = predictionsUs(await prepareFitRun({ setup, rows }, nodePlatform), FITTED);
    for (const [index, bytes] of SIZES.entries())
      expect(Math.abs(fastUs[index] / (await timeUsOf(buildScenario(setup), bytes)) - 1)).toBeLessThan(0.01);
  },
);

test('the fit recovers the constants that made the times', async () => {
  const known = { launchUs: 15, stepSwitchUs: 30, scaleUpShare: 0.7, switchShare: 0.55, nicShare: 0.8 };
  let text = '';
  for (const [op, nodes, perNode] of [
    ['all_reduce', 1, 8],
    ['all_gather', 1, 8],
    ['all_gather', 1, 2],
    ['all_gather', 2, 2],
  ]) {
    const cluster = {
      preset: 'h100',
      accelerators: nodes * perNode,
      accelerator: known,
      scaleUp: { fabric: 'nvlink4', domain: perNode },
    };
    const scenario = {
      fidelity: 'flow',
      cluster,
      topology: { tiers: 1 },
      fabric: 'infiniband',
      workload: { kind: 'collective', op },
    };
    const rows = [];
    for (const bytes of [2 ** 21, 2 ** 22, 2 ** 23, ...SIZES]) rows.push([bytes, await timeUsOf(scenario, bytes)]);
    text += logOf({ op, nodes, perNode, rows });
  }
  const { preset, warnings } = await calibrateText(text);
  for (const [name, value] of Object.entries(known))
    expect(Math.abs(preset[name] / value - 1), name).toBeLessThan(0.05);
  expect(warnings).toEqual([]);
});

test('a run with the written preset gives the times of the log', () => {
  // A ring on 8 accelerators sends 1.75 times the size; here at 300 GB/s.
  const timeUs = (bytes) => 100 + (1.75 * bytes) / 300_000;
  const folder = folderWith({
    'a.log': logOf({ rows: SIZES.slice(3).map((bytes) => [bytes, timeUs(bytes)]) }),
    's.yaml': `cluster: { preset: h100, accelerators: 8, accelerator: { file: accelerator.yaml } }
workload: { kind: collective, op: all_reduce, size: 2GiB, algorithm: ring }`,
  });
  expect(JSON.parse(fabriclab('calibrate a.log --algorithm Ring --json', folder).stdout).preset.preset).toBe('h100');
  const { collective } = JSON.parse(fabriclab('run s.yaml --fidelity flow --json', folder).stdout);
  expect(collective.timeUs / timeUs(2 ** 31)).toBeCloseTo(1, 1);
  const written = readFileSync(join(folder, 'accelerator.yaml'), 'utf8');
  expect(fabriclab('calibrate a.log', folder)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('--force'),
  });
  expect(readFileSync(join(folder, 'accelerator.yaml'), 'utf8')).toBe(written);
});

test('NICs of half the assumed rate are not taken for slow hosts without a warning', async () => {
  const text = logOf({ op: 'broadcast', labels: 'none 0', nodes: 2, perNode: 1, rows: [[2 ** 33, 2 ** 33 / 23_500]] });
  expect((await calibrateText(text)).warnings.join()).toContain('--nic-rate');
  expect((await calibrateText(text, { nicRate: '200Gbps' })).warnings).toEqual([]);
});

test.each([
  [{ device: 'Tesla V100' }, {}, /no preset matches the device "Tesla V100".*--accelerator/],
  [{ device: 'NVIDIA H100 PCIe' }, {}, /no preset matches/],
  [{ op: 'alltoall', labels: 'none -1', isNamed: false }, {}, /all_gather or alltoall. Give --op/],
  [{}, { op: 'allreduce' }, /--op: .*all_reduce/],
  [{}, { nicRate: '400' }, /--nic-rate: .*no unit/],
  [{ nodes: 2 }, { fabric: 'token-ring' }, /fabric: expected one of/],
])('what cannot be known is asked for: %j %j', async (shape, hints, cause) => {
  await expect(calibrateText(logOf({ ...shape, rows: [[2 ** 30, 5000]] }), hints)).rejects.toThrow(cause);
});

const SAMPLES = projectPath('../shared/reference/hardware/logs');

describe.skipIf(!existsSync(SAMPLES))('published logs (skipped where ../shared is absent)', () => {
  test.each([
    ['old-columns-a100-1x8', 2 ** 33, 63_896],
    ['mpi-prefixed-h100-2x8', 2 ** 33, 33_564],
    ['new-columns-five-tests-h100-10x1', 2 ** 33, 316_930],
  ])('%s is fitted with no flag', async (name, bytes, measuredUs) => {
    const { tests } = await calibrate([`${SAMPLES}/${name}.log`]);
    for (const { errorAfter } of tests) expect(errorAfter).toBeLessThan(0.15);
    expect(Math.abs((await timeUsOf(tests[0].scenario, bytes)) / measuredUs - 1)).toBeLessThan(0.07);
  });
});
