import { afterEach, expect, test, vi } from 'vitest';
import { loadAndBuild } from '../../src/build/build.js';
import { Placement } from '../../src/build/placement.js';
import { simulate } from '../../src/engine/run.js';
import { nodePlatform } from '../../src/node/platform.js';
import { ScenarioDocument } from '../../src/scenario/document.js';
import { ProgramBuilder } from '../../src/workload/builder.js';
import { MessageMatcher } from '../../src/workload/trace/matching.js';

const RING = { kind: 'collective', op: 'all_gather', algorithm: 'ring', size: '16KiB' };

async function runOnPackets(workload) {
  const document = new ScenarioDocument({ cluster: { accelerators: 4 }, fidelity: 'packet', workload });
  const built = await loadAndBuild(document, nodePlatform);
  const { resolved, outcome } = await simulate(built, { options: {}, platform: nodePlatform });
  expect(outcome.status).toBe('complete');
  return [built, resolved];
}

afterEach(() => vi.restoreAllMocks());

test('a packet run places a job and resolves its request once, and writes its Program twice', async () => {
  const [place, build] = [vi.spyOn(Placement.prototype, 'place'), vi.spyOn(ProgramBuilder.prototype, 'build')];
  const [whole, expanded] = await runOnPackets(RING);
  expect([place.mock.calls.length, build.mock.calls.length]).toEqual([1, 2]);
  expect([whole.program.bundles.length, expanded.program.bundles.length]).toEqual([1, 0]);
  expect(expanded.collectives[0].calls[0].request).toBe(whole.collectives[0].calls[0].request);
});

test("a training step's script is written once for both forms", async () => {
  const recommendation = { tables: 4, bottom: [13, 16], top: [16], dimension: 16 };
  const [whole, expanded] = await runOnPackets({ kind: 'training', model: 'dlrm', globalBatch: 8, recommendation });
  expect(expanded.program).not.toBe(whole.program);
  expect(expanded.trainings[0].script).toBe(whole.trainings[0].script);
});

test("a trace's messages are matched once, however often the Program is written", async () => {
  const send = vi.spyOn(MessageMatcher.prototype, 'send');
  const text = 'num_ranks 2\nrank 0 {\nl1: send 1000b to 1 tag 0\n}\nrank 1 {\nl1: recv 1000b from 0 tag 0\n}\n';
  const [whole, expanded] = await runOnPackets([{ kind: 'trace', text }, RING]);
  expect(expanded.program).not.toBe(whole.program);
  expect(send).toHaveBeenCalledTimes(1);
});
