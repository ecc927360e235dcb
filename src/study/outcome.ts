import { counted, formatBytes, formatCount, formatPercent, formatTimePs } from '../core/format.js';
import { PS_PER_US } from '../core/units.js';
import type { Series } from '../packet/series.js';
import { findingsOf } from '../result/findings.js';
import { flowResults, jobResults } from '../result/flow-results.js';
import { LinkCounters } from '../result/links.js';
import type { Measurement } from '../result/measurement.js';
import type { Result, RunStatus, UnfinishedFlow } from '../result/result.js';
import type { Scenario } from '../scenario/schema.js';
import { hasActed } from '../topology/routing/outages.js';
import { flowsOf } from '../workload/program.js';
import { networkResult } from './network-result.js';
import type { Resolved } from './resolve/resolve.js';
import { stallCause } from './stall.js';
import { unfinishedFlows } from './unfinished.js';

/** How a run ended, and what the engine saw. */
export interface Outcome {
  readonly status: RunStatus;
  /** The last finish if the run is complete; otherwise where it stopped. */
  readonly endPs: number;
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
    stalled: `Stalled: no flow advanced for ${formatTimePs(patiencePs)}`,
    'time-limit': `Cut off by the time limit at ${formatTimePs(endPs)}`,
    interrupted: `Interrupted at ${formatTimePs(endPs)}`,
  }[status as Exclude<RunStatus, 'complete'>];
  const example = `flow ${first.flow}, from host${first.source} to host${first.destination} (${first.reason})`;
  return `${why}, with ${formatCount(count)} of ${counted(total, 'flow')} unfinished, ${count > 1 ? 'such as' : 'namely'} ${example}.`;
}

/** How and when the fabric answered the faults that took links down. */
function recoveryFindings({ network: { fabric, faults } }: Resolved, endPs: number): string[] {
  const outages = faults.filter((fault) => fault.down && !fault.known && fault.startPs < endPs);
  const idle = faults.filter((fault) => fault.startPs >= endPs && fault.startPs > 0).length;
  const late = idle > 0 && idle === faults.length ? ['No fault had begun when the run ended.'] : [];
  if (outages.length === 0) return late;
  const after = (delayPs: number): string => {
    if (delayPs === Infinity) return 'never';
    return `after ${formatTimePs(delayPs)}${hasActed(outages, delayPs, endPs) ? '' : ' (the outages, or the run, ended sooner)'}`;
  };
  const { localRepairPs, reconvergencePs } = fabric.routing;
  return [
    `When a link dies, its switches avoid it ${after(localRepairPs)}, and routes reconverge ${after(reconvergencePs)}.`,
  ];
}

export function linkCounters({ network }: Resolved, outcome: Outcome): LinkCounters {
  return new LinkCounters(network.topology, outcome.measurement, outcome.endPs);
}

export function resultOf(resolved: Resolved, outcome: Outcome, run: Result['run']): Result<Scenario> {
  const { program, network } = resolved;
  const { status, endPs, measurement } = outcome;
  const flows = flowResults(measurement.tally, program.flowCount);
  const jobs = program.jobNames.map((name) => ({ name, flows: 0 }));
  for (const flow of flowsOf(program)) jobs[program.job[flow]].flows++;
  const unfinished = status === 'complete' ? undefined : unfinishedFlows(program, measurement.operations);
  const { services, routing, linkCredits } = network.fabric;
  const singlePath =
    routing.adaptive === 'off' &&
    services.every(({ balancer, entropyValues }) => balancer === 'single' || entropyValues === 1);
  const cause = status === 'stalled' ? stallCause(resolved, measurement.waits, unfinished ?? []) : undefined;
  const evidence = {
    links: linkCounters(resolved, outcome),
    packets: measurement.packets,
    singlePath,
    hasLinkCredits: linkCredits !== undefined,
    timeoutPs: Math.min(...services.map(({ transport }) => transport.timeoutPs)),
  };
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
        ? [stopFinding(outcome, flows.total - flows.finished, flows.total, unfinished), cause ?? []].flat().join(' ')
        : idealFinding(resolved, endPs),
      ...recoveryFindings(resolved, endPs),
      ...findingsOf(evidence),
    ],
    warnings: resolved.warnings,
    network: networkResult(resolved),
    assumptions: resolved.assumptions,
    scenario: resolved.scenario,
    run,
  };
}
