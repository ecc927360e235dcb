// Holds the estimates of src/engine/heap against real runs: node bench/heap.js [PATTERN]. See docs/limits.md.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const MB_PER_MIB = 2 ** 20 / 1e6;
/** Of what a run really takes: a heap in which it must be refused. */
const TOO_SMALL = 0.8;
const MOST_MS = 20_000;

const H100 = { cluster: { preset: 'h100' } };
const roce = (queuePairs) => ({ fabric: { preset: 'roce', queuePairs } });
const permutation = (size) => ({ kind: 'permutation', size });
const allToAll = (size, concurrency) => ({ kind: 'all-to-all', size, concurrency });
const collective = (size, more) => ({ kind: 'collective', size, ...more });
const poisson = (load, size, duration) => ({ kind: 'poisson', load, size, duration });
const training = (model, more) => ({ kind: 'training', model, tp: 8, ...more });
const BRIEF = { timeLimit: '10us' };

const CASES = {
  flow: {
    permutation: [65536, permutation('4kB')],
    'permutation, 4 queue pairs': [32768, permutation('1MB'), { ...roce(4), ...BRIEF }],
    'all-to-all': [256, allToAll('100kB')],
    poisson: [64, poisson(0.1, '10kB', '30ms'), BRIEF],
    'all-reduce': [131072, collective('1GiB')],
    ring: [131072, collective('1GiB', { algorithm: 'ring' })],
    'halving and doubling': [65536, collective('1GiB', { algorithm: 'halving-doubling' })],
    'all-reduce on servers': [131072, collective('1GiB'), H100],
    'alltoall collective': [262144, collective('1GiB', { op: 'alltoall' })],
    iterations: [8192, collective('1GiB', { iterations: 200 })],
    training: [131072, training('llama3-70b', { pp: 4, globalBatch: 32768 }), H100],
    inference: [16, { kind: 'inference', model: 'llama3-8b', tp: 1, requests: 100_000, rate: 100, output: 4 }, H100],
    'permutation on a dragonfly': [1024, permutation('4kB'), { fabric: 'slingshot', ...BRIEF }],
  },
  packet: {
    permutation: [32768, permutation('4kB')],
    'permutation on infiniband': [16384, permutation('8kB'), { fabric: 'infiniband' }],
    'permutation on jericho3': [16384, permutation('8kB'), { fabric: 'jericho3' }],
    'permutation on slingshot': [4096, permutation('8kB'), { fabric: 'slingshot' }],
    'permutation on servers': [8192, permutation('4kB'), H100],
    'permutation, 16 queue pairs': [4096, permutation('1MB'), { ...roce(16), ...BRIEF }],
    'all-to-all': [256, allToAll('1MB'), BRIEF],
    'all-to-all, 8 queue pairs': [96, allToAll('32kB'), roce(8)],
    'all-to-all, 64 at a time': [512, allToAll('4kB', 64), BRIEF],
    poisson: [64, poisson(0.3, '2kB', '2ms'), BRIEF],
    ring: [512, collective('1MiB', { algorithm: 'ring', channels: 1 }), BRIEF],
    'tree, 4 queue pairs': [2048, collective('256kiB', { algorithm: 'tree' }), roce(4)],
    'in-network': [8192, collective('64kiB', { algorithm: 'in-network' }), { fabric: 'infiniband' }],
    'alltoall collective': [256, collective('1MiB', { op: 'alltoall' })],
    training: [16, training('llama3-8b', { globalBatch: 4, sequence: 512 }), { ...H100, ...BRIEF }],
  },
};

function run(file, ...flags) {
  return spawnSync(process.execPath, [...flags, CLI, 'run', file, '--threads', '1'], {
    encoding: 'utf8',
    maxBuffer: Infinity,
    timeout: MOST_MS,
  });
}

/** A heap that grows in small steps is collected often, so the most that survives is near the true peak. */
function peakMiB(file) {
  const { stdout } = run(file, '--trace-gc', '--heap-growing-percent=10', '--initial-old-space-size=10');
  return Math.max(...[...stdout.matchAll(/Mark-Compact.*?-> ([\d.]+)/g)].map(([, size]) => Number(size)));
}

const folder = mkdtempSync(join(tmpdir(), 'fabriclab-heap-'));
const file = join(folder, 'scenario.json');
console.log('| Run | Live heap, MB | Estimate, MB |\n|---|---|---|');
for (const [fidelity, cases] of Object.entries(CASES)) {
  for (const [name, [accelerators, workload, more]] of Object.entries(cases)) {
    const label = `${fidelity}: ${name}, ${accelerators}`;
    if (!label.match(process.argv[2] ?? '')) continue;
    writeFileSync(file, JSON.stringify({ ...more, fidelity, cluster: { accelerators, ...more?.cluster }, workload }));
    const peak = peakMiB(file);
    const { status, stderr } = run(file, `--max-old-space-size=${Math.round(TOO_SMALL * peak)}`);
    const estimate = /needs about ([\d.]+) MB/.exec(stderr)?.[1] ?? `none: status ${status}`;
    console.log(`| ${label} | ${Math.round(peak * MB_PER_MIB)} | ${estimate} |`);
  }
}
rmSync(folder, { recursive: true });
