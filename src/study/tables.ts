import { InputError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import { gbpsOf, PS_PER_US } from '../core/units.js';
import type { PacketJob } from '../packet/job.js';
import { SampleWidth } from '../packet/shard.js';
import { portOffsetOf } from '../result/links.js';
import { type FlowColumns, Phase } from '../result/measurement.js';
import type { FlowResults, FlowRow, QueueRow, Tables, WindowRow } from '../result/result.js';
import { findPorts } from '../topology/names.js';
import { isScaleUpName } from '../topology/shapes/domains.js';
import { journeyOf, loneFlowPs } from '../workload/lone-flow.js';
import { destinationOf, flowsOf, labelOf, networkOf } from '../workload/program.js';
import type { CaptureRequest } from './capture.js';
import { linkCounters, type Outcome } from './outcome.js';
import type { Resolved } from './resolve/resolve.js';

/** What to sample over time. Left out: the first few flows, and the links into their receivers. With both empty, nothing is. */
export interface Watch {
  /** By the names in the flows table. */
  readonly flows?: readonly string[];
  /** Such as `leaf0:host3`. */
  readonly links?: readonly string[];
  /** A link whose frames are recorded. The run then takes one thread. */
  readonly capture?: CaptureRequest;
}

const USUALLY_WATCHED = 4;
const MOST_WATCHED = 1024;

/** For a run by flows. */
export function refuseWatching(watch: Watch | undefined): void {
  if ((watch?.flows?.length ?? 0) + (watch?.links?.length ?? 0) > 0)
    throw new InputError('only packets have windows and queues to watch.', ['fidelity']);
}

export function resolveWatch({ program, networks }: Resolved, watch: Watch): PacketJob['watched'] {
  const topologies = networks.map(({ topology }) => topology);
  const missing = new Set(watch.flows);
  const flows: number[] = [];
  for (const flow of flowsOf(program)) {
    if (watch.flows ? watch.flows.includes(labelOf(program, flow)) : flows.length < USUALLY_WATCHED) flows.push(flow);
  }
  for (const flow of flows) missing.delete(labelOf(program, flow));
  for (const name of missing) {
    throw new InputError(
      `there is no flow "${name}" to watch.${didYouMean(name, [...program.labels.values()].slice(0, 10_000))}`,
    );
  }
  const named = (name: string): number[] => {
    const network = isScaleUpName(name) ? networks.length - 1 : 0;
    return findPorts(topologies[network], name).map((port) => portOffsetOf(topologies, network) + port);
  };
  const intoReceiver = (flow: number): number => {
    const network = networkOf(program, flow);
    return portOffsetOf(topologies, network) + topologies[network].peerOfPort[destinationOf(program, flow)];
  };
  const ports = watch.links?.flatMap(named) ?? flows.map(intoReceiver);
  if (Math.max(flows.length, ports.length) > MOST_WATCHED)
    throw new InputError(`at most ${MOST_WATCHED} flows and as many links can be watched.`);
  return { flows, ports: [...new Set(ports)] };
}

function* flowRows({ program, networks, paths }: Resolved, { measurement }: Outcome): Generator<FlowRow> {
  const { phase, startPs, deliveredBytes } = measurement.operations;
  const { finishPs, retransmitted, requestsToSend } = measurement.flows as FlowColumns;
  for (const flow of flowsOf(program)) {
    const [source, destination, bytes] = [program.rank[flow], destinationOf(program, flow), program.amount[flow]];
    const alonePs = loneFlowPs(journeyOf(program, flow, networks, paths), bytes);
    const completionPs = finishPs[flow] - startPs[flow];
    const ifFinished = (value: number): number | undefined => (phase[flow] === Phase.Finished ? value : undefined);
    yield {
      flow: labelOf(program, flow),
      job: program.jobNames[program.job[flow]],
      source,
      destination,
      connection: program.connection[flow],
      bytes,
      deliveredBytes: Math.min(bytes, deliveredBytes[flow]),
      startUs: phase[flow] === Phase.Waiting ? undefined : startPs[flow] / PS_PER_US,
      finishUs: ifFinished(finishPs[flow] / PS_PER_US),
      fctUs: ifFinished(completionPs / PS_PER_US),
      aloneUs: alonePs / PS_PER_US,
      slowdown: ifFinished(completionPs / alonePs),
      goodputGbps: ifFinished(gbpsOf(bytes, completionPs)),
      retransmitted: retransmitted[flow],
      connectionRequestsToSend: requestsToSend[program.connection[flow]],
    };
  }
}

function* samples({ series }: Outcome): Generator<{ timeUs: number; values: readonly number[] }> {
  for (const { timePs, values } of series?.samples ?? []) yield { timeUs: timePs / PS_PER_US, values };
}

export function tablesOf(
  resolved: Resolved,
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
          flow: labelOf(resolved.program, flow),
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
