import { describe, expect, test } from 'vitest';
import { run, runInDetail } from '../../dist/index.js';
import { ENGINES, expectJustOver, expectRefusal, fileWith, lines, replay, US_PER_BYTE } from './support.js';

function goal(...blocks) {
  return fileWith(
    lines(`num_ranks ${blocks.length}`, ...blocks.flatMap((block, rank) => [`rank ${rank} {`, ...block, '}'])),
  );
}

describe.each(ENGINES)('GOAL, by %s', (fidelity) => {
  const finishOf = async (path, job) => (await replay(path, 3, job, { fidelity })).finishUs;

  test('a message follows its computation, and precedes that of its receiver', async () => {
    const path = goal(
      ['a: calc 100000', 'b: send 5000000b to 1 tag 3', 'b requires a'],
      ['d requires c', 'c: recv 5000000b from 0 tag 3', 'd: calc 50000'],
    );
    expectJustOver(await finishOf(path), 100 + 5e6 * US_PER_BYTE + 50);
  });

  test('one cpu computes in turn; irequires waits only for a start', async () => {
    expect(await finishOf(goal(['calc 1000', 'calc 2000', 'calc 2500 cpu 1'], []))).toBe(3);
    const path = goal(['a: calc 1000', 'b: calc 5000', 'c: calc 7000 cpu 1', 'b requires a', 'c irequires b'], []);
    expect(await finishOf(path)).toBe(8);
  });

  test('a cpu does not keep ready work behind work that an incast has made late', async () => {
    const receives = [1, 2].flatMap((peer) => [`r${peer}: recv 5000000b from ${peer}`, `a requires r${peer}`]);
    const receiver = ['a: calc 1000', ...receives, 'w: calc 150000 cpu 1', 'b: calc 3000000', 'b requires w'];
    expect(await finishOf(goal(receiver, ['send 5000000b to 0'], ['send 5000000b to 0']))).toBe(3151);
  });

  test('tags choose the message, and a wildcard takes the first', async () => {
    const sender = ['send 8b to 1 tag 1', 'a: calc 900000', 'b: send 8b to 1 tag 2', 'b requires a'];
    const receiver = (tag) => [`c: recv 8b from -1 tag ${tag}`, 'd: calc 1000000', 'd requires c'];
    expectJustOver(await finishOf(goal(sender, receiver(2))), 1900, 0.01);
    expectJustOver(await finishOf(goal(sender, receiver(-1))), 1000, 0.01);
  });

  test('over eagerLimit, a message waits for its receive', async () => {
    const path = goal(['send 5000000b to 1'], ['a: calc 500000', 'b: recv 5000000b from 0', 'b requires a']);
    expect(await finishOf(path)).toBe(500);
    expectJustOver(await finishOf(path, { eagerLimit: '65535B' }), 500 + 5e6 * US_PER_BYTE);
  });
});

test('a GOAL deadlock names each blocked receive and the send that it waits for', async () => {
  const block = (peer) => [`l1: recv 8b from ${peer}`, `l2: send 8b to ${peer}`, 'l2 requires l1'];
  await expectRefusal(
    replay(goal(block(1), block(0)), 2),
    /rank 0's receive "l1" \(line 3\).* waits for rank 1's send "l2" \(line 9\).*comes after rank 1's receive "l1"/,
  );
  await expectRefusal(
    replay(goal(['recv 8b from 1 tag 1'], ['send 8b to 0 tag 2']), 2),
    /tag 1 waits for a matching send/,
  );
  await expectRefusal(replay(goal(block(1), block(0), []), 2), /3 ranks, but the job has only 2/);
  await expectRefusal(replay(goal(['calc 1'], []), 2, { virtualStages: 2 }), /GOAL schedule has no use for this key/);
});

test('the time of a trace is split into computation, waiting and exposed communication', async () => {
  const path = goal(
    ['a: calc 300000', 'b: send 5000000b to 1', 'b requires a'],
    ['c: recv 5000000b from 0', 'd: calc 200000', 'd requires c'],
  );
  const { trace } = await replay(path, 2, { start: '1ms' });
  expect(trace).toMatchObject({ format: 'goal', ranks: 2, messages: 1, computeUs: 300, waitingUs: 200 });
  expectJustOver(trace.exposedCommUs, 5e6 * US_PER_BYTE);
});

