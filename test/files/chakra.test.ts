import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { inspect, run } from '../../dist/index.js';
import { folderWith } from '../support/command.js';
import {
  chakraFile,
  chakraFolder,
  collective,
  compute,
  ENGINES,
  expectJustOver,
  expectRefusal,
  fileWith,
  replay,
  US_PER_BYTE,
} from './support.js';

const MB = 1e6;

test.each([
  ['allGather', 3],
  ['reduceScatter', 3 / 4],
  ['allReduce', 3 / 2],
  ['allToAll', 3 / 4],
  ['gather', 3],
  ['scatter', 3 / 4],
])("%s counts a rank's input: on four ranks the busiest link carries %d times that", async (kind, factor) => {
  const folder = chakraFolder(4, () => [collective(kind, 40 * MB)]);
  expectJustOver((await replay(folder, 4)).finishUs, factor * 40 * MB * US_PER_BYTE, 0.12);
});

test.each(ENGINES)('computation hides a collective only where no dependency orders them: %s', async (fidelity) => {
  const finishOf = async (after) => {
    const folder = chakraFolder(2, () => [compute(500), collective('allReduce', 10 * MB, { after })]);
    return (await replay(folder, 2, {}, { fidelity })).finishUs;
  };
  expect(await finishOf([])).toBe(500);
  expectJustOver(await finishOf([1]), 500 + 10 * MB * US_PER_BYTE);
});

test("a GPU's nodes run one at a time, beside the host's and other streams'", async () => {
  const nodes = [compute(100), compute(200), compute(250, { is_cpu_op: 1 }), compute(280, { stream: 9 })];
  expect(
    (
      await replay(
        chakraFolder(2, () => nodes),
        2,
      )
    ).finishUs,
  ).toBe(300);
});

test('control dependencies count only in a file without data dependencies', async () => {
  const nodes = [compute(100), compute(50, { is_cpu_op: 1, control: [1] })];
  expect(
    (
      await replay(
        chakraFolder(2, () => nodes),
        2,
      )
    ).finishUs,
  ).toBe(150);
  expect(
    (
      await replay(
        chakraFolder(2, () => [...nodes, compute(1, { after: [1] })]),
        2,
      )
    ).finishUs,
  ).toBe(101);
});

test('a node without a duration is timed by its arithmetic or its memory traffic', async () => {
  const rates = { tflops16: 100, matmul16Share: 0.5, memoryGBps: 1000, memoryShare: 1 };
  const cluster = { accelerators: 2, accelerator: { preset: 'h100', compute: rates } };
  const folder = chakraFolder(2, () => [compute(0, { num_ops: 5e9 }), compute(0, { num_ops: 1, tensor_size: 7 * MB })]);
  expect((await replay(folder, 2, {}, { cluster })).finishUs).toBeCloseTo(100 + 7, 3);
});

test('groups come from a file, an init node, dimensions or their use', async () => {
  const pairs = { a: [0, 1], b: [2, 3] };
  const call = (rank) => collective('allGather', 20 * MB, { pg_name: rank < 2 ? 'a' : 'b' });
  const listed = Object.entries(pairs).map(([name, ranks]) => ({ pg_name: name, ranks, group_size: 2 }));
  const init = { type: 1, name: '## process_group:init ##', inputs: `['${JSON.stringify(listed)}']` };
  const runs = [
    await replay(
      chakraFolder(4, (rank) => [call(rank)], { 'comm_group.json': JSON.stringify(pairs) }),
      4,
    ),
    await replay(
      chakraFolder(4, (rank) => [init, call(rank)]),
      4,
    ),
    await replay(
      chakraFolder(4, () => [collective('allGather', 20 * MB, { involved_dim: [false, true] })]),
      4,
      { dimensions: [2, 2] },
    ),
    await replay(
      chakraFolder(4, (rank) => [call(rank)]),
      4,
    ),
  ];
  for (const { finishUs } of runs) expectJustOver(finishUs, 20 * MB * US_PER_BYTE);
  expect(runs.map(({ warnings }) => /nothing defines/.test(warnings.join()))).toEqual([false, false, false, true]);
});

test('a folder, a prefix and any one file stand for the same trace, gzipped or not', async () => {
  const file = chakraFile([compute(7), collective('allReduce', 2 ** 33)], '');
  const folder = folderWith({ 'job.0.et': gzipSync(file), 'job.1.et.gz': gzipSync(file), 'job.2.et': file });
  for (const name of ['', 'job', 'job.1.et.gz']) {
    expect(await inspect(join(folder, name))).toMatchObject({
      ...{ format: 'chakra', rankFiles: 3, hasHeader: false, durationMicrosSum: 21 },
      collectives: { ALL_REDUCE: { nodes: 3, commSizeSum: 3 * 2 ** 33 } },
    });
  }
  expect((await inspect(fileWith(file, 'no-extension'))).format).toBe('chakra');
});

