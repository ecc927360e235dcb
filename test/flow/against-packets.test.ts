import fc from 'fast-check';
import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { COLLECTIVE_OPS } from '../../src/protocol/collective/collective.js';
import { GRID } from '../../src/validation/checks/fidelity-grid.js';
import { randomScenario, skipIfNonsense } from '../support/random-scenario.js';
import { searching } from '../support/searching.js';
import { simulate } from '../support/simulate.js';

const CALLS = Object.entries(COLLECTIVE_OPS)
  .filter(([op]) => op !== 'send' && op !== 'barrier')
  .flatMap(([op, { algorithms }]) => algorithms.map((algorithm) => [op, algorithm]));

test.each(CALLS)('%s by %s loads each NIC as its packets do', async (op, algorithm) => {
  // Flows share out evenly the blocks of ranks that fold into a neighbour.
  const accelerators = algorithm === 'halving-doubling' && COLLECTIVE_OPS[op].inBlocks ? 4 : 6;
  const scenario = {
    cluster: { accelerators, scaleUp: { fabric: 'unified', domain: 2 } },
    fabric: { preset: 'infiniband', congestion: 'none' },
    workload: { kind: 'collective', op, algorithm, size: '1.2MB' },
  };
  const sent = async (fidelity) =>
    (await simulate({ ...scenario, fidelity })).links.filter(({ link }) => link.startsWith('host'));
  const [flows, packets] = [await sent('flow'), await sent('packet')];
  expect(packets).toHaveLength(accelerators);
  // Only packets are answered.
  for (const { link, bytes } of packets)
    expect(Math.abs((flows.find((row) => row.link === link)?.bytes ?? 0) - bytes)).toBeLessThan(0.02 * 1.2e6);
});

test.each([
  ['permutation 1:1', 'uec', 0.03],
  ['permutation 1:1', 'roce', 0.03],
  ['ring 4:1', 'infiniband', 0.03],
])('samples bring %s on %s close to packets', async (setting, fabric, bound) => {
  const { scenario } = GRID.find(({ name }) => name === setting);
  const timeUs = async (fidelity) => (await run({ ...scenario, fabric, fidelity })).finishUs;
  expect(Math.abs((await timeUs('sampled')) / (await timeUs('packet')) - 1)).toBeLessThan(bound);
});

test('adaptive routing on a dragonfly finds the room that packets do', async () => {
  const scenario = {
    cluster: { accelerators: 32 },
    fabric: 'slingshot',
    workload: { kind: 'permutation', size: '4MB' },
  };
  const ratio = (await run({ ...scenario, fidelity: 'flow' })).finishUs / (await run(scenario)).finishUs;
  expect(Math.abs(ratio - 1)).toBeLessThan(0.1);
});

test.each([
  ['flow', 150],
  ['sampled', 25],
])('any scenario ends under %s, no sooner than its ideal, and the same again from its result', (fidelity, runs) =>
  fc.assert(
    fc.asyncProperty(randomScenario(), async (scenario) => {
      fc.pre(scenario.workload.every(({ kind }) => kind !== 'memory'));
      const result = await run({ ...scenario, fidelity }).catch(skipIfNonsense);
      expect(result.status).toBe('complete');
      expect(result.finishUs).toBeGreaterThanOrEqual(result.idealUs * (1 - 1e-6));
      expect({ ...(await run(result.scenario)), run: undefined }).toEqual({ ...result, run: undefined });
    }),
    searching(runs),
  ),
);
