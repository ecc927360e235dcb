import { expect, test } from 'vitest';
import { run } from '../../dist/index.js';
import { rankedChoices } from '../../src/protocol/collective/nccl-estimate.js';
import { fabriclab, folderWith } from '../support/command.js';
import { simulate, sum } from '../support/simulate.js';

const SERVERS = {
  cluster: { accelerators: 16, scaleUp: { fabric: 'nvlink4', domain: 4 } },
  topology: { kind: 'rail', rails: 4, tiers: 2, radix: 8 },
};

function bytesOn(links, pattern) {
  return sum(links.filter(({ link }) => pattern.test(link)).map(({ bytes }) => bytes));
}

test.each([
  ['all_reduce', 'ring'],
  ['all_reduce', 'tree'],
  ['all_gather', 'hierarchical'],
  ['alltoall', 'rail'],
])('%s by %s keeps to the rails, and loads every NIC', async (op, algorithm) => {
  const { links } = await simulate({ ...SERVERS, workload: { kind: 'collective', op, algorithm, size: '2MiB' } });
  expect(bytesOn(links, /spine/)).toBe(0);
  expect(links.filter(({ link, bytes }) => /^host\d+:leaf/.test(link) && bytes > 2 ** 18)).toHaveLength(16);
});

test.each([
  ['ring', 14],
  ['halving-doubling', 6],
  ['direct', 2],
])('a small all-reduce on 8 ranks by %s takes %i trips', async (algorithm, trips) => {
  const { collective } = await run({
    cluster: { accelerators: 8 },
    workload: { kind: 'collective', algorithm, size: 32 },
  });
  expect(collective.timeUs / 2).toBeCloseTo(trips, 1);
});

test.each([
  ['ll', 2],
  ['ll128', 128 / 120],
  ['simple', 1],
])('the %s protocol sends %d bytes for each of data', async (protocol, factor) => {
  const { collective } = await run({
    cluster: { accelerators: 4 },
    workload: { kind: 'collective', algorithm: 'ring', protocol, size: '1.2MB' },
  });
  expect(collective.sentBytes / (1.5 * 1.2e6)).toBeCloseTo(factor, 3);
});

test("the default choice follows NCCL's: trees and flags for small sizes, rings or switches for large", () => {
  const best = (bytes, ranks, domains) =>
    Object.values(
      rankedChoices({
        op: 'all_reduce',
        bytes,
        ranks,
        domains,
        scaleUpGbps: 3600,
        nicGbps: 400,
        generation: 'hopper',
      })[0],
    ).join();
  expect([best(8, 8, 1), best(2 ** 30, 8, 1)]).toEqual(['ring,ll', 'in-network,simple']);
  expect([best(8, 128, 16), best(2 ** 22, 128, 16), best(2 ** 37, 128, 16)]).toEqual([
    'tree,ll',
    'tree,ll128',
    'ring,simple',
  ]);
});

test('a sender cannot run more than its slots ahead of a rank that is late', async () => {
  const steps = [
    { ranks: 1, compute: '1ms' },
    { op: 'send', group: [0, 1], size: '10MiB', algorithm: 'direct', chunk: '512KiB' },
  ];
  const { finishUs } = await run({ cluster: { accelerators: 2 }, workload: { kind: 'steps', steps } });
  expect(finishUs - 1000).toBeGreaterThan((6 * 2 ** 20) / 50_000);
  expect(finishUs - 1000).toBeLessThan((7 * 2 ** 20) / 50_000);
});

test('neither a warm-up nor a straggler hides any of the time', async () => {
  const timeUs = async (workload) => (await run({ cluster: { accelerators: 8 }, workload })).collective.timeUs;
  const broadcast = { op: 'broadcast', size: 8 };
  expect(await timeUs({ kind: 'collective', ...broadcast, warmup: 5 })).toBeGreaterThan(7 * 2);
  expect(await timeUs({ kind: 'steps', steps: [{ ranks: 7, compute: '200us' }, broadcast] })).toBe(200);
});

const call = { op: 'all_reduce', size: '1kB' };

