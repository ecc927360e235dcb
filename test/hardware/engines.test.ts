import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';

test.each([
  ['staging', 8, { op: 'all_reduce', size: '4MiB', algorithm: 'in-network' }],
  ["a tree's step", 32, { op: 'all_reduce', size: '64KiB', algorithm: 'tree', protocol: 'simple' }],
  ["a ring's posting", 16, { op: 'all_gather', size: '1MiB', algorithm: 'ring', protocol: 'll128' }],
])('packets pay for %s as flows do', async (_, accelerators, call) => {
  const scenario = { cluster: { preset: 'h100', accelerators }, workload: { kind: 'collective', ...call } };
  const timeUs = async (fidelity) => (await run({ ...scenario, fidelity })).collective.timeUs;
  expect(Math.abs((await timeUs('packet')) / (await timeUs('flow')) - 1)).toBeLessThan(0.1);
});
