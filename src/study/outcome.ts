import { counted, formatBytes, formatCount, formatPercent, formatTimePs } from '../core/format.js';
import { PS_PER_US } from '../core/units.js';
import { keepsOnePath } from '../fabric/description.js';
import type { Series } from '../packet/series.js';
import { findingsOf } from '../result/findings.js';
import { flowResults, jobResults } from '../result/flow-results.js';
import type { InferenceResult } from '../result/inference.js';
import { LinkCounters } from '../result/links.js';
import type { Measurement, OperationColumns } from '../result/measurement.js';
import { Phase } from '../result/measurement.js';
import type { FidelityResult, Result, RunStatus, UnfinishedFlow } from '../result/result.js';
import type { Scenario } from '../scenario/schema.js';
import { portName } from '../topology/names.js';
import { hasActed } from '../topology/routing/outages.js';
import type { Network } from '../workload/cluster.js';
import type { Program } from '../workload/program.js';
import { isWork, OperationKind } from '../workload/program.js';
import { collectiveFindings, collectiveResult, slowestOf } from './collective-results.js';
import { countEquipment } from './cost/inventory.js';
import { priceInventory } from './cost/pricing.js';
import { fidelityFindings, fidelityWarnings } from './fidelity.js';
import { traceFindings, traceResult } from './files/trace-results.js';
import { inferenceFindings } from './inference/findings.js';
import { memoryFinding, memoryResult } from './memory-results.js';
import { networkResult, scaleUpResult } from './network-result.js';
import type { Resolved } from './resolve/resolve.js';
import { stallCause } from './stall.js';
import { trainingFindings, trainingResult } from './training/results.js';
import { unfinishedFlows } from './unfinished.js';

/** How a run ended, and what the engine saw. */
export interface Outcome {
  readonly status: RunStatus;
  /** The last finish if the run is complete; otherwise where it stopped. */
  readonly endPs: number;
  readonly patiencePs: number;
  readonly measurement: Measurement;
  readonly isFlow?: boolean;
  readonly inferences?: InferenceResult[];
  readonly series: Series | undefined;
  readonly values: Float32Array | undefined;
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
    ? `that ${formatBytes(bottleneck.wireBytes)} need to pass ${bottleneck.where}`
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
    stalled:
      patiencePs === Infinity
        ? 'Stalled: nothing more can move'
        : `Stalled: no flow advanced for ${formatTimePs(patiencePs)}`,
    'time-limit': `Cut off by the time limit at ${formatTimePs(endPs)}`,
    interrupted: `Interrupted at ${formatTimePs(endPs)}`,
  }[status as Exclude<RunStatus, 'complete'>];
  if (first === undefined)
    return `${why}, with ${count > 0 ? counted(count, 'flow') : 'collectives, memory accesses or computation'} unfinished.`;
  const example = `flow ${first.flow}, from host${first.source} to host${first.destination} (${first.reason})`;
  return `${why}, with ${formatCount(count)} of ${counted(total, 'flow')} unfinished, ${count > 1 ? 'such as' : 'namely'} ${example}.`;
}

/** How and when the fabric answered the faults that took links down. */
function recoveryFindings({ fabric, faults }: Network, endPs: number): string[] {
  const outages = faults.filter((fault) => fault.down && !fault.known && fault.startPs < endPs);
  if (outages.length === 0) return [];
  const after = (delayPs: number): string => {
    if (delayPs === Infinity) return 'never';
    return `after ${formatTimePs(delayPs)}${hasActed(outages, delayPs, endPs) ? '' : ' (the outages, or the run, ended sooner)'}`;
  };
  const { localRepairPs, reconvergencePs } = fabric.routing;
  return [
    `When a link dies, its switches avoid it ${after(localRepairPs)}, and routes reconverge ${after(reconvergencePs)}.`,
  ];
}

function slowLinkFindings({ topology, faults }: Network, endPs: number): string[] {
  const [slowest] = faults
    .filter(({ rateShare, startPs }) => rateShare < 1 && startPs < endPs)
    .sort((left, right) => left.rateShare - right.rateShare);
  if (slowest === undefined) return [];
  return [
    `A fault slowed ${counted(slowest.ports.length, 'port')}, such as ${portName(topology, slowest.ports[0])}, to ${formatPercent(slowest.rateShare)} of the rate. A link's use is counted against its full rate.`,
  ];
}

function faultFindings(networks: readonly Network[], endPs: number): string[] {
  const faults = networks.flatMap((network) => network.faults);
  if (faults.length > 0 && faults.every(({ startPs }) => startPs >= endPs && startPs > 0))
    return ['No fault had begun when the run ended.'];
  return [
    ...new Set(
      networks.flatMap((network) => [...slowLinkFindings(network, endPs), ...recoveryFindings(network, endPs)]),
    ),
  ];
}

export function linkCounters({ networks }: Resolved, outcome: Outcome): LinkCounters {
  return new LinkCounters(
    networks.map(({ topology }) => topology),
    outcome.measurement,
    outcome.endPs,
  );
}

