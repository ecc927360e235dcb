import { summarise } from '../core/distribution.js';
import { formatPercent, formatTimePs } from '../core/format.js';
import { gbpsOf, PS_PER_NS, PS_PER_US } from '../core/units.js';
import type { Measurement } from '../result/measurement.js';
import { Phase } from '../result/measurement.js';
import type { MemoryResult } from '../result/result.js';
import { latencyBoundaryPs } from '../workload/latency-boundary.js';
import type { TimedMemory } from './resolve/memory.js';

export function memoryResult(memory: TimedMemory, name: string, { operations, tally }: Measurement): MemoryResult {
  const { accessor, spans, job, tolerance } = memory;
  const { op, accesses, accessBytes, computePs } = accessor;
  const { accessPs } = tally.jobs[job];
  const isFinished = spans.every(([, end]) => operations.phase[end] !== Phase.Waiting);
  const timePs =
    spans.reduce((sum, [begin, end]) => sum + operations.startPs[end] - operations.startPs[begin], 0) / spans.length;
  const boundaryPs = latencyBoundaryPs(memory, tolerance);
  return {
    ...{ name, op, accessBytes, accelerators: spans.length, remoteAccesses: accessPs.count },
    ...(accessPs.count > 0 && { latencyNs: summarise(accessPs, PS_PER_NS) }),
    ...(isFinished && {
      timeUs: timePs / PS_PER_US,
      bandwidthGBps: gbpsOf(accesses * accessBytes, timePs) / 8,
      remoteGBps: gbpsOf((accessPs.count * accessBytes) / spans.length, timePs) / 8,
      stallShare: Math.max(0, 1 - (accesses * computePs) / timePs),
    }),
    tolerance,
    ...(boundaryPs < Infinity && { latencyBoundaryNs: boundaryPs / PS_PER_NS }),
  };
}

/** Below this share of the run, stalls are only the wait for the first data. */
const NOTABLE_STALLS = 0.1;
/** Links this near their most are the limit, whatever the latency. */
const FULL_SHARE = 0.85;

export function memoryFinding({ accessor, gapPs }: TimedMemory, result: MemoryResult): string[] {
  const { name, latencyNs, latencyBoundaryNs, stallShare, remoteGBps = 0, tolerance } = result;
  if (stallShare === undefined) return [];
  const stalls = `${name} stalled for ${formatPercent(stallShare)} of its time`;
  if (latencyNs === undefined) return [`${stalls}, and made no remote access.`];
  const mostGBps = gbpsOf(accessor.accessBytes, gapPs) / 8;
  const limit =
    accessor.op === 'store' || accessor.outstanding <= (accessor.prefetch + 1) * (1 - accessor.locality)
      ? 'outstanding'
      : 'prefetch';
  const cause =
    stallShare < NOTABLE_STALLS
      ? 'so computation hides the latency'
      : remoteGBps > FULL_SHARE * mostGBps
        ? `as links and memory give each accelerator at most ${mostGBps.toFixed(0)} GB/s`
        : `as ${limit}: ${accessor[limit]} does not cover a round trip, or the run is only a few round trips long`;
  const boundary =
    latencyBoundaryNs === undefined
      ? ''
      : ` Beyond ${formatTimePs(latencyBoundaryNs * PS_PER_NS)} latency slows its steady pace by more than ${formatPercent(tolerance)}.`;
  return [
    `${stalls}, ${cause}. A round trip took ${formatTimePs(latencyNs.min * PS_PER_NS)} at best and ${formatTimePs(latencyNs.mean * PS_PER_NS)} on average.${boundary}`,
  ];
}
