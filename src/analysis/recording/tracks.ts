import type { BuiltScenario } from '../../build/build.js';
import { asList } from '../../core/fields.js';
import { remembered } from '../../core/remembered.js';
import type { EngineRun } from '../../engine/engine.js';
import type { Span, Tracks } from '../../result/recording.js';
import { parseRanges } from '../../scenario/ranges.js';
import type { PlannedCall } from '../../workload/collectives/planner.js';
import { destinationOf, isWork, OperationKind, type Program } from '../../workload/program.js';
import { scriptTracks } from './script-tracks.js';
import { type CandidateSpan, COMPUTING, SpanClock, type Work } from './span-clock.js';

export interface TrackChoice {
  /** Such as `0-7,64`. */
  readonly endpoints?: string | readonly number[];
  /** So many at most, spread evenly. Default: 64, or all that `endpoints` names. */
  readonly most?: number;
}

const USUAL_TRACKS = 64;

function describeOperation(program: Program, operation: number): Work {
  const [kind, bytes, label] = [program.kind[operation], program.amount[operation], program.labels.get(operation)];
  if (kind === OperationKind.Compute) return COMPUTING;
  if (kind === OperationKind.Access) return { kind: 'memory', name: 'memory accesses' };
  if (kind !== OperationKind.Send) return { kind: 'send', name: 'all-to-all' };
  return { kind: 'send', name: `send to host${destinationOf(program, operation)}${label ? `: ${label}` : ''}`, bytes };
}

/** The spans of jobs with no script. A collective is one span, so the operations inside it are passed over. */
function* looseWork({ program, outline, scenario }: BuiltScenario): Generator<[operation: number, call?: PlannedCall]> {
  const isScripted = new Set(outline.scripts.map(({ job }) => job));
  const jobs = asList(scenario.workload);
  let operation = 0;
  for (const { first, end, call } of [...outline.calls, { first: program.kind.length, end: 0, call: undefined }]) {
    for (; operation < first; operation++) {
      const [kind, job] = [program.kind[operation], program.job[operation]];
      // The rest of an inference job's operations stand for the load of many batches.
      const isReal = kind === OperationKind.Send || jobs[job]?.kind !== 'inference';
      const takesTime = kind !== OperationKind.Compute || program.amount[operation] > 0;
      if (isWork(kind) && isReal && takesTime && !isScripted.has(job)) yield [operation];
    }
    if (call !== undefined && !isScripted.has(program.job[first])) yield [first, call];
    operation = end;
  }
}

function endpointTracks(resolved: BuiltScenario, clock: SpanClock): CandidateSpan[] {
  const { program } = resolved;
  const endpointCount = resolved.networks[0].topology.endpointCount;
  const hostsOf = (operation: number, call?: PlannedCall): readonly number[] => {
    if (call !== undefined) return call.entries.map((entry) => program.rank[entry]);
    const isBundle = program.kind[operation] === OperationKind.Bundle;
    return isBundle ? program.bundles[program.connection[operation]].hosts : [program.rank[operation]];
  };
  const works = [...looseWork(resolved)];
  // By job and endpoint: pairs of a place among the works, and a seat there.
  const seats = new Map<number, number[]>();
  for (const [place, [operation, call]] of works.entries())
    for (const [seat, host] of hostsOf(operation, call).entries())
      remembered(seats, program.job[operation] * endpointCount + host, () => []).push(place, seat);
  const spanOf = (place: number, seat: number): Span[] => {
    const [operation, call] = works[place];
    if (call === undefined) return clock.of(operation, describeOperation(program, operation));
    const { op, count, elementBytes } = call.request.collective;
    const work = { kind: 'collective', name: `${op} (${call.method.algorithm})`, bytes: count * elementBytes };
    return clock.between(call.entries[seat], call.exits[seat], work);
  };
  return [...seats]
    .sort(([left], [right]) => left - right)
    .map(([key, pairs]) => ({
      job: program.jobNames[Math.floor(key / endpointCount)],
      name: `host${key % endpointCount}`,
      endpoints: [key % endpointCount],
      spans: () => pairs.flatMap((place, index) => (index % 2 === 0 ? spanOf(place, pairs[index + 1]) : [])),
    }));
}

/** Of a run that kept a row for each flow. */
export function buildTracks({ resolved, outcome }: EngineRun, choice: TrackChoice): Tracks {
  const { endpoints, most = endpoints === undefined ? USUAL_TRACKS : Infinity } = choice;
  const { program, outline, networks } = resolved;
  const clock = new SpanClock(outcome);
  const all = [
    ...outline.scripts.flatMap((staged) => scriptTracks(staged, program.jobNames[staged.job], clock)),
    ...endpointTracks(resolved, clock),
  ];
  const wanted = endpoints && new Set(parseRanges(endpoints, networks[0].topology.endpointCount, 'endpoint'));
  const fitting = all.filter((track) => !wanted || track.endpoints.some((endpoint) => wanted.has(endpoint)));
  const count = Math.min(most, fitting.length);
  const tracks = Array.from({ length: count }, (_, index) => {
    const { job, name, spans } = fitting[Math.round((index * (fitting.length - 1)) / (count - 1 || 1))];
    return { job, name, spans: spans().sort((left, right) => left.startUs - right.startUs) };
  });
  return { tracks, allTracks: all.length };
}
