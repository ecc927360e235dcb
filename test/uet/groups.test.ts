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
