import { PS_PER_US, throughputGbps } from '../../core/units.js';
import { busBandwidthFactor } from '../../protocol/collective/collective.js';
import { FlowProgress } from '../../result/measurement.js';
import type { Outcome } from '../../result/outcome.js';
import { type Buffers, judgeOutputs } from '../../workload/collectives/value-check.js';
import type { TimedCollective } from './job.js';
import type { CollectiveResult } from './result.js';

function checkValues({ name, calls }: TimedCollective, memory: Float32Array): CollectiveResult['check'] {
  const verdict = { values: 0, wrong: 0, digest: 0 };
  const { collective, reduction } = calls[0].request;
  for (const { buffers } of calls) judgeOutputs(memory, collective, reduction.operator, buffers as Buffers, verdict);
  if (verdict.wrong > 0 && !(reduction.plain && reduction.operator === 'sum'))
    throw new Error(`${name} left ${verdict.wrong} of ${verdict.values} values wrong`);
  return { ...verdict, digest: (verdict.digest >>> 0).toString(16).padStart(8, '0') };
}

/** The mean time of its timed calls, all of which have ended. */
export function timedPs({ calls, warmup }: TimedCollective, startPs: Float64Array): number {
  const endPs = calls[calls.length - 1].exits.reduce((last, exit) => Math.max(last, startPs[exit]), 0);
  const firstPs = calls[warmup].entries.reduce((first, entry) => Math.min(first, startPs[entry]), Infinity);
  return (endPs - firstPs) / (calls.length - warmup);
}

export function collectiveResult(timed: TimedCollective, { measurement, values }: Outcome): CollectiveResult {
  const { name, calls, warmup } = timed;
  const { request, method, sentBytes } = calls[warmup];
  const { op, ranks, count, elementBytes } = request.collective;
  const { algorithm, protocol, channels, chunkBytes } = method;
  const sizeBytes = op === 'barrier' ? 0 : count * elementBytes;
  const { phase, startPs } = measurement.operations;
  const hasEnded = calls[calls.length - 1].exits.every((exit) => phase[exit] !== FlowProgress.Waiting);
  const timePs = timedPs(timed, startPs);
  const algbwGBps = timePs > 0 ? throughputGbps(sizeBytes, timePs) / 8 : 0;
  const fallback = calls.find((call) => call.fallback)?.fallback;
  return {
    name,
    op,
    ranks,
    sizeBytes,
    algorithm,
    protocol,
    channels,
    chunkBytes,
    ...(hasEnded && { timeUs: timePs / PS_PER_US, algbwGBps, busbwGBps: algbwGBps * busBandwidthFactor(op, ranks) }),
    ...(sentBytes !== undefined && { sentBytes }),
    ...(fallback && { fallback: { atUs: fallback.atPs / PS_PER_US, algorithm: fallback.method.algorithm } }),
    ...(hasEnded && request.check && values && { check: checkValues(timed, values) }),
  };
}

export function findSlowest(results: readonly CollectiveResult[]): CollectiveResult {
  return results.reduce((slowest, result) =>
    (result.timeUs ?? Infinity) > (slowest.timeUs ?? Infinity) ? result : slowest,
  );
}
