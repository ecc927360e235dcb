import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searching } from '../support/searching.js';
import { simulate } from '../support/simulate.js';

const ORDERED = { tuning: { ordersAll: true } };

const plainScenario = fc.record({
  cluster: fc.record({ accelerators: fc.constantFrom(16, 54) }),
  topology: fc.record({
    tiers: fc.constantFrom(2, 3),
    rate: fc.constantFrom('100Gbps', '333Gbps', '800Gbps'),
    latency: fc.constantFrom('30ns', '1us', '20us'),
    switchLatency: fc.constantFrom('0ns', '450ns'),
    oversubscription: fc.constantFrom(1, 3),
  }),
  fabric: fc.record({
    preset: fc.constant('uec'),
    switch: fc.record({
      forwarding: fc.constantFrom('store-and-forward', 'cut-through'),
      queue: fc.constantFrom('auto', '30kB'),
      controlQueue: fc.constantFrom('auto', '4.3kB'),
      trimming: fc.boolean(),
    }),
  }),
  workload: fc.constant([
    { kind: 'incast', senders: 12, size: '150kB' },
    { kind: 'all-to-all', size: '5kB' },
  ]),
  timeLimit: fc.constantFrom('33.333us', '10ms'),
  seed: fc.nat(1000),
});

test('independent ports give what ordered events give, packet for packet', async () => {
  const seen = { marked: 0, trimmed: 0, dropped: 0 };
  const property = fc.asyncProperty(plainScenario, async (scenario) => {
    const quick = await simulate(scenario);
    expect(quick).toEqual(await simulate(scenario, ORDERED));
    for (const name of Object.keys(seen)) seen[name] += quick.result.packets[name];
  });
  await fc.assert(property, searching(25));
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});

test('so they do in a run that is long enough for a warm-up, on two threads', async () => {
  const scenario = { cluster: { accelerators: 32 }, workload: { kind: 'permutation', size: '30MB' } };
  expect(await simulate(scenario, { threads: 2 })).toEqual(await simulate(scenario, ORDERED));
});

const sharedScenario = fc.record({
  cluster: fc.constant({ accelerators: 32 }),
  topology: fc.record({
    tiers: fc.constant(2),
    latency: fc.constantFrom('200ns', '1us'),
    oversubscription: fc.constantFrom(1, 3),
  }),
  fabric: fc.record({
    preset: fc.constantFrom('roce', 'roce-1qp', 'roce-oracle'),
    switch: fc.record({ sharedBuffer: fc.constantFrom('1MB', '4MB', '30MB') }),
  }),
  workload: fc.constant([
    { kind: 'permutation', size: '600kB' },
    { kind: 'incast', senders: 12, size: '300kB', start: '10us' },
  ]),
  faults: fc.constantFrom(
    [],
    [{ kind: 'link-down', tier: 1, count: 1 }],
    [{ kind: 'degrade', tier: 1, count: 2, share: 0.3, at: '15us' }],
  ),
  seed: fc.nat(1000),
});

test('so they do with a shared buffer, which is now roomy and now full', async () => {
  const seen = { marked: 0, pauses: 0, dropped: 0 };
  const property = fc.asyncProperty(sharedScenario, async (scenario) => {
    const quick = await simulate(scenario);
    expect(quick).toEqual(await simulate(scenario, ORDERED));
    for (const name of Object.keys(seen)) seen[name] += quick.result.packets[name];
  });
  await fc.assert(property, searching(40));
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
