import fc from 'fast-check';
import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { lastingFault, passingFault, randomScenario, skipIfNonsense } from '../support/random-scenario.js';
import { searching } from '../support/searching.js';
import { simulate } from '../support/simulate.js';

const anyScenario = randomScenario(fc.oneof(passingFault, passingFault, lastingFault));

const tuning = fc.record({
  generalSwitches: fc.boolean(),
  buildsAll: fc.boolean(),
  windowPs: fc.constantFrom(undefined, 19_997, 250_000),
  oneSided: fc.boolean(),
  nodeOrder: fc.constantFrom(undefined, 'forward', 'reverse', 'shuffled'),
});

test('window length and node order change nothing', async () => {
  const property = fc.asyncProperty(anyScenario, tuning, async (scenario, chosen) => {
    const usual = await simulate(scenario).catch(skipIfNonsense);
    expect(await simulate(scenario, { tuning: chosen })).toEqual(usual);
  });
  await fc.assert(property, searching(80));
});

test('two or three threads change nothing', async () => {
  const property = fc.asyncProperty(anyScenario, fc.constantFrom(2, 3), async (scenario, threads) => {
    const single = await simulate(scenario).catch(skipIfNonsense);
    expect(await simulate(scenario, { threads })).toEqual(single);
  });
  await fc.assert(property, searching(12));
});

test('a run repeats from the scenario in its result, whether or not it is sampled', async () => {
  const property = fc.asyncProperty(anyScenario, async (scenario) => {
    const { result } = await simulate(scenario).catch(skipIfNonsense);
    expect({ ...(await run(result.scenario)), run: undefined }).toEqual(result);
  });
  await fc.assert(property, searching(40));
});

test.each(['uec', 'roce'])('%s in racks of short links gives one result on 1, 2 and 3 threads', async (fabric) => {
  const scenario = {
    cluster: { accelerators: 128 },
    topology: { tiers: 3, latency: ['20ns', '500ns', '2us'] },
    fabric,
    workload: [
      { kind: 'permutation', size: '500kB' },
      { kind: 'incast', senders: 40, size: '500kB' },
    ],
  };
  const single = await simulate(scenario);
  expect(single.result.packets.marked).toBeGreaterThan(0);
  for (const threads of [2, 3]) expect(await simulate(scenario, { threads })).toEqual(single);
  expect((await simulate({ ...scenario, seed: 2 })).result.flows.fctUs.mean).not.toBe(single.result.flows.fctUs.mean);
});

test("HPCC's hop records cross between threads whole", async () => {
  const scenario = {
    cluster: { accelerators: 16 },
    topology: { tiers: 3 },
    fabric: { preset: 'roce', congestion: 'hpcc', recovery: { timeout: '100us' } },
    workload: { kind: 'permutation', size: '1MB' },
    faults: [
      { kind: 'duplicate', rate: 0.01 },
      { kind: 'loss', rate: 0.001 },
    ],
  };
  const [alone, shared] = [await simulate(scenario), await simulate(scenario, { threads: 2 })];
  expect(shared.flows).toEqual(alone.flows);
  expect(shared.links).toEqual(alone.links);
});

test.each(['uec', 'roce', 'infiniband', 'spectrum-x', 'tomahawk', 'jericho3', 'slingshot'])(
  'on %s, leaving idle hosts and switches unbuilt changes nothing',
  async (fabric) => {
    const scenario = {
      cluster: { accelerators: 256 },
      fabric,
      workload: [
        { kind: 'incast', ranks: 12, placement: 'scattered', size: '600kB' },
        { kind: 'collective', ranks: 8, placement: 'scattered', size: '1MiB' },
      ],
      faults: [{ kind: 'degrade', tier: 1, count: 20, share: 0.5, at: '10us' }],
    };
    const whole = await simulate(scenario, { tuning: { buildsAll: true } });
    expect(await simulate(scenario)).toEqual(whole);
    expect(await simulate(scenario, { threads: 2 })).toEqual(whole);
  },
);
