// The live transport beside bare sockets, libfabric and the simulator, on loopback. See docs/performance.md.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { bareGoodputGbps } from './bare-dgram.js';
import { incastTimes } from './live-incast.js';

const execute = promisify(execFile);
const DURATION_MS = 2000;
const LARGE_BYTES = 2 ** 20;

/** By test. */
async function perf(cli, flags) {
  const words = [cli, 'uet', 'perf', '--json', '--duration', `${DURATION_MS}ms`, ...flags];
  const { tests } = JSON.parse((await execute(process.execPath, words)).stdout);
  return Object.fromEntries(tests.map((row) => [row.test, row]));
}

async function switchedGbps(cli, loss) {
  const relay = spawn(process.execPath, [cli, 'uet', 'switch', '--address', ':0', '--rate', '10Gbps', '--loss', loss]);
  try {
    const [via] = /[\d.]+:\d+/.exec(await once(relay.stderr, 'data'));
    return (await perf(cli, ['--via', via, '--tests', 'send'])).send.goodputGbps;
  } finally {
    relay.kill();
  }
}

/** Half a round trip. */
async function libfabricUs(bytes, iterations) {
  const port = String(randomInt(20_000, 30_000));
  const flags = ['-p', 'udp;ofi_rxd', '-e', 'rdm', '-d', 'lo', '-S', String(bytes), '-I', String(iterations)];
  const server = spawn('fi_pingpong', [...flags, '-B', port], { stdio: 'ignore' });
  try {
    await sleep(1000);
    const { stdout } = await execute('fi_pingpong', [...flags, '-P', port, '127.0.0.1'], { timeout: 120_000 });
    return Number(stdout.trim().split(/\s+/).at(-2));
  } finally {
    server.kill();
  }
}

async function oneRound(cli, keyFile) {
  const hasLibfabric = spawnSync('fi_pingpong', ['-h']).error === undefined;
  const [bareGbps, plain] = [await bareGoodputGbps(8192, DURATION_MS), await perf(cli, [])];
  const [bareSmallGbps, small] = [
    await bareGoodputGbps(1024, DURATION_MS),
    await perf(cli, ['--payload', '1024', '--tests', 'send']),
  ];
  const keyed = await perf(cli, ['--key-file', keyFile, '--tests', 'latency', 'send']);
  return {
    'bare dgram, 8 KiB packets, Gb/s': bareGbps,
    ...Object.fromEntries(['send', 'write', 'read'].map((test) => [`${test}, Gb/s`, plain[test].goodputGbps])),
    'send with a key, Gb/s': keyed.send.goodputGbps,
    'bare dgram, 1 KiB packets, Gb/s': bareSmallGbps,
    'send, 1 KiB packets, Gb/s': small.send.goodputGbps,
    'send through the switch, Gb/s': await switchedGbps(cli, '0'),
    'send through the switch at 1% loss, Gb/s': await switchedGbps(cli, '1%'),
    'ping-pong of 1 MiB, Gb/s': plain['ping-pong'].goodputGbps,
    'fi_pingpong of 1 MiB, Gb/s': hasLibfabric ? (8 * LARGE_BYTES) / (await libfabricUs(LARGE_BYTES, 200)) / 1000 : NaN,
    'mean latency of 64 B, us': plain.latency.oneWayUs.mean,
    'mean latency with a key, us': keyed.latency.oneWayUs.mean,
    'fi_pingpong of 64 B, us': hasLibfabric ? await libfabricUs(64, 20_000) : NaN,
  };
}

/** Whole rounds are repeated, so that a change in the machine's pace falls on all figures. */
export async function uetFigures(cli, repeats) {
  const folder = mkdtempSync(join(tmpdir(), 'fabriclab-bench-'));
  const rounds = [];
  try {
    writeFileSync(join(folder, 'key'), randomBytes(32).toString('hex'));
    while (rounds.length < repeats) rounds.push(await oneRound(cli, join(folder, 'key')));
  } finally {
    rmSync(folder, { recursive: true });
  }
  const medianOf = (name) => rounds.map((round) => round[name]).sort((left, right) => left - right)[repeats >> 1];
  const medians = Object.fromEntries(Object.keys(rounds[0]).map((name) => [name, medianOf(name)]));
  return { medians, incast: await incastTimes() };
}

export function uetText({ medians, incast }) {
  return [
    ...Object.entries(medians).map(
      ([name, value]) => `${name}: ${Number.isNaN(value) ? 'needs libfabric-bin' : value.toPrecision(3)}`,
    ),
    ...incast.map(
      ({ bytes, loss, liveMs, simulatedMs }) =>
        `incast of ${bytes / 2 ** 20} MiB each at ${100 * loss}% loss: ${liveMs.toFixed(0)} ms live, ${simulatedMs.toFixed(0)} simulated`,
    ),
  ].join('\n');
}
