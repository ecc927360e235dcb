import { type Distribution, emptyDistribution, jainIndex, mergeDistribution, summarise } from '../core/distribution.js';
import { PS_PER_US } from '../core/units.js';
import { type FlowTally, MILLIONTHS } from './measurement.js';
import type { FlowResults, JobResult } from './result.js';

function merged(parts: readonly Distribution[]): Distribution {
  const whole = emptyDistribution();
  for (const part of parts) mergeDistribution(whole, part);
  return whole;
}

export function mergeCompletions(tally: FlowTally): Distribution {
  return merged(tally.jobs.map((job) => job.completionPs));
}

export function flowResults(tally: FlowTally, total: number): FlowResults {
  const completionPs = mergeCompletions(tally);
  const finished = tally.jobs.reduce((sum, job) => sum + job.bundledFlows, completionPs.count);
  if (finished === 0) return { total, finished };
  if (tally.goodputs.count === 0) return { total, finished, fctUs: summarise(completionPs, PS_PER_US) };
  return {
    total,
    finished,
    fctUs: summarise(completionPs, PS_PER_US),
    slowdown: summarise(merged(tally.slowdownsBySize), MILLIONTHS),
    slowdownBySize: tally.slowdownsBySize.flatMap((slowdowns, power) =>
      slowdowns.count === 0
        ? []
        : [{ upToBytes: 10 ** power, flows: slowdowns.count, slowdown: summarise(slowdowns, MILLIONTHS) }],
    ),
    fairness: jainIndex(tally.goodputs),
  };
}

export function jobResults(
  tally: FlowTally,
  jobs: readonly { name: string; flows: number; isFinished: boolean }[],
): JobResult[] {
  return tally.jobs.map(({ finishPs, completionPs, bundledFlows }, index) => ({
    name: jobs[index].name,
    flows: jobs[index].flows,
    finished: completionPs.count + bundledFlows,
    ...(jobs[index].isFinished && { finishUs: finishPs / PS_PER_US }),
    ...(completionPs.count > 0 && { fctUs: summarise(completionPs, PS_PER_US) }),
  }));
}
