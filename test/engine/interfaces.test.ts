import { expect, test } from 'vitest';
import { nodePlatform } from '../../src/node/platform.js';
import { onThisThread, Simulation } from '../../src/packet/simulation.js';
import { ScenarioDocument } from '../../src/scenario/document.js';
import { resolveScenario } from '../../src/study/resolve/resolve.js';
import { ProgramBuilder } from '../../src/workload/builder.js';
import { Milestone } from '../../src/workload/program.js';

async function networkOf(fabric, topology) {
  const scenario = { cluster: { accelerators: 4 }, topology, fabric, workload: { kind: 'permutation', size: 1 } };
  return (await resolveScenario(new ScenarioDocument(scenario), nodePlatform)).network;
}

test('an endpoint relays from one fabric to another', async () => {
  const networks = [
    await networkOf('uec', { rate: '800G', latency: '50ns' }),
    await networkOf('roce', { rate: '100G' }),
  ];
  const builder = new ProgramBuilder();
  builder.beginJob('relay', 0);
  builder.order(
    builder.send(builder.connect(0, 1, 0), 4096),
    Milestone.Delivered,
    builder.send(builder.connect(1, 2, 1), 4096),
  );
  const job = {
    networks,
    program: builder.build(),
    seed: 1,
    recordFlows: false,
    watched: { flows: [], ports: [] },
    tuning: {},
  };
  const simulation = new Simulation(job, onThisThread(job, []), 1);
  await simulation.advance(Infinity, Infinity);
  expect(simulation.lastFinishPs).toBe(2 * (50_000 + 4222 * 10) + 2 * (2_000_000 + (4178 + 86) * 80));
});
