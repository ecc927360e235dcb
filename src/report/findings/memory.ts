import { formatPercent, formatTimePs } from '../../core/format.js';
import { PS_PER_NS } from '../../core/units.js';
import type { TimedMemory } from '../../jobs/memory/job.js';
import type { MemoryResult } from '../../jobs/memory/result.js';
import type { Accessor } from '../../workload/accessor.js';

/** Stalls below this share of the run need no cause. */
const NOTABLE_STALL_SHARE = 0.1;
/** Round trips this many times the shortest have been spent waiting. */
const QUEUED_RATIO = 1.5;

function describeCause(
  { op, outstanding, prefetch, locality }: Accessor,
  { latencyNs, steadyBoundaryNs = Infinity }: MemoryResult,
): string {
  const { min = 0, mean = 0 } = latencyNs ?? {};
  const limit =
    op === 'store' || outstanding <= (prefetch + 1) * (1 - locality)
      ? `outstanding: ${outstanding}`
      : `prefetch: ${prefetch}`;
  if (mean > QUEUED_RATIO * min) return 'as accesses wait for busy links or memory, or to be resent';
  return min > steadyBoundaryNs ? `as ${limit} does not cover a round trip` : 'as it is only a few round trips long';
}

export function memoryFinding({ accessor }: TimedMemory, result: MemoryResult): string[] {
  const { name, latencyNs, latencyBoundaryNs, stallShare, tolerance } = result;
  if (stallShare === undefined) return [];
  const stalls = `${name} stalled for ${formatPercent(stallShare)} of its time`;
  if (latencyNs === undefined) return [`${stalls}, and made no remote access.`];
  const cause = stallShare < NOTABLE_STALL_SHARE ? 'so computation hides the latency' : describeCause(accessor, result);
  const [best, mean, boundary] = [latencyNs.min, latencyNs.mean, latencyBoundaryNs ?? 0].map((timeNs) =>
    formatTimePs(timeNs * PS_PER_NS),
  );
  const beyond =
    latencyBoundaryNs === undefined
      ? ''
      : ` Beyond ${boundary} latency slows it by more than ${formatPercent(tolerance)}.`;
  return [`${stalls}, ${cause}. A round trip took ${best} at best and ${mean} on average.${beyond}`];
}
