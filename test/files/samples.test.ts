import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inspect, run } from '../../dist/index.js';
import { projectPath } from '../support/command.js';
import { expectJustOver, expectRefusal, fileWith, replay, US_PER_BYTE } from './support.js';

// Other people's files, which are not shipped.
const FOLDER = projectPath('../shared/reference/traces/');
const isPresent = existsSync(FOLDER);
const expected = isPresent ? JSON.parse(readFileSync(`${FOLDER}expected.json`, 'utf8')) : {};
if (!isPresent) console.warn(`Skipping the samples of other tools' files: there is no ${FOLDER}.`);

const LARGEST = 'simai-workload/workload_analytical.txt';
const INCOMPLETE = /L65B|ports-test/;

describe.skipIf(!isPresent)('published samples', () => {
  test('each parses to the counts of a separate decoder', async () => {
    expect(Object.keys(expected).length).toBeGreaterThan(30);
    for (const [path, { uncompressedBytes: _bytes, uncompressedSha256: _hash, ...counts }] of Object.entries(
      expected,
    )) {
      const found = await inspect(FOLDER + path);
      expect(Object.fromEntries(Object.keys(counts).map((key) => [key, found[key]])), path).toEqual(counts);
      expect(found.errors.length, path).toBe(Number(path.includes('L65B')));
    }
  });

  test('each that is complete runs, as inspect suggests', async () => {
    for (const path of Object.keys(expected)) {
      if (INCOMPLETE.test(path) || path === LARGEST || path.startsWith('hf-config')) continue;
      const { scenario } = await inspect(FOLDER + path);
      // Smaller than suggested, where the file leaves the size open.
      if (scenario.workload.replicate || scenario.workload.sizes) scenario.cluster.accelerators = 2;
      const isSmall = /goal\/[bd]|(recv-8|dense-4)\/|net\.2sw/.test(path);
      const [flows, packets] = [await run({ ...scenario, fidelity: 'flow' }), isSmall && (await run(scenario))];
      expect(flows.status, path).toBe('complete');
      if (packets) expect(Math.abs(packets.finishUs / flows.finishUs - 1), path).toBeLessThan(0.15);
    }
  });

  test('the pipelined one, with fewer replicas, takes longer than its computation and its bubble', async () => {
    const path = fileWith(readFileSync(FOLDER + LARGEST, 'utf8').replace('all_gpus: 9216', 'all_gpus: 384'));
    const { forward, inputGrad, weightGrad, header } = expected[LARGEST];
    const computeUs = (forward.computeNsSum + inputGrad.computeNsSum + weightGrad.computeNsSum) / 1000;
    const { status, finishUs } = await replay(path, 384, {}, { topology: { rate: '100Tbps' } });
    expect(status).toBe('complete');
    expectJustOver(finishUs, computeUs * (1 + (header.pp - 1) / (header.ga * header.vpp)), 0.1);
  });

  test('two all-reduces of 4 GiB between two ranks send 8 GiB each way', async () => {
    const { finishUs } = await replay(`${FOLDER}chakra/pytorch-allreduce-2`, 2, {}, { topology: { rate: '4Gbps' } });
    expectJustOver(finishUs, 2 ** 33 * 100 * US_PER_BYTE);
  });

  test('the incomplete ones are refused', async () => {
    const cut = Object.keys(expected).find((path) => path.includes('L65B'));
    await expectRefusal(replay(FOLDER + cut, 8), /declares 839 rows and holds 33/);
    await expectRefusal(replay(`${FOLDER}chakra/pytorch-ddp-rank0`, 8), /rank 1 is missing.*replicate/);
    const topology = { kind: 'graph', path: `${FOLDER}ibnetdiscover/ports-test.out` };
    const workload = { kind: 'permutation', size: 1 };
    await expectRefusal(run({ cluster: { accelerators: 3 }, topology, workload }), /one end only/);
  });
});
