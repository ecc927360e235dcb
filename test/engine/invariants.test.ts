import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lastingFault, randomScenario, searching } from '../support/random-scenario.js';
import { simulate, sum } from '../support/simulate.js';

/** The engine itself throws if a packet goes missing, or if a flow is handed a byte too many or too few. */
function expectBooksToBalance({ result, flows, links }) {
  const { packets, scenario } = result;
  const payloadBytes = Number.parseInt(scenario.fabric.framing.payload, 10);
  expect(packets.dropped).toBe(sum(links.map((link) => link.dropped + link.lost)));
  expect(packets.new).toBeLessThanOrEqual(sum(flows.map((flow) => Math.ceil(flow.bytes / payloadBytes))));
  for (const link of links) expect(link.utilisation, link.link).toBeLessThanOrEqual(1 + 1e-12);
  for (const flow of flows.filter(({ fctUs }) => fctUs !== undefined)) {
    expect(flow.deliveredBytes).toBe(flow.bytes);
    expect(flow.fctUs).toBeGreaterThanOrEqual(flow.aloneUs);
  }
}

test('a run whose faults pass finishes, keeps its books and does not beat the ideal', async () => {
  const property = fc.asyncProperty(randomScenario(), async (scenario) => {
    const outcome = await simulate(scenario);
    const { status, finishUs, idealUs, packets, scenario: resolved } = outcome.result;
    expect(status).toBe('complete');
    expect(finishUs).toBeGreaterThanOrEqual(idealUs);
    expectBooksToBalance(outcome);
    if (resolved.fabric.link !== 'lossy') expect(packets.dropped - packets.lostOnLinks).toBe(0);
  });
  await fc.assert(property, searching(400));
});

test('a run with parts dead for ever ends too, and names what is stuck', async () => {
  const property = fc.asyncProperty(randomScenario(lastingFault), async (scenario) => {
    const outcome = await simulate(scenario);
    const { status, flows, unfinished } = outcome.result;
    expect(status).toBe(flows.finished === flows.total ? 'complete' : 'stalled');
    expect(unfinished?.length ?? 0).toBe(Math.min(20, flows.total - flows.finished));
    expectBooksToBalance(outcome);
  });
  await fc.assert(property, searching(60));
});
