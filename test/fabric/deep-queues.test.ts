import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';

test("a scheduled fabric's queue of over 2 GB drains at its port's rate", async () => {
  const flows = Array.from({ length: 8 }, (_, from) => ({ from, to: 8, size: '330MB' }));
  const { finishUs, packets } = await run({
    cluster: { accelerators: 16 },
    topology: { tiers: 2, downPorts: 8 },
    fabric: { preset: 'jericho3', switch: { sharedBuffer: '16GB' } },
    workload: { kind: 'flows', flows },
    fidelity: 'packet',
  });
  expect([packets.dropped, packets.retransmitted]).toEqual([0, 0]);
  // 2.64 GB at 50 GB/s, and headers of up to 4%.
  expect(finishUs).toBeGreaterThan(52_800);
  expect(finishUs).toBeLessThan(1.04 * 52_800);
});