describe('SimAI', () => {
  const NONE = '0 NONE 0';
  const row = (name, forward, inputGrad = NONE, weightGrad = NONE) =>
    `${name} -1 ${forward} ${inputGrad} ${weightGrad} 0`;
  const workload = (header, rows) =>
    fileWith(lines(`HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: ${header}`, rows.length, ...rows));

  async function pairsOf(path, accelerators) {
    const scenario = { cluster: { accelerators }, workload: { kind: 'trace', path }, fidelity: 'packet' };
    const { tables } = await runInDetail(scenario);
    return [...tables.flows()].filter(({ source }) => source === 0).map(({ destination }) => destination);
  }

  test.each([
    ['tensor', row('a', '0 ALLTOALL 4096'), [1]],
    ['expert', row('a', '0 ALLTOALL_EP 4096'), [2]],
    ['data', row('a', NONE, NONE, '0 ALLTOALL 4096'), [2, 4, 6]],
    ['expert data', row('a', NONE, NONE, '0 ALLTOALL_DP_EP 4096'), [4]],
  ])('rank 0 has its %s group', async (_, line, peers) => {
    expect([...new Set(await pairsOf(workload('2 ep: 2 all_gpus: 8', [line]), 8))].sort()).toEqual(peers);
  });

  test.each(ENGINES)('sizes are whole buffers, and only weight gradients overlap: %s', async (fidelity) => {
    const finishOf = async (last) =>
      (await replay(workload(2, [row('a', NONE, '400000 NONE 0'), last]), 4, {}, { fidelity })).finishUs;
    expectJustOver(await finishOf(row('b', NONE, '0 ALLGATHER 10000000')), 400 + 5e6 * US_PER_BYTE);
    expect(await finishOf(row('b', NONE, NONE, '0 ALLGATHER 10000000'))).toBe(400);
  });

  test.each(ENGINES)('a pipeline has its bubble, and its transfers cross the network: %s', async (fidelity) => {
    const layer = row('layer', '1000000 NONE 0', '2000000 NONE 0');
    const rows = [row('once', '500000 NONE 0'), ...new Array(8).fill(layer)];
    const finishOf = async (bytes, job) =>
      (await replay(workload(`1 pp: 2 vpp: 2 ga: 4 all_gpus: 2 pp_comm: ${bytes}`, rows), 2, job, { fidelity }))
        .finishUs;
    // Four micro-batches of 6 ms, and a bubble of one chunk: half of a micro-batch, or all of one.
    expectJustOver(await finishOf(8), 500 + 24_000 + 3000, 0.001);
    expectJustOver(await finishOf(8, { virtualStages: 1 }), 500 + 24_000 + 6000, 0.001);
    expectJustOver((await finishOf(5e6, { virtualStages: 1 })) - 30_500, 2 * 5e6 * US_PER_BYTE);
  });

  test('a checkpoint redoes the forward pass up to the row that starts it', async () => {
    const rows = ['a', 'b', 'c', 'd'].map((name, index) => row(name, `${1000 * 2 ** index} NONE 0`));
    expect((await replay(workload('2 checkpoints: 1 1 checkpoint_initiates: 1 3', rows), 2)).finishUs).toBe(15 + 2 + 4);
  });

  test('a job that does not fit is refused', async () => {
    const rows = [row('a', '1 ALLREDUCE 8'), row('b', NONE)];
    await expectRefusal(replay(workload('8 all_gpus: 512', rows), 128), /512 ranks, but the job has only 128/);
    await expectRefusal(replay(workload(8, rows), 12), /needs a multiple of 8 ranks; the job has 12/);
    await expectRefusal(replay(workload('1 pp: 2 ga: 2 pp_comm: 8', rows), 2), /no block of rows comes 2 times/);
  });
});

test("a flow list starts at its first flow, and uses the ids of an ns-3 topology's nodes", async () => {
  const path = fileWith(lines(2, '1 2 3 100 1000000 2', '3 2 3 100 1000000 2.001', '1 3 3 100 9 3'));
  const star = fileWith(lines('4 1 3', 0, ...[1, 2, 3].map((host) => `0 ${host} 100Gbps 1us 0`)));
  const scenario = {
    cluster: { accelerators: 3 },
    topology: { kind: 'graph', path: star },
    workload: { kind: 'trace', path },
  };
  const { result, tables } = await runInDetail(scenario);
  expect([...tables.flows()].map(({ source, destination, startUs }) => [source, destination, startUs])).toEqual([
    [0, 1, 0],
    [2, 1, 1000],
  ]);
  expect(result.warnings.join()).toMatch(/input:4: this and what follows is left out/);
  await expectRefusal(replay(path, 3), /flow 2 names node 3, but the job has only 3/);
});

test('poisson draws sizes from a file, between its points', async () => {
  const workload = { kind: 'poisson', sizes: fileWith(lines('0 0', '1000 50', '9000 100')), duration: '100us' };
  const { result, tables } = await runInDetail({ cluster: { accelerators: 4 }, workload, fidelity: 'flow' });
  const sizes = [...tables.flows()].map(({ bytes }) => bytes);
  expect(sizes.reduce((sum, bytes) => sum + bytes) / sizes.length / (0.5 * 500 + 0.5 * 5000)).toBeCloseTo(1, 1);
  expect(sizes.filter((bytes) => bytes <= 1000).length / sizes.length).toBeCloseTo(0.5, 1);
  expect((await run(result.scenario)).finishUs).toBe(result.finishUs);
});
