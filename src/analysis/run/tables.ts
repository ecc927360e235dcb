import type { BuiltScenario } from '../../build/build.js';
import { PS_PER_US, throughputGbps } from '../../core/units.js';
import { linkCounters } from '../../engine/engine.js';
import type { PacketJob } from '../../engine/packet/job.js';
import { SampleWidth } from '../../engine/packet/shard.js';
import { type FlowColumns, FlowProgress } from '../../result/measurement.js';
import type { Outcome } from '../../result/outcome.js';
import type { FlowResults, FlowRow, QueueRow, Tables, WindowRow } from '../../result/result.js';
import { findJourney, loneFlowPs } from '../../workload/lone-flow.js';
import { destinationOf, listFlows, operationLabel } from '../../workload/program.js';

function* flowRows({ program, networks, paths }: BuiltScenario, { measurement }: Outcome): Generator<FlowRow> {
  const { phase, startPs, deliveredBytes } = measurement.operations;
  const { finishPs, retransmitted, requestsToSend } = measurement.flows as FlowColumns;
  for (const flow of listFlows(program)) {
    const [source, destination, bytes] = [program.rank[flow], destinationOf(program, flow), program.amount[flow]];
    const alonePs = loneFlowPs(findJourney(program, flow, networks, paths), bytes);
    const completionPs = finishPs[flow] - startPs[flow];
    const ifFinished = (value: number): number | undefined =>
      phase[flow] === FlowProgress.Finished ? value : undefined;
    yield {
      flow: operationLabel(program, flow),
      job: program.jobNames[program.job[flow]],
      source,
      destination,
      connection: program.connection[flow],
      bytes,
      deliveredBytes: Math.min(bytes, deliveredBytes[flow]),
      startUs: phase[flow] === FlowProgress.Waiting ? undefined : startPs[flow] / PS_PER_US,
      finishUs: ifFinished(finishPs[flow] / PS_PER_US),
      fctUs: ifFinished(completionPs / PS_PER_US),
      aloneUs: alonePs / PS_PER_US,
      slowdown: ifFinished(completionPs / alonePs),
      goodputGbps: ifFinished(throughputGbps(bytes, completionPs)),
      retransmitted: retransmitted[flow],
      connectionRequestsToSend: requestsToSend[program.connection[flow]],
    };
  }
}

function* samples({ series }: Outcome): Generator<{ timeUs: number; values: readonly number[] }> {
  for (const { timePs, values } of series?.samples ?? []) yield { timeUs: timePs / PS_PER_US, values };
}

export function buildTables(
  resolved: BuiltScenario,
  outcome: Outcome,
  watched: PacketJob['watched'],
  flows: FlowResults,
): Tables {
  const limit = (value: number): number | undefined => (Number.isFinite(value) ? value : undefined);
  function* windows(): Generator<WindowRow> {
    for (const { timeUs, values } of samples(outcome)) {
      for (const [index, flow] of watched.flows.entries()) {
        const [windowBytes, rateGbps, inFlightBytes, deliveredBytes] = values.slice(
          index * SampleWidth.Flow,
          (index + 1) * SampleWidth.Flow,
        );
        // A window of zero stands for a connection that is not open.
        if (windowBytes === 0) continue;
        yield {
          timeUs,
          flow: operationLabel(resolved.program, flow),
          windowBytes: limit(Math.round(windowBytes)),
          rateGbps: limit(rateGbps),
          inFlightBytes,
          deliveredBytes,
        };
      }
    }
  }
  function* queues(): Generator<QueueRow> {
    const names = watched.ports.map((port) => linkCounters(resolved, outcome).name(port));
    for (const { timeUs, values } of samples(outcome)) {
      for (const [index, link] of names.entries()) {
        const first = watched.flows.length * SampleWidth.Flow + index * SampleWidth.Port;
        yield { timeUs, link, queueBytes: values[first], sentBytes: values[first + 1] };
      }
    }
  }
  return {
    flows: () => flowRows(resolved, outcome),
    links: () => linkCounters(resolved, outcome).rows(),
    slowdown: () => (flows.slowdownBySize ?? []).map(({ slowdown, ...band }) => ({ ...band, ...slowdown })),
    windows,
    queues,
  };
}
