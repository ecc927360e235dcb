import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { COLLECTIVE_OPS } from '../../src/protocol/collective/collective.js';

const MISCHIEF = [
  { kind: 'loss', rate: 0.02 },
  { kind: 'duplicate', rate: 0.03 },
  { kind: 'reorder', rate: 0.1 },
];

// Odd and even counts; one domain, equal domains, and a last domain that is short or a single rank.
const CLUSTERS = [
  { accelerators: 2 },
  { accelerators: 7 },
  { accelerators: 12 },
  { accelerators: 5, scaleUp: { fabric: 'nvlink4' } },
  { accelerators: 6, scaleUp: { fabric: 'gaudi3' } },
  { accelerators: 12, scaleUp: { fabric: 'sue', domain: 4 } },
  { accelerators: 11, scaleUp: { fabric: 'nvlink5', domain: 4 } },
  { accelerators: 9, scaleUp: { fabric: 'unified', domain: 4 } },
  { accelerators: 13, scaleUp: { fabric: 'tenstorrent', domain: 7 } },
];

const CASES = Object.entries(COLLECTIVE_OPS).flatMap(([op, { algorithms }]) =>
  algorithms.map((algorithm) => [op, algorithm]),
);

/** How many elements all ranks are left with. */
function resultValues(op, ranks, count) {
  return { reduce: count, reduce_scatter: count, send: count, barrier: ranks }[op] ?? ranks * count;
}

test.each(CASES)('%s by %s leaves the right data on every rank', async (op, algorithm) => {
  const seen = { retransmitted: 0, duplicates: 0 };
  for (const [index, cluster] of CLUSTERS.entries()) {
    const ranks = cluster.accelerators;
    // Several rounds, chunks and packets; and fewer elements than there are channels.
    for (const [count, faults] of [
      [ranks * 2503, MISCHIEF],
      [ranks, []],
    ]) {
      const workload = {
        ...{ kind: 'collective', op, algorithm, check: true, chunk: '5kB' },
        ...(op !== 'barrier' && { size: 4 * count }),
        ...(op === 'send' && { groups: [[ranks - 1, 0]] }),
        ...(COLLECTIVE_OPS[op].hasRoot && { root: (3 * index + 1) % ranks }),
        ...(algorithm !== 'in-network' && { protocol: ['simple', 'll', 'll128'][index % 3] }),
      };
      const { collective, packets } = await run({ cluster, topology: { tiers: 2 }, workload, faults });
      expect(collective.check, JSON.stringify(cluster)).toMatchObject({
        wrong: 0,
        values: resultValues(op, ranks, count),
      });
      for (const key of Object.keys(seen)) seen[key] += packets[key];
    }
  }
  if (op !== 'barrier') expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});

test('any groups run at once, in any order and on scattered endpoints', async () => {
  const { collectives } = await run({
    cluster: { accelerators: 32, scaleUp: { fabric: 'nvlink4' } },
    workload: ['ring', 'tree', 'hierarchical', 'in-network'].map((algorithm) => ({
      ...{ kind: 'collective', algorithm, size: '100kB', check: true, iterations: 2, ranks: 8, placement: 'scattered' },
      groups: [[7, 0, 3], '1-6'],
    })),
  });
  expect(collectives.map(({ ranks, check }) => [ranks, check.wrong])).toEqual(
    new Array(4)
      .fill([
        [3, 0],
        [6, 0],
      ])
      .flat(),
  );
});

test('alltoallv moves the sizes that are listed', async () => {
  const sizes = [
    [0, 4000, 0],
    ['1MB', 8, 12],
    [0, 0, 0],
  ];
  const { collective } = await run({
    cluster: { accelerators: 3 },
    workload: { kind: 'collective', op: 'alltoallv', sizes, check: true },
  });
  expect(collective).toMatchObject({
    sentBytes: 1_000_012,
    sizeBytes: 1_004_012 / 2,
    check: { wrong: 0, values: 1_004_020 / 4 },
  });
});