function jobsOf(program: Program, { phase }: OperationColumns): { name: string; flows: number; isFinished: boolean }[] {
  const jobs = program.jobNames.map((name) => ({ name, flows: 0, isFinished: true }));
  for (let operation = 0; operation < phase.length; operation++) {
    const job = jobs[program.job[operation]];
    if (program.kind[operation] === OperationKind.Send) job.flows++;
    if (program.kind[operation] === OperationKind.Bundle)
      job.flows += program.bundles[program.connection[operation]].flows;
    if (isWork(program.kind[operation]) && phase[operation] !== Phase.Finished) job.isFinished = false;
  }
  return jobs;
}

export function resultOf(
  resolved: Resolved,
  outcome: Outcome,
  fidelity: FidelityResult,
  run: Result['run'],
): Result<Scenario> {
  const { program, networks, scenario } = resolved;
  const { status, endPs, measurement, inferences = [] } = outcome;
  const flows = flowResults(measurement.tally, program.flowCount);
  const jobs = jobsOf(program, measurement.operations);
  for (const [place, { finished, requests }] of inferences.entries())
    jobs[resolved.inferences[place].index].isFinished = finished === requests;
  const unfinished = status === 'complete' ? undefined : unfinishedFlows(program, measurement.operations);
  const used = networks.filter((_, index) => resolved.inUse[index]);
  const { services, routing } = networks[0].fabric;
  const cause = status === 'stalled' ? stallCause(resolved, measurement) : undefined;
  const evidence = {
    links: linkCounters(resolved, outcome),
    packets: measurement.packets,
    singlePath: routing.adaptive === 'off' && services.every(keepsOnePath),
    timeoutsPs: used.map(({ fabric }) => Math.min(...fabric.services.map(({ transport }) => transport.timeoutPs))),
  };
  const collectives = resolved.collectives.map((timed) => collectiveResult(timed, outcome));
  const memories = resolved.memories.map((memory) => memoryResult(memory, program.jobNames[memory.job], measurement));
  const trainings = resolved.trainings.map((timed) => trainingResult(timed, program, measurement));
  const traces = resolved.replays.map((timed) => traceResult(timed, jobs[timed.job], measurement));
  // The ideal knows nothing of the round trips that memory accesses and trees wait for.
  const hasTellingIdeal =
    memories.length + trainings.length + inferences.length === 0 &&
    (resolved.host === undefined || (collectives.length === 0 && traces.every((trace) => trace.collectives === 0))) &&
    (program.streams.length + program.bundles.length === 0 ||
      resolved.ideal.finishPs > endPs / 2 ||
      used.some(({ faults }) => faults.length > 0));
  return {
    version: 1,
    status,
    ...(unfinished ? { stoppedUs: endPs / PS_PER_US } : { finishUs: endPs / PS_PER_US }),
    // Hosts that take over from trees send no tree's headers, and so may just beat its ideal.
    idealUs:
      Math.min(
        resolved.ideal.finishPs,
        !unfinished && collectives.some(({ fallback }) => fallback) ? endPs : Infinity,
      ) / PS_PER_US,
    flows,
    ...(!outcome.isFlow && { packets: measurement.packets }),
    fidelity,
    ...(collectives.length > 0 && { collective: slowestOf(collectives) }),
    ...(collectives.length > 1 && { collectives }),
    ...(memories.length > 0 && { memory: memories[0] }),
    ...(memories.length > 1 && { memories }),
    ...(trainings.length > 0 && { training: trainings[0] }),
    ...(trainings.length > 1 && { trainings }),
    ...(traces.length > 0 && { trace: traces[0] }),
    ...(traces.length > 1 && { traces }),
    ...(inferences.length > 0 && { inference: inferences[0] }),
    ...(inferences.length > 1 && { inferences }),
    ...(jobs.length > 1 && { jobs: jobResults(measurement.tally, jobs) }),
    ...(unfinished && { unfinished }),
    findings: [
      ...(unfinished
        ? [[stopFinding(outcome, flows.total - flows.finished, flows.total, unfinished), cause ?? []].flat().join(' ')]
        : []),
      ...(!unfinished && hasTellingIdeal && endPs > 0 ? [idealFinding(resolved, endPs)] : []),
      ...trainings.flatMap((result, index) => trainingFindings(resolved.trainings[index], result)),
      ...traces.flatMap(traceFindings),
      ...inferenceFindings(inferences, resolved.inUse[0]),
      ...collectiveFindings(resolved.collectives, collectives),
      ...memories.flatMap((result, index) => memoryFinding(resolved.memories[index], result)),
      ...faultFindings(used, endPs),
      ...findingsOf(evidence),
      ...fidelityFindings(fidelity),
    ],
    warnings: [...resolved.warnings, ...fidelityWarnings(fidelity)],
    network: networkResult(resolved),
    ...(scenario.cluster.scaleUp && { scaleUp: scaleUpResult(resolved) }),
    cost: priceInventory(countEquipment(resolved), scenario.prices),
    assumptions: resolved.assumptions,
    scenario,
    run,
  };
}
