import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { compare, run } from '../../dist/index.js';
import { fabriclab, folderWith, projectPath, startFabriclab } from '../support/command.js';
import { simulate } from '../support/simulate.js';

const PERMUTATION = {
  cluster: { accelerators: 32 },
  topology: { tiers: 2 },
  workload: { kind: 'permutation', size: '1MB' },
};

test('init writes a scenario that runs, and replaces none', () => {
  const folder = folderWith();
  expect(fabriclab('init', folder).status).toBe(0);
  expect(fabriclab('init', folder).status).toBe(2);
  const result = JSON.parse(fabriclab('run scenario.yaml --json --seed 4 --set topology.rate=800G', folder).stdout);
  expect(result).toMatchObject({ version: 1, status: 'complete', scenario: { seed: 4, topology: { rate: '800G' } } });
});

test('--out writes whole tables, keeps names as text, and replaces nothing without --force', () => {
  const scenario = { ...PERMUTATION, workload: { ...PERMUTATION.workload, name: '=1+1,"x"' } };
  const folder = folderWith({ 's.json': JSON.stringify(scenario) });
  const read = (name) => readFileSync(join(folder, 'out', name), 'utf8');
  expect(fabriclab('run s.json --out out --watch-flows 3 --watch-links leaf0:spine1', folder).status).toBe(0);
  const first = read('result.json');
  expect(readdirSync(join(folder, 'out'))).toHaveLength(8);
  expect(read('flows.csv').trim().split('\n')).toHaveLength(1 + 32);
  expect(read('flows.csv')).toContain(`"'=1+1,""x"""`);
  expect(read('links.csv').trim().split('\n')).toHaveLength(1 + 2 * 64);
  expect(read('windows.csv')).toMatch(/^[\d.]+,3,\d+/m);
  expect(read('queues.csv')).toContain('leaf0:spine1');

  expect(fabriclab('run s.json --out out --seed 2', folder)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(read('result.json')).toBe(first);
  for (const saved of ['out/result.json', 'out/scenario.yaml']) {
    expect(JSON.parse(fabriclab(`run ${saved} --json`, folder).stdout).flows).toEqual(JSON.parse(first).flows);
  }
  expect(fabriclab('run s.json --out out --seed 2 --force', folder).status).toBe(0);
  expect(JSON.parse(read('result.json')).scenario.seed).toBe(2);
});

test.each([1, 2])('Ctrl-C on %i threads reports what had finished', async (threads) => {
  const scenario = {
    ...PERMUTATION,
    fabric: { balancer: 'noisy' },
    workload: { kind: 'permutation', size: '100GB' },
    fidelity: 'packet',
  };
  const plugin = `export default { balancers: { noisy: () => (console.error('begun'), { nextEntropy: () => 0 }) } }`;
  const folder = folderWith({ 's.json': JSON.stringify(scenario), 'noisy.mjs': plugin });
  const child = startFabriclab(`run s.json --json --plugin noisy.mjs --threads ${threads}`, folder);
  await once(child.stderr, 'data');
  child.kill('SIGINT');
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  expect(status).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'interrupted', flows: { total: 32, finished: 0 } });
});

test('compare gives each fabric the same traffic, and finds that spraying beats hashing', async () => {
  const { winner, fabrics } = await compare(PERMUTATION, ['roce', 'uec']);
  expect(winner).toBe('uec');
  for (const { runs } of fabrics) expect(runs.map(({ scenario }) => scenario.seed)).toEqual([1, 2, 3, 4, 5]);
  const pairsOn = async (fabric) =>
    (await simulate({ ...PERMUTATION, fabric })).flows.map((flow) => [flow.source, flow.destination]);
  expect(await pairsOn('roce')).toEqual(await pairsOn('uec'));
});

test('compare names no winner inside the noise', async () => {
  const alike = await compare(PERMUTATION, ['roce', 'roce:framing.header=83B']);
  expect(alike).toMatchObject({ winner: null, verdict: expect.stringContaining('within the noise') });
  expect((await compare(PERMUTATION, ['uec', 'roce'], { seeds: 1 })).winner).toBeNull();
});

test('the finding of hash collisions counts what the links carried', async () => {
  // With one queue pair a flow has one path, so a link's bytes tell how many flows it carried.
  const { result, links } = await simulate({ ...PERMUTATION, fabric: 'roce-1qp' });
  const uplinks = links.filter(({ link }) => /^leaf\d+:spine/.test(link));
  const shared = uplinks.filter(({ bytes }) => bytes > 2e6).length;
  const idle = uplinks.filter(({ bytes }) => bytes < 1e6).length;
  expect(result.findings.join()).toContain(
    `${shared} of 32 leaf uplinks carried two or more flows while ${idle} idled`,
  );
});

test('collisions that hold nothing up are not blamed', async () => {
  const { findings } = await run({ ...PERMUTATION, fabric: 'roce', workload: { kind: 'incast', size: '1MB' } });
  expect(findings.join()).not.toContain('collisions');
});

test("a link's utilisation is over the run as reported", async () => {
  const { result, links } = await simulate(PERMUTATION);
  expect(links[0].utilisation).toBeCloseTo((links[0].bytes * 8) / (result.finishUs * 400_000), 9);
});

test('a result names the assumed values that it rests on, and not those that the user set', async () => {
  const keysWith = async (fabric) => (await run({ ...PERMUTATION, fabric })).assumptions.map(({ key }) => key);
  expect(await keysWith('roce')).toContain('fabric.dcqcn.additiveShare');
  expect(await keysWith('uec')).not.toContain('fabric.dcqcn.additiveShare');
  expect(await keysWith({ preset: 'roce', dcqcn: { additiveShare: 0.1 } })).not.toContain('fabric.dcqcn.additiveShare');
});

test('the scenario reference is up to date (npm run docs)', () => {
  expect(readFileSync(projectPath('docs/scenario.md'), 'utf8')).toBe(fabriclab('schema --markdown').stdout);
});