test.each([
  [{ kind: 'collective', ...call, groups: [[0, 1, 9]] }, /groups\[0\].*there is no rank 9/],
  [{ kind: 'collective', ...call, groups: ['6-11'] }, /there is no rank 8-11/],
  [{ kind: 'collective', ...call, groups: ['0-3,2'] }, /rank 2 is listed twice/],
  [
    { kind: 'collective', op: 'all_gather', size: '1kB', algorithm: 'tree' },
    /algorithm: for all_gather, expected one of/,
  ],
  [{ kind: 'collective', op: 'alltoall', size: 16 }, /at least 32 bytes/],
  [{ kind: 'collective', ...call, root: 1 }, /root: all_reduce has no use/],
  [
    {
      kind: 'steps',
      steps: [
        { ...call, ranks: '0-4', group: '0-7' },
        { ...call, op: 'reduce', ranks: '5-7', group: '0-7' },
      ],
    },
    /disagree.*: reduce of 1,000 bytes for ranks 5-7, but all_reduce of 1,000 bytes for ranks 0-4/,
  ],
  [
    {
      kind: 'steps',
      steps: [
        { ...call, ranks: 0, group: [0, 1] },
        { ...call, reduction: 'max', ranks: 1, group: [0, 1] },
      ],
    },
    /reduction max for rank 1, but reduction sum for rank 0/,
  ],
  [
    { kind: 'steps', steps: [{ ...call, ranks: '0-5', group: '0-7' }] },
    /ranks 0-5 would wait for ever.*no step is left for ranks 6-7/,
  ],
  [
    {
      kind: 'steps',
      steps: [
        { ...call, ranks: 0, group: [0, 1] },
        { ...call, group: [0, 1, 2] },
        { ...call, ranks: 1, group: [0, 1] },
      ],
    },
    /rank 0 would wait for ever.*steps\[1\] holds rank 1 in a call on another group/,
  ],
])('a mistake is named: %#', async (workload, message) => {
  await expect(run({ cluster: { accelerators: 8 }, workload })).rejects.toThrow(message);
});

test('the command prints the table of nccl-tests', () => {
  const { stdout, status } = fabriclab('collective all_gather_perf -b 8 -e 2M -f 8 -g 4 -c 1 --fabric nvlink4');
  const rows = stdout
    .split('\n')
    .filter((line) => /^\s+\d/.test(line))
    .map((line) => line.trim().split(/\s+/));
  expect(status).toBe(0);
  expect(stdout).toContain(
    '#       size         count      type   redop    root     time   algbw   busbw  #wrong     time',
  );
  expect(rows.map(([size, count, ...rest]) => [Number(size), Number(count), rest.length])).toEqual(
    [64, 512, 4096, 2 ** 15, 2 ** 18, 2 ** 21].map((size) => [size, size / 16, 11]),
  );
  const [size, , type, reduction, root, timeUs, algbw, busbw, wrong] = rows.at(-1);
  expect([type, reduction, root, wrong]).toEqual(['float', 'none', '-1', '0']);
  expect(algbw / (size / timeUs / 1000)).toBeCloseTo(1, 2);
  expect(busbw / algbw).toBeCloseTo(3 / 4, 3);
});

test("the command takes a scenario's cluster, and gives what run does", () => {
  const folder = folderWith({
    'a.yaml': 'cluster: {accelerators: 6}\nfabric: roce\nworkload: {kind: collective, op: reduce, size: 1MiB}',
  });
  const [sweep, single] = ['collective a.yaml -b 512K -i 512K -e 1M --json', 'run a.yaml --json'].map((words) =>
    JSON.parse(fabriclab(words, folder).stdout),
  );
  expect(sweep.rows).toMatchObject([{ sizeBytes: 2 ** 19 }, single.collective]);
});

test.each([
  ['collective -b 2M -e 1M', 'is above the last'],
  ['collective -b 8 -e 1M -i 8', 'Give a factor'],
  ['collective -b 8Q', '-b: expected a size'],
  ['collective allreduce', 'Did you mean "all_reduce"?'],
  ['collective -b 0 -e 8 -f 2', 'never grow'],
])('%s is refused', (words, message) => {
  expect(fabriclab(words)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
