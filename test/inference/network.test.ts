import { describe, expect, it } from 'vitest';
import { compare, run } from '../../dist/index.js';
import { CACHE_BYTES, prefillFlops, ratioOff, scenarioOf, serve, TOY } from './support.js';

const SLOW = { topology: { rate: '8Gbps' } };

/** At 8 Gb/s a byte takes a nanosecond; headers take their share of that. */
function wireMs({ network }, bytes) {
  return bytes / network.efficiency.find(({ sizeBytes }) => sizeBytes === 4096).share / 1e6;
}

describe('a KV transfer', () => {
  const job = { prefill: {}, prompt: 2000, output: 2 };
  const bytes = 2000 * CACHE_BYTES;

  it.each(['flow', 'packet'])('takes its bytes over the link rate, by %s', async (fidelity) => {
    const result = await run(scenarioOf({}, job, { topology: { rate: '80Gbps' }, fidelity }));
    const { kvTransfer, ttftMs, latencyMs, engines } = result.inference;
    expect(kvTransfer.bytes).toBe(bytes);
    expect(ratioOff(kvTransfer.timeMs.max, wireMs(result, bytes) / 10)).toBeLessThan(0.01);
    expect(ratioOff(ttftMs.max, wireMs(result, bytes) / 10)).toBeLessThan(0.02);
    expect(result.finishUs).toBeCloseTo(1000 * latencyMs.max, 3);
    expect([result.fidelity.engine, engines.cacheMoves]).toEqual([fidelity, fidelity]);
  });

  it.each([
    // Prefill tp, decode tp, copies of the cache that arrive, and the share of one on the busiest link.
    [4, 4, 1, 1 / 4],
    [4, 2, 1, 1 / 2],
    [1, 4, 1, 1],
    [4, 8, 2, 1 / 2],
    [8, 8, 2, 1 / 4],
  ])('goes from tp %i to tp %i by the ranks that hold each head', async (from, tp, copies, share) => {
    const cluster = { accelerators: from + tp };
    const result = await run(scenarioOf({ tflops16: 1 }, { ...job, tp, prefill: { tp: from } }, { ...SLOW, cluster }));
    expect(result.inference.kvTransfer.bytes).toBe(copies * bytes);
    expect(ratioOff(result.inference.kvTransfer.timeMs.max, wireMs(result, share * bytes))).toBeLessThan(0.02);
  });

  it('shares its link with another job', async () => {
    const scenario = scenarioOf({}, job, SLOW);
    const other = { kind: 'flows', flows: [{ from: 0, to: 1, size: '1GB' }] };
    const result = await run({ ...scenario, workload: [scenario.workload, other] });
    expect(ratioOff(result.inference.kvTransfer.timeMs.max, 2 * wireMs(result, bytes))).toBeLessThan(0.01);
    expect(ratioOff(result.finishUs / 1000, wireMs(result, 1e9 + bytes))).toBeLessThan(0.01);
  });

  it('is named as the limit when its link is', async () => {
    const result = await run(scenarioOf({}, { ...job, requests: 50, rate: 100 }, SLOW));
    expect(result.inference).toMatchObject({ limitedBy: 'links', overCapacity: true });
    expect(ratioOff(result.inference.capacityRequestsPerS, 1000 / wireMs(result, bytes))).toBeLessThan(0.01);
  });

  it('is said to fall behind when another job takes what it needs of the link', async () => {
    const scenario = scenarioOf({}, { ...job, requests: 400, rate: 50 }, SLOW);
    const other = { kind: 'flows', flows: [{ from: 0, to: 1, size: '20GB' }] };
    const { inference, findings } = await run({ ...scenario, workload: [scenario.workload, other] });
    expect(ratioOff(inference.ttftGrowth, 7 / 3)).toBeLessThan(0.15);
    expect(findings.join()).toMatch(/time to first token grew/);
  });

  it('stalls the run if its link is dead', async () => {
    const result = await run(scenarioOf({}, job, { faults: [{ kind: 'link-down', tier: 0, count: 1 }] }));
    expect(result).toMatchObject({ status: 'stalled', inference: { finished: 0 } });
  });
});

