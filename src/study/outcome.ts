import { counted, formatBytes, formatCount, formatPercent, formatTimePs } from '../core/format.js';
import { PS_PER_US } from '../core/units.js';
import type { Series } from '../packet/series.js';
import { findingsOf } from '../result/findings.js';
import { flowResults, jobResults } from '../result/flow-results.js';
import { LinkCounters } from '../result/links.js';
import type { Measurement } from '../result/measurement.js';
import type { Result, RunStatus, UnfinishedFlow } from '../result/result.js';
import type { Scenario } from '../scenario/schema.js';
import { flowsOf } from '../workload/program.js';
import { networkResult } from './network-result.js';
import type { Resolved } from './resolve.js';
import { unfinishedFlows } from './unfinished.js';

/** How a run ended, and what the engine saw. */
export interface Outcome {
  readonly status: RunStatus;
  /** The last finish if the run is complete; otherwise where it stopped. */
  readonly endPs: number;
  /** Where the counters stopped, which is a little after the last finish. */
  readonly measuredUntilPs: number;
  readonly patiencePs: number;
  readonly measurement: Measurement;
  readonly series: Series | undefined;
}

function idealFinding({ ideal }: Resolved, finishPs: number): string {
  const excess = finishPs / ideal.finishPs - 1;
  const gap =
    excess < 0.0005
      ? 'matches'
      : excess < 1
        ? `is ${formatPercent(excess)} over`
        : `is ${(excess + 1).toFixed(1)} times`;
  const { bottleneck } = ideal;
  const cause = bottleneck
    ? `that ${formatBytes(bottleneck.wireBytes)} need to pass ${bottleneck.direction} ${bottleneck.group}`
    : 'that the flows would take if none met another';
  return `The finish ${gap} the ideal ${formatTimePs(ideal.finishPs)}, the time ${cause}.`;
}

function stopFinding(
  { status, endPs, patiencePs }: Outcome,
  count: number,
  total: number,
  [first]: UnfinishedFlow[],
): string {
  const why = {
    stalled: `Stalled: nothing moved for ${formatTimePs(patiencePs)}`,
    'time-limit': `Cut off by the time limit at ${formatTimePs(endPs)}`,
    interrupted: `Interrupted at ${formatTimePs(endPs)}`,
  }[status as Exclude<RunStatus, 'complete'>];
  const example = `flow ${first.flow}, from host${first.source} to host${first.destination} (${first.reason})`;
  return `${why}, with ${formatCount(count)} of ${counted(total, 'flow')} unfinished, ${count > 1 ? 'such as' : 'namely'} ${example}.`;
}

export function linkCounters({ network }: Resolved, outcome: Outcome): LinkCounters {
  return new LinkCounters(network.topology, outcome.measurement, outcome.measuredUntilPs);
}

export function resultOf(resolved: Resolved, outcome: Outcome, run: Result['run']): Result<Scenario> {
  const { program, network } = resolved;
  const { status, endPs, measurement } = outcome;
  const flows = flowResults(measurement.tally, program.flowCount);
  const jobs = program.jobNames.map((name) => ({ name, flows: 0 }));
  for (const flow of flowsOf(program)) jobs[program.job[flow]].flows++;
  const unfinished = status === 'complete' ? undefined : unfinishedFlows(program, measurement.operations);
  const singlePath = network.fabric.balancer === 'single' || network.fabric.entropyValues === 1;
  const hasDeadLinks = network.faults.some((fault) => fault.lossRate === 1 && fault.startPs < endPs);
  return {
    version: 1,
    status,
    ...(unfinished ? { stoppedUs: endPs / PS_PER_US } : { finishUs: endPs / PS_PER_US }),
    idealUs: resolved.ideal.finishPs / PS_PER_US,
    flows,
    packets: measurement.packets,
    ...(jobs.length > 1 && { jobs: jobResults(measurement.tally, jobs) }),
    ...(unfinished && { unfinished }),
    findings: [
      unfinished
        ? stopFinding(outcome, flows.total - flows.finished, flows.total, unfinished)
        : idealFinding(resolved, endPs),
      ...findingsOf({ links: linkCounters(resolved, outcome), packets: measurement.packets, singlePath }),
      ...(hasDeadLinks
        ? ['Routing did not react to the dead links: only senders that change their path could avoid them.']
        : []),
    ],
    warnings: resolved.warnings,
    network: networkResult(resolved),
    assumptions: resolved.assumptions,
    scenario: resolved.scenario,
    run,
  };
}
