import { expect, test } from 'vitest';
import { flowsOf, simulate } from '../support/simulate.js';

async function resultOf(fabric, workload, faults = []) {
  const scenario = { cluster: { accelerators: 32 }, topology: { tiers: 2 }, fabric: { preset: 'uec', ...fabric } };
  return (await simulate({ ...scenario, workload, faults })).result;
}

const INCAST = { kind: 'incast', senders: 16, size: '500kB' };
const LOSS = [{ kind: 'loss', rate: 0.01, links: ['host0:leaf0'], oneWay: true }];

test('a trim is answered by a NACK, where a drop waits for a timeout', async () => {
  const trimming = (await resultOf({ switch: { queue: '1bdp' } }, INCAST)).packets;
  const dropping = (await resultOf({ switch: { queue: '1bdp', trimming: false } }, INCAST)).packets;
  expect(trimming.trimmed).toBeGreaterThan(100);
  expect(trimming).toMatchObject({ nacks: trimming.trimmed, dropped: 0 });
  expect(dropping.dropped).toBeGreaterThan(100);
  expect(dropping).toMatchObject({ nacks: 0, trimmed: 0 });
  expect(dropping.timeouts).toBeGreaterThanOrEqual(dropping.dropped);
});

test('where packets are trimmed and none is lost, finding losses by their age changes nothing', async () => {
  const [usual, timed] = [await resultOf({}, INCAST), await resultOf({ recovery: { byRoundTrip: true } }, INCAST)];
  expect(usual.packets).toMatchObject({ dropped: 0, timeouts: 0 });
  expect(usual.packets.trimmed).toBeGreaterThan(100);
  expect(timed.packets).toEqual(usual.packets);
});

test('selective recovery resends only what was lost, and ordered delivery far more', async () => {
  const flow = flowsOf([0, 31, '20MB']);
  const selective = (await resultOf({}, flow, LOSS)).packets;
  const ordered = (await resultOf({ delivery: 'ordered' }, flow, LOSS)).packets;
  expect(selective.dropped).toBeGreaterThan(20);
  expect(selective.retransmitted - selective.duplicates).toBe(selective.dropped);
  expect(selective.duplicates).toBeLessThan(selective.dropped / 5);
  expect(ordered.retransmitted).toBeGreaterThan(10 * ordered.dropped);
});

test('fast recovery finds losses before the timeout does', async () => {
  const withFast = (fast) => resultOf({ recovery: { fast, timeout: '1ms' } }, flowsOf([0, 31, '4MB']), LOSS);
  expect((await withFast(false)).finishUs).toBeGreaterThan(1000);
  expect((await withFast(true)).finishUs).toBeLessThan(500);
});

test('an ACK covers as many packets as its threshold holds', async () => {
  const acksWith = async (ackEvery) =>
    (await resultOf({ recovery: { ackEvery } }, flowsOf([0, 1, 400 * 4096]))).packets.acks;
  expect(await acksWith(1)).toBe(400);
  // The first packet is answered at once.
  expect(await acksWith('16KiB')).toBe(1 + 400 / 4);
});

test.each(['bitmap', 'reps', 'mixed'])(
  '%s steers away from slow links, and oblivious spraying does not',
  async (balancer) => {
    const slow = [{ kind: 'degrade', share: 0.1, links: ['leaf0:spine0'] }];
    const finishUs = async (name) =>
      (await resultOf({ balancer: name }, flowsOf([0, 31, '20MB'], [1, 30, '20MB']), slow)).finishUs;
    expect(await finishUs(balancer)).toBeLessThan(0.8 * (await finishUs('oblivious')));
  },
);

test('receiver credit shares a link evenly', async () => {
  const { flows, finishUs, idealUs } = await resultOf({ congestion: 'receiver-credit' }, { ...INCAST, size: '4MB' });
  expect(flows.fairness).toBeGreaterThan(0.99);
  expect(finishUs).toBeLessThan(1.1 * idealUs);
});