describe('collectives', () => {
  const job = { tp: 2, prompt: 2048, output: 1, requests: 4, batch: 1 };

  it('take what the same all-reduce takes as a job of its own', async () => {
    const scenario = scenarioOf({}, job, { ...SLOW, fidelity: 'flow' });
    const { collective } = await run({
      ...scenario,
      workload: { kind: 'collective', size: 2048 * 1024 * 2, type: 'half' },
    });
    const { ttftMs, communicationShare } = (await run(scenario)).inference;
    expect(ratioOff(ttftMs.min, (2 * 4 * collective.timeUs) / 1000)).toBeLessThan(0.005);
    expect(communicationShare).toBeGreaterThan(0.99);
  });

  // A token's 2 experts of 8 miss the 2 on a rank with the chance 6/8 x 5/7.
  it.each([
    ['alltoall', 2 / 4],
    ['deduplicated', 1 - (6 / 8) * (5 / 7)],
  ])('send each token to its experts and back, by %s', async (expertExchange, copiesToRank) => {
    const model = { ...TOY, experts: { count: 8, perToken: 2, width: 512 } };
    const experts = { model, expertExchange, ep: 4, requests: 4, prompt: 2000, output: 1 };
    const result = await run(scenarioOf({}, experts, { ...SLOW, cluster: { accelerators: 4 } }));
    const leavingBytes = 3 * copiesToRank * 2000 * 1024 * 2;
    expect(ratioOff(result.inference.ttftMs.max, wireMs(result, 4 * 2 * leavingBytes))).toBeLessThan(0.02);
  });

  it('stand still for an outage', async () => {
    const alone = await serve({}, job, SLOW);
    const faults = [{ kind: 'link-down', tier: 0, count: 1, at: '50ms', for: '30ms' }];
    const hit = await serve({}, job, { ...SLOW, faults });
    expect(hit.latencyMs.min).toBeCloseTo(alone.latencyMs.min, 3);
    expect(ratioOff(hit.latencyMs.max - alone.latencyMs.max, 30)).toBeLessThan(0.05);
  });

  it("load their links, and are slowed by another job's", async () => {
    const scenario = scenarioOf({}, job, SLOW);
    const alone = await run(scenario);
    const both = await run({ ...scenario, workload: [scenario.workload, scenario.workload] });
    expect(both.inferences.map(({ settled }) => settled)).toEqual([true, true]);
    // The two need twice the bytes of the same links.
    expect(ratioOff(both.finishUs, 2 * alone.finishUs)).toBeLessThan(0.1);
  });

  it('leave packets nothing to carry', async () => {
    await expect(serve({}, job, { fidelity: 'packet' })).rejects.toThrow(
      /fidelity: packets would have nothing to carry/,
    );
  });
});

describe('a pool', () => {
  const job = { prompt: 2000, output: 1, pool: { hitShare: 1, prefixShare: 0.75 } };
  const bytes = 1500 * CACHE_BYTES;
  const recomputeMs = (prefillFlops(0, 2000) - prefillFlops(1500, 2000)) / 1e10;
  const evenGbps = (8 * bytes) / recomputeMs / 1e6;

  it.each([
    [2, 'fetch', 'fetch'],
    [2, 'recompute', 'fetch'],
    [0.5, 'fetch', 'recompute'],
  ])('on links of %f times the break-even rate, with use: %s, favours %s', async (factor, use, quicker) => {
    const topology = { rate: `${(factor * evenGbps).toFixed(4)}Gbps` };
    const result = await run(scenarioOf({ tflops16: 10 }, { ...job, pool: { ...job.pool, use } }, { topology }));
    const { pool, ttftMs } = result.inference;
    const fetchMs = (wireMs(result, bytes) * 8) / (factor * evenGbps);
    expect(ratioOff(pool.breakEvenGbps, evenGbps)).toBeLessThan(0.005);
    expect(pool.quicker).toBe(quicker);
    expect(ratioOff(pool.savedMs, Math.abs(recomputeMs - fetchMs))).toBeLessThan(0.01);
    expect(ttftMs.mean).toBe(pool.ttftMs[use]);
  });

  it('needs links twice as quick where one device feeds two ranks', async () => {
    const rateOf = async (devices) => {
      const scenario = scenarioOf(
        { tflops16: 10 },
        { ...job, tp: 2, pool: { ...job.pool, devices } },
        { cluster: { accelerators: 2 + devices } },
      );
      return (await run(scenario)).inference.pool.breakEvenGbps;
    };
    expect(ratioOff(await rateOf(1), 2 * (await rateOf(2)))).toBeLessThan(0.005);
  });

  it('says so if the other choice could not keep up', async () => {
    const result = await run(scenarioOf({ tflops16: 10 }, { ...job, requests: 40, rate: 60 }));
    expect(ratioOff(result.inference.pool.otherCapacityRequestsPerS, 1e13 / prefillFlops(0, 2000))).toBeLessThan(0.01);
    expect(result.findings.join()).toMatch(/Recomputing sustains only/);
  });

  it('is reached by the network that is named, even inside a domain', async () => {
    const cluster = { scaleUp: { fabric: 'nvlink4', domain: 2 } };
    const [outer, inner] = await Promise.all(
      ['scale-out', 'scale-up'].map((network) =>
        run(scenarioOf({}, { ...job, pool: { ...job.pool, network } }, { ...SLOW, cluster })),
      ),
    );
    expect(ratioOff(outer.inference.kvFetch.timeMs.max, wireMs(outer, bytes))).toBeLessThan(0.01);
    expect(inner.network.inUse).toBe(false);
    expect(inner.inference.kvFetch.timeMs.max).toBeGreaterThan(bytes / 450e6);
    expect(inner.inference.kvFetch.timeMs.max).toBeLessThan((2 * bytes) / 450e6);
  });
});

it('compares fabrics by the latency of requests', async () => {
  const scenario = scenarioOf({}, { prefill: {}, requests: 10, rate: 1, output: 2 }, SLOW);
  const comparison = await compare(scenario, ['uec:framing.payload=512B', 'uec'], { seeds: 2 });
  // Whether its lead is a win depends on the width of the estimates' ranges.
  const verdict = expect.stringMatching(/^(uec wins|No winner between uec and).*mean request latency/);
  expect(comparison).toMatchObject({ metric: 'mean-latency', verdict });
});
