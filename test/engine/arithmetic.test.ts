import { expect, test } from 'vitest';
import { flowsOf, simulate } from '../support/simulate.js';

const UET = { header: 126, ack: 102 };
const ROCE = { header: 82, ack: 86 };
const US_PER_BYTE = 8 / 400_000;

function between(from, to, size, fabric, topology = {}) {
  return {
    cluster: { accelerators: 16 },
    topology: { tiers: 3, ...topology },
    fabric,
    workload: flowsOf([from, to, size]),
  };
}

async function finishUs(scenario) {
  return (await simulate(scenario)).result.finishUs;
}

test.each([
  ['uec', UET],
  ['roce', ROCE],
])('a lone %s flow takes its bytes, plus a packet and an ACK on each link', async (fabric, { header, ack }) => {
  for (const [to, links] of [
    [1, 2],
    [2, 4],
    [15, 6],
  ]) {
    for (const packets of [1, 500]) {
      const expectedUs = 2 * links + ((packets + links - 1) * (4096 + header) + links * ack) * US_PER_BYTE;
      expect(await finishUs(between(0, to, packets * 4096, fabric))).toBeCloseTo(expectedUs, 3);
    }
  }
});

test('switches and NICs add their delay', async () => {
  const fabric = { preset: 'uec', nic: { sendDelay: '700ns', receiveDelay: '300ns' } };
  const expectedUs = 12 + 10 * 0.25 + 1 + 6 * (1000 + UET.header + UET.ack) * US_PER_BYTE;
  expect(await finishUs(between(0, 15, 1000, fabric, { switchLatency: '250ns' }))).toBeCloseTo(expectedUs, 5);
});

test('cut-through switches wait for 64 bytes, not the packet', async () => {
  const fabric = { preset: 'uec', switch: { forwarding: 'cut-through' } };
  const expectedUs = 12 + (4096 + UET.header + UET.ack + 10 * 64) * US_PER_BYTE;
  expect(await finishUs(between(0, 15, 4096, fabric))).toBeCloseTo(expectedUs, 5);
});

test('a flow starts when what it waits for has happened', async () => {
  const workload = flowsOf(
    [0, 1, 4096, { id: 'first', at: '2s' }],
    [1, 0, 4096, { afterReceiving: 'first', delay: '30us' }],
    [8, 9, 4096, { after: 'first' }],
  );
  const { flows } = await simulate({ ...between(0, 1, 1, 'uec'), workload });
  const arrivalUs = 2e6 + 2 + 2 * (4096 + UET.header) * US_PER_BYTE;
  expect(flows[1].startUs).toBeCloseTo(arrivalUs + 30, 5);
  expect(flows[2].startUs).toBeCloseTo(arrivalUs + 2 + 2 * UET.ack * US_PER_BYTE, 5);
});

test('messages on one connection follow each other without a gap', async () => {
  const messages = Array.from({ length: 10 }, () => [0, 15, 50 * 4096, { connection: 'only' }]);
  const many = { ...between(0, 15, 1, 'roce'), workload: flowsOf(...messages) };
  expect(await finishUs(many)).toBe(await finishUs(between(0, 15, 500 * 4096, 'roce')));
});

test('the ideal time of an incast is set by the link to the receiver', async () => {
  const workload = { kind: 'incast', senders: 8, size: 100 * 4096 };
  const { result } = await simulate({ cluster: { accelerators: 16 }, workload });
  expect(result.idealUs).toBeCloseTo(4 + (800 * (4096 + UET.header) + 2 * UET.ack) * US_PER_BYTE, 5);
  expect(result.findings[0]).toContain('into host0');
});

test('the ideal time allows for a far flow that comes first and a near one that ends last', async () => {
  const workload = flowsOf([15, 0, 100 * 4096], [1, 0, 100 * 4096, { at: '8us' }]);
  const { result } = await simulate({ ...between(0, 1, 1, 'roce'), workload });
  expect(result.idealUs).toBeCloseTo(6 + 2 + (200 * (4096 + ROCE.header) + 2 * ROCE.ack) * US_PER_BYTE, 5);
});

test('Poisson arrivals offer the load asked for', async () => {
  const workload = { kind: 'poisson', load: 0.3, size: '10kB', distribution: 'exponential', duration: '300us' };
  const { flows } = await simulate({ cluster: { accelerators: 16 }, workload });
  const expectedFlows = (16 * 0.3 * 300) / US_PER_BYTE / 10_000;
  expect(Math.abs(flows.length - expectedFlows)).toBeLessThan(4 * Math.sqrt(expectedFlows));
  expect(flows.filter(({ bytes }) => bytes > 10_000).length / flows.length).toBeCloseTo(Math.exp(-1), 1);
});
