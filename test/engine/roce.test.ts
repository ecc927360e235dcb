import { expect, test } from 'vitest';
import { flowsOf, simulate, sum } from '../support/simulate.js';

const PACKET_BYTES = 4096 + 82;

function longIncast(rateGbps, fabric, timeLimit) {
  return simulate({
    cluster: { accelerators: 16 },
    topology: { rate: `${rateGbps}G` },
    fabric: { preset: 'roce', ...fabric },
    workload: { kind: 'incast', senders: 8, size: '100GB' },
    fidelity: 'packet',
    timeLimit,
  });
}

test.each([100, 400])('DCQCN brings a long incast at %i Gb/s to fair shares of a full link', async (rateGbps) => {
  // A buffer this small pauses at the start, so that there are pauses to cease.
  const fabric = { switch: { sharedBuffer: '200us' } };
  const [early, late] = [await longIncast(rateGbps, fabric, '20ms'), await longIncast(rateGbps, fabric, '60ms')];
  const shares = late.flows.map(
    (flow, index) => ((flow.deliveredBytes - early.flows[index].deliveredBytes) * 8) / (rateGbps * 40e6),
  );
  expect(sum(shares)).toBeGreaterThan(0.9);
  for (const share of shares) expect(Math.abs(8 * share - 1)).toBeLessThan(0.2);
  expect(early.result.packets.pauses).toBeGreaterThan(0);
  expect(late.result.packets.pauses).toBe(early.result.packets.pauses);
  expect(late.result.packets.dropped).toBe(0);
});

test('without DCQCN the pauses go on', async () => {
  const fabric = { congestion: 'none', switch: { sharedBuffer: '200us' } };
  const [early, late] = [await longIncast(100, fabric, '5ms'), await longIncast(100, fabric, '10ms')];
  expect(late.result.packets.pauses).toBeGreaterThan(1.9 * early.result.packets.pauses);
});

test('PFC drops when its headroom is too small', async () => {
  const fabric = { congestion: 'none', pfc: { xoff: '100kB' } };
  expect((await longIncast(400, fabric, '1ms')).result.packets.dropped).toBe(0);
  fabric.pfc.headroom = '1us';
  expect((await longIncast(400, fabric, '1ms')).result.packets.dropped).toBeGreaterThan(0);
});

test.each([0.001, 0.003, 0.01, 0.03])(
  'go-back-N at a loss of %f keeps (1 - p) / (1 - p + pN) of the link',
  async (loss) => {
    const packets = 1500 / loss;
    const { result } = await simulate({
      cluster: { accelerators: 2 },
      topology: { rate: '100G', latency: '2us' },
      fabric: 'roce',
      workload: flowsOf([0, 1, Math.round(packets) * 4096]),
      faults: [{ kind: 'loss', rate: loss, links: ['leaf0:host1'], oneWay: true }],
    });
    // The next packet shows the gap. It crosses two links, the NAK crosses them back, and all sent since is wasted.
    const packetUs = (PACKET_BYTES * 8) / 100_000;
    const wasted = Math.ceil(3 + (4 * 2 + (2 * 98 * 8) / 100_000) / packetUs);
    const expectedShare = (1 - loss) / (1 - loss + loss * wasted);
    expect((packets * packetUs) / result.finishUs / expectedShare).toBeCloseTo(1, 1);
  },
);
