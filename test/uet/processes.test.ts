import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { fabriclab, folderWith, projectPath } from '../support/command.js';
import { bytesFrom, endpoints, KEY, started } from './live-support.js';

const node = (...words) => promisify(execFile)(process.execPath, words);
const FAULTY = '--loss 5% --duplication 0.05 --reordering 0.1 --rate 10Gbps';

function places(files) {
  const folder = folderWith(files);
  mkdirSync(join(folder, 'in'));
  return [folder, join(folder, 'in')];
}

test('a file arrives whole and encrypted through a faulty switch whose path dies', async () => {
  const data = bytesFrom(1, 8_345_678);
  const [folder, inbox] = places({ data, key: `${KEY.toString('hex')}\n` });
  const relay = started(
    `uet switch --address :0 --key-file key --json ${FAULTY} --rate 25Mbps --path 0:down-after=200ms`,
    folder,
  );
  const receiver = started('uet receive in --address :0 --key-file key --json', folder);
  const sender = started(
    `uet send data ${await receiver.address} --via ${await relay.address} --key-file key --json`,
    folder,
  );
  const sha256 = createHash('sha256').update(data).digest('hex');
  for (const { ended } of [sender, receiver])
    expect(JSON.parse((await ended).stdout)).toMatchObject({ name: 'data', sha256 });
  expect([readdirSync(inbox), data.equals(readFileSync(join(inbox, 'data')))]).toEqual([['data'], true]);
  relay.child.kill('SIGINT');
  const [dead, { entered, lost, duplicated, reordered }] = JSON.parse((await relay.ended).stdout).paths;
  expect(Math.min(lost, duplicated, reordered)).toBeGreaterThan(0);
  expect(dead.lost / dead.entered).toBeGreaterThan((2 * lost) / entered);
});

test('between processes, over faulty paths, ROD keeps order, each add happens once, and sums are exact', async () => {
  const via = await started(`uet switch --address :0 ${FAULTY} --path 0:down-after=100ms`).address;
  const [[endpoint], sums, count] = [await endpoints(1), new Int32Array(2), 300];
  const memory = endpoint.register(sums, { access: ['atomic', 'read'] });
  const peers = [0, 1].map(() => node(projectPath('test/uet/peer.js'), JSON.stringify({ via, memory, count })));
  const bySource = new Map();
  for (let index = 0; index < 2 * count; index++) {
    const number = new Int32Array(1);
    const { source } = await endpoint.receive(number);
    bySource.set(source, [...(bySource.get(source) ?? []), number[0]]);
  }
  const upTo = (length) => Array.from({ length }, (_, number) => number);
  const befores = (await Promise.all(peers)).flatMap(({ stdout }) => JSON.parse(stdout));
  expect([...bySource.values()]).toEqual([upTo(count), upTo(count)]);
  expect([[...sums], befores.sort((left, right) => left - right)]).toEqual([[2 * count, 2 * count], upTo(2 * count)]);
  for (const algorithm of ['ring', 'in-network']) {
    const words = `uet allreduce --via ${via} --algorithm ${algorithm} --ranks 3 --size 400kB --iterations 1 --json`;
    expect(JSON.parse((await started(words).ended).stdout)).toMatchObject({ ranks: 3, wrongElements: 0 });
  }
});

test.each([
  ['sender', 'SIGKILL', /has not answered/, 0],
  ['sender', 'SIGINT', /gave up: interrupted/, 0],
  ['receiver', 'SIGINT', /interrupted|closing|cancelled/, 0],
  ['receiver', 'SIGKILL', /has not answered/, 1],
])(
  'when the %s gets %s, the other side fails, and nothing looks complete',
  async (victim, signal, message, partials) => {
    const [folder, inbox] = places({ data: Buffer.alloc(2 ** 26) });
    const via = await started('uet switch --address :0 --paths 1 --rate 50Mbps').address;
    const receiver = started('uet receive in --address :0 --peer-timeout 2s', folder);
    const sender = started(
      `uet send data ${await receiver.address} --via ${via} --peer-timeout 2s --rate 100Mbps`,
      folder,
    );
    await vi.waitFor(() => expect(statSync(join(inbox, readdirSync(inbox)[0])).size).toBeGreaterThan(0), 60_000);
    const [killed, other] = victim === 'sender' ? [sender, receiver] : [receiver, sender];
    killed.child.kill(signal);
    expect(await other.ended).toMatchObject({ status: 3, stdout: '', stderr: expect.stringMatching(message) });
    await killed.ended;
    expect(readdirSync(inbox)).toEqual(Array(partials).fill(expect.stringMatching(/^\.\w+\.partial$/)));
  },
);

