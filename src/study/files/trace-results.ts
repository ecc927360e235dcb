import { formatPercent, formatTimeUs } from '../../core/format.js';
import { PS_PER_US } from '../../core/units.js';
import type { Measurement } from '../../result/measurement.js';
import type { TraceResult } from '../../result/trace.js';
import type { TimedTrace } from './trace-job.js';

export function traceResult(
  { job, content: { format }, ranks, collectives, messages, startPs, computePs, freePs }: TimedTrace,
  { name, isFinished }: { name: string; isFinished: boolean },
  { tally }: Measurement,
): TraceResult {
  const timePs = tally.jobs[job].finishPs - startPs;
  return {
    ...{ name, format, ranks, collectives, messages },
    ...(isFinished && { timeUs: timePs / PS_PER_US }),
    computeUs: computePs / PS_PER_US,
    waitingUs: Math.max(0, freePs - computePs) / PS_PER_US,
    ...(isFinished && { exposedCommUs: Math.max(0, timePs - freePs) / PS_PER_US }),
  };
}

export function traceFindings(result: TraceResult): string[] {
  const { name, timeUs, exposedCommUs, collectives, messages, computeUs } = result;
  if (timeUs === undefined || exposedCommUs === undefined || computeUs === 0) return [];
  if (collectives + messages === 0) return [`${name} sends nothing, so the network has no part in its time.`];
  if (exposedCommUs === 0)
    return [`Computation hides all of ${name}'s communication, so no faster network would shorten it.`];
  return [
    `Communication adds ${formatTimeUs(exposedCommUs)} to ${name}, ${formatPercent(exposedCommUs / timeUs)} of its time. No network could save more than that.`,
  ];
}
