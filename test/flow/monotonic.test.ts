import fc from 'fast-check';
import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { searching } from '../support/searching.js';

const WORKLOADS = [
  { kind: 'permutation', size: '32MB' },
  { kind: 'all-to-all', size: '2MB' },
  { kind: 'collective', algorithm: 'ring', size: '16MiB', placement: 'scattered' },
];
const HARMS = [
  { topology: { tiers: 2, downPorts: 4, oversubscription: 2 } },
  { topology: { tiers: 2, downPorts: 4, rate: '200Gbps' } },
  { faults: [{ kind: 'loss', rate: 1e-4 }] },
  { faults: [{ kind: 'degrade', tier: 1, count: 2, share: 0.25 }] },
  { faults: [{ kind: 'link-down', tier: 1, count: 1, at: '200us' }] },
];

test('less bandwidth or a fault never makes an estimate quicker beyond its range, unless it does so for packets', () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom('uec', 'roce', 'infiniband', 'spectrum-x', 'tomahawk', 'srd'),
      fc.constantFrom(...WORKLOADS),
      fc.constantFrom(...HARMS),
      fc.integer({ min: 1, max: 1000 }),
      async (fabric, workload, harm, seed) => {
        const healthy = { cluster: { accelerators: 16 }, topology: { tiers: 2, downPorts: 4 }, fabric, workload, seed };
        const both = (more) => Promise.all([healthy, { ...healthy, ...harm }].map((one) => run({ ...one, ...more })));
        const [before, after] = await both({ fidelity: 'sampled', samplePackets: 40_000 });
        if (after.fidelity.finishRangeUs.high >= before.fidelity.finishRangeUs.low) return;
        const packets = await both({ fidelity: 'packet' });
        expect(packets[1].finishUs).toBeLessThan(packets[0].finishUs);
      },
    ),
    searching(30),
  ));