test('a received name cannot leave the folder or replace anything, and the receiver goes on waiting', async () => {
  const [folder, inbox] = places({ empty: '', kept: 'mine' });
  symlinkSync(join(folder, 'kept'), join(inbox, 'taken'));
  symlinkSync(join(folder, 'absent'), join(inbox, 'dangling'));
  const receiver = started('uet receive in --address :0', folder);
  const [address, [endpoint]] = [await receiver.address, await endpoints(1)];
  const names = [
    '../out',
    join(folder, 'out'),
    '..',
    '',
    'a\\b',
    '.profile',
    'a\0b',
    'a\x1b[2J',
    'x'.repeat(256),
    'taken',
    'dangling',
  ];
  for (const name of names) {
    await endpoint.send(address, Buffer.from(`0 ${name}`), { tag: 0x100 });
    const { data } = await endpoint.receive(new Uint8Array(4096), { tag: 0x104, from: address });
    expect(Buffer.from(data).toString()).toMatch(/not a plain file name|exists already/);
  }
  const refused = await started(`uet send empty ${address} --name taken`, folder).ended;
  expect(refused).toMatchObject({ status: 3, stderr: expect.stringContaining('taken exists already') });
  expect((await started(`uet send empty ${address} --pcap sent.pcap`, folder).ended).status).toBe(0);
  expect(await receiver.ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining('\x1b') });
  expect([readdirSync(folder), readdirSync(inbox), readFileSync(join(folder, 'kept'), 'utf8')]).toEqual([
    ['empty', 'in', 'kept', 'sent.pcap'],
    ['dangling', 'empty', 'taken'],
    'mine',
  ]);
  const { packets } = JSON.parse(fabriclab('uet decode sent.pcap --port any --crc --json', folder).stdout);
  expect(packets[0]).toMatchObject({ pds: { type: 2, syn: true }, ses: { opcode: 9 }, payloadBytes: '0 empty'.length });
  expect(new Set(packets.map(({ crc }) => crc))).toEqual(new Set(['good']));
});

test('perf measures each kind of operation against a process of its own', () => {
  const { tests, counters } = JSON.parse(fabriclab('uet perf --size 16KiB --duration 50ms --json').stdout);
  expect(tests.map((row) => [row.test, row.bytes])).toEqual([
    ['latency', 64],
    ...['ping-pong', 'send', 'write', 'read'].map((name) => [name, 16_384]),
  ]);
  // A message is two packets, and the server sends half of those that are echoed.
  const [latency, pingPong, ...streams] = tests.map(({ messages }) => messages);
  expect(counters.sent).toBeGreaterThan(latency / 2 + pingPong + 2 * (streams[0] + streams[1] + streams[2]));
});

test("the KV pool example's second client finds the shared prefix", async () => {
  expect((await node(projectPath('examples/live-kv-pool.js'))).stdout).toMatch(/read 0 of 64.*\n.*read 48 of 64/);
});

test.each([
  ['send absent', /cannot read absent/],
  ['send .', /regular file/],
  ['receive absent', /cannot write to absent/],
  ['receive --address 192.0.2.1', /--key-file.*--insecure/],
  ['perf --key-file key', /64 hexadecimal digits/],
  ['perf --pcap key', /cannot write key/],
  ['perf --delivery rudi --tests send', /RUDI/],
  ['switch --loss 5', /chance from 0 to 1/],
  ['switch --path 4:loss=1', /--path.*0 to 3/],
  ['switch --path 0:los=1', /--path los=1.*unknown/],
  ['allreduce --size 6B', /4-byte/],
])('uet %s is bad input', (words, message) => {
  const { status, stderr } = fabriclab(`uet ${words}`, folderWith({ key: 'short' }));
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
