import { expect, test } from 'vitest';
import { joinGroup } from '../../dist/uet.js';
import { endpoints, FAULTS, relayWith } from './live-support.js';

async function groupsOf(ranks, faults = {}) {
  const { address: via } = await relayWith({ rate: '10Gbps', ...faults });
  const members = await endpoints(ranks, { via });
  return Promise.all(
    members.map((endpoint) =>
      joinGroup(
        endpoint,
        members.map(({ address }) => address),
      ),
    ),
  );
}

test.each(['ring', 'tree', 'halving-doubling', 'direct', 'in-network'])(
  'all four collectives are exact by %s, over faulty paths of which one is dead',
  async (algorithm) => {
    const groups = await groupsOf(3, { ...FAULTS, paths: [{ loss: 1 }, {}, {}, {}] });
    const ramp = (Type, value) => Type.from({ length: 20_001 }, (_, index) => value(index));
    let entered = 0;
    await Promise.all(
      groups.map(async (group, rank) => {
        const [sums, peaks] = [ramp(Int32Array, (index) => index * (rank + 1)), Float64Array.of(rank / 2, -rank)];
        const [gathered, told] = [new Uint8Array(6), ramp(Int32Array, (index) => index + rank)];
        await group.allReduce(sums, { algorithm });
        await group.allReduce(peaks, { algorithm, operator: 'max' });
        await group.allGather(Uint8Array.of(rank, 9), gathered, { algorithm });
        await group.broadcast(told, { algorithm, root: 2 });
        entered++;
        await group.barrier({ algorithm });
        expect([entered, ...peaks.map(Math.abs), ...gathered]).toEqual([3, 1, 0, 0, 9, 1, 9, 2, 9]);
        expect(sums.findIndex((sum, index) => sum !== 6 * index)).toBe(-1);
        expect(told.findIndex((value, index) => value !== index + 2)).toBe(-1);
      }),
    );
  },
);

test.each(['ring', 'in-network'])('ranks that disagree all fail, by %s', async (algorithm) => {
  const calls = (await groupsOf(3)).map((group, rank) =>
    group.allReduce(new Int32Array(rank === 1 ? 5 : 4), { algorithm }),
  );
  expect((await Promise.allSettled(calls)).map(({ reason }) => reason?.code)).toEqual(
    Array(3).fill('collective-failed'),
  );
});

const codesOf = async (calls) => (await Promise.allSettled(calls)).map(({ reason }) => reason?.code);

test('a rank that leaves, in a call or between two, fails the calls that wait for it', async () => {
  const [busy, idle] = [await groupsOf(3), await groupsOf(3)];
  const calls = [busy[0], busy[1], idle[0], idle[1]].map((group) => group.barrier());
  await new Promise(setImmediate);
  for (const group of [busy[1], idle[2]]) group.close();
  expect(await codesOf(calls)).toEqual(['collective-failed', 'closed', 'collective-failed', 'collective-failed']);
});

test.each([0, 1])('a join that rank %i gave up can be tried again', async (rank) => {
  const members = await endpoints(2);
  const addresses = members.map(({ address }) => address);
  await expect(joinGroup(members[rank], addresses, { signal: AbortSignal.timeout(50) })).rejects.toThrow('timeout');
  const groups = await Promise.all(members.map((endpoint) => joinGroup(endpoint, addresses)));
  expect(groups.map((group) => group.rank)).toEqual([0, 1]);
});

test('a switch that is restarted in a call fails it at all ranks', async () => {
  const relay = await relayWith({ loss: 0.05, delay: '1ms' });
  const members = await endpoints(3, { via: relay.address });
  const groups = await Promise.all(
    members.map((endpoint) =>
      joinGroup(
        endpoint,
        members.map(({ address }) => address),
      ),
    ),
  );
  const codes = codesOf(groups.map((group) => group.allReduce(new Int32Array(2e6), { algorithm: 'in-network' })));
  while (relay.counters.contributions < 100) await new Promise(setImmediate);
  await relay.close();
  await relayWith({ address: relay.address });
  expect(await codes).toEqual(Array(3).fill('collective-failed'));
});