test('records that straddle the pieces of a large file are read whole', async () => {
  const nodes = Array.from({ length: 3000 }, (_, index) =>
    compute(index, { name: 'x'.repeat(index === 9 ? 6e5 : 200) }),
  );
  expect(await inspect(fileWith(chakraFile(nodes)))).toMatchObject({
    nodes: 3000,
    durationMicrosSum: (3000 * 2999) / 2,
  });
});

test('the resolved scenario repeats the result, until a file changes', async () => {
  const folder = chakraFolder(2, () => [collective('allReduce', MB)]);
  const first = await replay(folder, 2);
  expect({ ...(await run(first.scenario)), run: 0 }).toEqual({ ...first, run: 0 });
  writeFileSync(join(folder, 'job.1.et'), chakraFile([collective('allReduce', MB), compute(1)]));
  await expectRefusal(run(first.scenario), /sha256: the trace has changed/);
});

test('one rank can stand for all', async () => {
  const folder = chakraFolder(1, () => [compute(100), collective('allGather', 10 * MB, { after: [1] })]);
  await expectRefusal(replay(folder, 8), /file of rank 1 is missing.*replicate/);
  expectJustOver((await replay(folder, 8, { replicate: true })).finishUs, 100 + 70 * MB * US_PER_BYTE);
});

test('a missing file is found by a gap, a group, a peer or the size of the job', async () => {
  const call = () => [collective('allReduce', MB)];
  await expectRefusal(replay(chakraFolder([0, 1, 3], call), 4), /file of rank 2 is missing \(job\.2\.et\)/);
  await expectRefusal(replay(chakraFolder(2, call, { 'job.json': '{"g": [0, 1, 2]}' }), 4), /rank 2 is missing.*"g"/);
  const sends = chakraFolder(3, (rank) => [{ type: 5, comm_size: 8, comm_dst: (rank + 1) % 3 }]);
  rmSync(join(sends, 'job.2.et'));
  await expectRefusal(replay(sends, 4), /rank 2 is missing.*job\.1\.et/);
  await expectRefusal(replay(chakraFolder(3, call), 4, { ranks: 4 }), /rank 3 is missing/);
  expect((await replay(chakraFolder(3, call), 4)).warnings.join()).toMatch(/If the file of rank 3 is missing/);
  await expectRefusal(replay(chakraFolder(3, call), 2), /has 3 ranks, but the job has only 2/);
});

test('a deadlock names the blocked calls and what they wait for', async () => {
  const crossed = (rank) =>
    (rank === 0 ? ['a', 'b'] : ['b', 'a']).map((name, index) =>
      collective('allReduce', MB, { name, pg_name: name, after: index ? [1] : [] }),
    );
  await expectRefusal(
    replay(chakraFolder(2, crossed), 2),
    /deadlocks.*rank 0's all_reduce "a".*waits for rank 1.*rank 1's all_reduce "a".*comes after rank 1's all_reduce "b"/s,
  );
  await expectRefusal(
    replay(
      chakraFolder(2, (rank) => [collective('allReduce', 8 << rank)]),
      2,
    ),
    /of 16 B does not match/,
  );
  const cycle = () => [compute(1, { after: [2] }), compute(1, { after: [1] })];
  await expectRefusal(replay(chakraFolder(2, cycle), 2), /cycle of dependencies.*"n1".*waits for.*"n2"/);
});

test('what cannot be replayed is refused by name', async () => {
  await expectRefusal(inspect(fileWith(chakraFile([compute(1)], '0.0.3'))), /before 0\.0\.4.*header says 0\.0\.3/);
  await expectRefusal(inspect(fileWith(chakraFile([compute(1, { field: 11, runtime: 1 })], ''))), /before 0\.0\.4/);
  await expectRefusal(inspect(fileWith(chakraFile([compute(1, { after: [5] })]))), /depends on node 5.*truncated/);
  await expectRefusal(
    replay(
      chakraFolder(2, () => [{ type: 5, comm_size: 8 }]),
      2,
    ),
    /no comm_dst/,
  );
  const partial = chakraFolder(4, () => [collective('allReduce', MB, { involved_dim: [true, false] })]);
  await expectRefusal(replay(partial, 4), /involved_dim.*dimensions/);
});
