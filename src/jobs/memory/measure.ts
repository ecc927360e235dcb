import { summarise } from '../../core/distribution.js';
import { PS_PER_NS, PS_PER_US, throughputGbps } from '../../core/units.js';
import { FlowProgress, type Measurement } from '../../result/measurement.js';
import type { TimedMemory } from './job.js';
import { latencyBoundariesPs } from './latency-boundary.js';
import type { MemoryResult } from './result.js';

export function memoryResult(memory: TimedMemory, name: string, { operations, tally }: Measurement): MemoryResult {
  const { accessor, spans, job, tolerance } = memory;
  const { op, accesses, accessBytes, computePs } = accessor;
  const { accessPs } = tally.jobs[job];
  const isFinished = spans.every(([, end]) => operations.phase[end] !== FlowProgress.Waiting);
  const timePs =
    spans.reduce((sum, [begin, end]) => sum + operations.startPs[end] - operations.startPs[begin], 0) / spans.length;
  const { wholePs, steadyPs } = latencyBoundariesPs(memory, tolerance);
  return {
    name,
    op,
    accessBytes,
    accelerators: spans.length,
    remoteAccesses: accessPs.count,
    ...(accessPs.count > 0 && { latencyNs: summarise(accessPs, PS_PER_NS) }),
    ...(isFinished && {
      timeUs: timePs / PS_PER_US,
      bandwidthGBps: throughputGbps(accesses * accessBytes, timePs) / 8,
      remoteGBps: throughputGbps((accessPs.count * accessBytes) / spans.length, timePs) / 8,
      stallShare: Math.max(0, 1 - (accesses * computePs) / timePs),
    }),
    tolerance,
    ...(wholePs < Infinity && { latencyBoundaryNs: wholePs / PS_PER_NS }),
    ...(steadyPs < Infinity && { steadyBoundaryNs: steadyPs / PS_PER_NS }),
  };
}
