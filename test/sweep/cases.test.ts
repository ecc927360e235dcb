import { expect, test } from 'vitest';
import { run, sweep } from '../../dist/index.js';
import { chooseMetrics, hasBest, isBetterHigh } from '../../src/report/model/sweep/metrics.js';
import { reportOfSweep } from '../../src/report/model/sweep-report.js';
import { fabriclab, folderWith } from '../support/command.js';

const BASE = { cluster: { accelerators: 8 }, workload: { kind: 'permutation', size: '100kB' } };
const SUE = { fabric: 'sue', domain: 8, links: 2 };
const NETWORK = {
  usual: {},
  'slow RoCE': { Fabric: 'RoCE', 'Topology.Rate': '100G', 'fabric.framing.header': '200B' },
};
const CASES = {
  ...BASE,
  sweep: { cases: { network: NETWORK }, grid: { 'workload.size': ['50kB', '100kB'] }, seeds: 1 },
};

test('a case sets all its keys, and gives what a run of them gives', async () => {
  const { axes, rows } = await sweep(CASES, { out: `${folderWith()}/out` });
  expect(axes[0]).toEqual({ key: 'network', values: ['usual', 'slow RoCE'] });
  const finishUsAt = (...place) =>
    rows.find(({ metric, values }) => metric === 'finishUs' && `${values}` === `${place}`).mean;
  const slow = { ...BASE, topology: { rate: '100G' }, fabric: { preset: 'roce', framing: { header: '200B' } } };
  expect(finishUsAt('usual', '100kB')).toBe((await run(BASE)).finishUs);
  expect(finishUsAt('slow RoCE', '100kB')).toBe((await run(slow)).finishUs);
});

test('the figures that are asked for are shown, and one that does not exist is named', () => {
  const scenario = { ...CASES, sweep: { ...CASES.sweep, metrics: ['packets.acks', 'finishMs'] } };
  const { stdout, stderr } = fabriclab('sweep s.json', folderWith({ 's.json': JSON.stringify(scenario) }));
  expect(stdout).toMatch(/seeds +packets.acks\s*\n/);
  expect(stderr).toMatch(/no run has the figure finishMs. Did you mean "finishUs"/);
});

test.each([
  ['--vary topology.rate=1G,2G', /topology.rate: this key is in the grid twice/],
  ['--set topology.rate=1G', /the axis network would replace it/],
  ['--set sweep.cases.network.usual.topology.rte=1G', /unknown key/],
  ['--set sweep.cases.network.usual=5', /expected changes/],
])('%s is refused', (flags, message) => {
  const { status, stderr } = fabriclab(`sweep s.json ${flags}`, folderWith({ 's.json': JSON.stringify(CASES) }));
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

test.each([
  [{ slow: { topology: { rate: '100G' } } }, { 'topology.rate': ['400G'] }, 'slow sets topology.rate'],
  [{ old: { fabric: 'roce' } }, { 'fabric.preset': ['uec'] }, 'old sets fabric.preset'],
  [{ small: { fabric: 'uec:switch.queue=20kB' } }, { 'fabric.switch': [{}] }, 'small sets fabric.switch.queue'],
  [{ slow: { 'topology.rate': '100G' } }, { topology: [{ rate: '400G' }] }, 'sets topology.rate'],
  [{ thin: { 'cluster.scaleUp': SUE } }, { fabric: ['sue:links=8'] }, /thin sets cluster.scaleUp.*the axis fabric/],
  [{ thin: { cluster: { accelerators: 8, scaleUp: SUE } } }, { fabric: ['nvlink4'] }, 'thin sets cluster.scaleUp'],
  [{ odd: { fabric: 'uec:balancer=single', 'fabric.balancer': 'reps' } }, {}, 'odd sets fabric.balancer twice'],
])('a case and another axis may not override each other (%#)', async (network, grid, message) => {
  await expect(sweep({ ...BASE, sweep: { cases: { network }, grid } })).rejects.toThrow(message);
});

test('cases of one axis never meet, and --vary replaces an axis of its name', () => {
  const fabric = { a: { fabric: 'uec:balancer=single' }, b: { fabric: 'uec', 'fabric.balancer': 'reps' } };
  const files = {
    's.json': JSON.stringify({ ...BASE, sweep: { cases: { Fabric: fabric, step: { only: {} } }, seeds: 1 } }),
  };
  const valuesWith = (flags) => JSON.parse(fabriclab(`sweep s.json --json${flags}`, folderWith(files)).stdout).axes;
  const step = { key: 'step', values: ['only'] };
  expect(valuesWith('')).toEqual([{ key: 'Fabric', values: ['a', 'b'] }, step]);
  expect(valuesWith(' --vary fabric=uec,roce')).toEqual([step, { key: 'fabric', values: ['uec', 'roce'] }]);
  expect(fabriclab('sweep s.json --vary step=only', folderWith(files)).stderr).toContain('step names cases');
});

test.each([
  ['finishUs', true],
  ['packets.acks', false],
])('whether %s has a best fabric: %s', async (metric, isContest) => {
  const grid = { fabric: ['uec', 'roce'], 'workload.size': ['100kB', '400kB'] };
  const { answer } = reportOfSweep(await sweep({ ...BASE, sweep: { grid, metrics: [metric], seeds: 3 } }));
  expect(answer.includes('is best')).toBe(isContest);
});

test.each([
  ['inference.tokensPerSPerAccelerator', 'high'],
  ['reliability.gpuHoursLostPerMonth', 'low'],
  ['reliability.interruptionsPerMonth', 'low'],
  ['memory.steadyBoundaryNs', 'neither'],
  ['inference.pool.breakEvenGbps', 'neither'],
  ['inference.offeredRequestsPerS', 'neither'],
])('the better end of %s: %s', (path, end) => {
  const [metric] = chooseMetrics(
    { rows: [{ metric: path, values: [], mean: 1 }], scenario: {}, metrics: [path], engines: [] },
    [],
  );
  expect(hasBest(metric) ? (isBetterHigh(metric) ? 'high' : 'low') : 'neither').toBe(end);
});
