import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { PRESETS } from '../../src/fabric/presets/all.js';
import { flowsOf, simulate } from '../support/simulate.js';

/** What a gigabyte of UET takes at 400 Gb/s. */
const GIGABYTE_US = (1e9 * (4222 / 4096)) / 50e3;
const LEAVES = { tiers: 2, downPorts: 8 };

async function gigabytes(scenario) {
  const { finishUs } = await run({ cluster: { accelerators: 32 }, topology: LEAVES, fidelity: 'flow', ...scenario });
  return finishUs / GIGABYTE_US;
}

const outOfLeaf = (size = '1GB') => flowsOf(...Array.from({ length: 8 }, (_, host) => [host, 8 + host, size]));

test.each([...PRESETS.keys()])('a lone message on %s takes as long as its packets', async (fabric) => {
  const scenario = { cluster: { accelerators: 32 }, topology: LEAVES, fabric, workload: flowsOf([0, 31, '4kB']) };
  const [flow, packet] = [await run({ ...scenario, fidelity: 'flow' }), await run(scenario)];
  expect(Math.abs(flow.finishUs / packet.finishUs - 1)).toBeLessThan(0.05);
});

test('shares are max-min fair, and are given anew when a flow ends', async () => {
  // Three flows into host 0 get a third each, which leaves two thirds of host 1's link to its other flow.
  const { flows } = await simulate({
    cluster: { accelerators: 8 },
    fidelity: 'flow',
    workload: flowsOf([1, 0, '1GB'], [2, 0, '1GB'], [3, 0, '2GB'], [1, 4, '1GB']),
  });
  const expected = [3, 3, 4, 1.5];
  for (const [index, { fctUs }] of flows.entries()) expect(fctUs / GIGABYTE_US).toBeCloseTo(expected[index], 2);
});

test.each([1, 2, 4])('oversubscription of %i slows what leaves a leaf so many times', async (oversubscription) => {
  const topology = { ...LEAVES, oversubscription };
  expect(await gigabytes({ topology, workload: outOfLeaf() })).toBeCloseTo(oversubscription, 2);
});

test('an all-to-all too large to list is held by its pairs across a leaf', async () => {
  const topology = { tiers: 2, downPorts: 32, oversubscription: 4 };
  const workload = { kind: 'all-to-all', size: '1.024MB' };
  const share = await gigabytes({ cluster: { accelerators: 1024 }, topology, workload });
  expect(share).toBeCloseTo((4 * (1024 - 32) * 1.024) / 1000, 2);
});

test('hashed flows collide where their packets would', async () => {
  const scenario = { cluster: { accelerators: 32 }, topology: LEAVES, fabric: 'roce', workload: outOfLeaf('1MB') };
  const loads = async (fidelity) =>
    (await simulate({ ...scenario, fidelity })).links.flatMap(({ link, bytes }) =>
      bytes > 5e5 ? [[link, Math.round(bytes / 1e6)]] : [],
    );
  const asPackets = await loads('packet');
  expect(asPackets.some(([, flows]) => flows > 1)).toBe(true);
  expect(await loads('flow')).toEqual(asPackets);
});

test('a dead uplink costs its share, and a dead host link its time', async () => {
  const deadUplink = [{ kind: 'link-down', links: ['leaf0:spine0.0'] }];
  expect(await gigabytes({ workload: outOfLeaf(), faults: deadUplink })).toBeCloseTo(8 / 7, 2);
  const outage = [{ kind: 'link-down', links: ['host0:leaf0'], at: '1ms', for: '10ms' }];
  expect(await gigabytes({ workload: outOfLeaf(), faults: outage })).toBeCloseTo(1 + 10e3 / GIGABYTE_US, 2);
});

test('a host that is cut off stalls the run', async () => {
  const faults = [{ kind: 'link-down', links: ['host0:leaf0'], at: '1ms' }];
  const scenario = { cluster: { accelerators: 32 }, topology: LEAVES, fidelity: 'flow', workload: outOfLeaf(), faults };
  const { status, flows } = await run(scenario);
  expect([status, flows.finished]).toEqual(['stalled', 7]);
});

test('placement decides whether a ring feels oversubscription, and two jobs share their links', async () => {
  const ring = { kind: 'collective', algorithm: 'ring', size: '1.6GB', channels: 1 };
  const [topology, bound] = [{ ...LEAVES, oversubscription: 4 }, 1.6 * 2 * (31 / 32)];
  expect((await gigabytes({ topology, workload: ring })) / bound).toBeCloseTo(1, 2);
  expect((await gigabytes({ topology, workload: { ...ring, placement: 'scattered' } })) / bound).toBeGreaterThan(2.5);
  const onAll = { ...ring, endpoints: '0-31' };
  expect((await gigabytes({ topology, workload: [onAll, onAll] })) / bound).toBeCloseTo(2, 1);
});

test('switches that reduce halve an all-reduce', async () => {
  const timeOf = (algorithm) =>
    gigabytes({ fabric: 'infiniband', workload: { kind: 'collective', algorithm, size: '1GB' } });
  expect((await timeOf('in-network')) / (await timeOf('ring'))).toBeCloseTo(32 / 62, 1);
});

test('reduction inside servers overlaps the trees between them, at any rank count', async () => {
  const cluster = { accelerators: 4096, scaleUp: { fabric: 'nvlink4', domain: 8 } };
  const workload = { kind: 'collective', algorithm: 'in-network', size: '1GB' };
  // Each NIC sends its eighth up and down.
  expect((await gigabytes({ cluster, topology: {}, workload })) / (2 / 8)).toBeLessThan(1.15);
});

test('a slow uplink holds up a hashed all-to-all, whether or not its pairs are listed', async () => {
  const faults = [{ kind: 'degrade', share: 0.05, links: ['leaf0:spine0'] }];
  const [topology, workload] = [
    { tiers: 2, downPorts: 32 },
    { kind: 'all-to-all', size: '1.024MB' },
  ];
  const share = await gigabytes({ cluster: { accelerators: 2048 }, fabric: 'roce', topology, workload, faults });
  // Each of a leaf's 32 uplinks carries as much as one host sends out of it.
  expect(share / (((2048 - 32) * 1.024 * 20) / 1000)).toBeCloseTo(4178 / 4222, 2);
});

test('an all-to-all on part of a torus does not beat its bisection', async () => {
  const topology = { kind: 'torus', shape: [12, 12, 4] };
  const workload = { kind: 'all-to-all', size: '1.024MB', ranks: 288 };
  // Two planes, cut in half at 2 x 12 x 2 links. Other planes carry nothing.
  const bound = (144 ** 2 * 1.024) / 1000 / 48;
  const share = (await gigabytes({ cluster: { accelerators: 576 }, topology, workload })) / bound;
  expect(share).toBeGreaterThan(0.95);
  expect(share).toBeLessThan(1.2);
});
