import { formatRanks } from '../../core/format.js';
import { groupBy, remembered } from '../../core/remembered.js';
import type { Span } from '../../result/recording.js';
import type { StagedScript, Task } from '../../workload/script/script.js';
import { type CandidateSpan, COMPUTING, type SpanClock, type Work } from './span-clock.js';

function describeTask({ call, count = 1 }: Task): Work {
  if (call === undefined) return COMPUTING;
  const { op, count: elements, elementBytes } = call.groups[0].request.collective;
  return {
    kind: call.kind,
    name: `${call.kind}: ${op}${count > 1 ? ` x ${count}` : ''}`,
    bytes: elements * elementBytes,
  };
}

function listSpans({ script, places, cohortOf }: StagedScript, rank: number, clock: SpanClock): Span[] {
  const seats = new Map<Task['ranks'], number>();
  return script.tasks.flatMap((task, index) => {
    const [seat, place] = [remembered(seats, task.ranks, () => task.ranks.indexOf(rank)), places[index]];
    if (seat < 0) return [];
    if (Array.isArray(place)) return clock.of(place[cohortOf?.[rank] ?? 0], describeTask(task));
    const [entry, exit] = [place.entries[seat], place.exits[seat]];
    return task.call ? clock.between(entry, exit, describeTask(task)) : clock.of(entry, COMPUTING);
  });
}

/** Ranks that take part in just the same tasks. */
function ranksAlike({ script, endpoints }: StagedScript): number[][] {
  const histories = endpoints.map(() => '');
  for (const [index, ranks] of [...new Set(script.tasks.map((task) => task.ranks))].entries())
    for (const rank of ranks) histories[rank] += `${index} `;
  const sets = groupBy(histories.keys(), (rank) => histories[rank]);
  sets.delete('');
  return [...sets.values()];
}

/** A track for each rank; or, in lock-step, for each set of ranks that do alike, with the times of its first. */
export function scriptTracks(staged: StagedScript, job: string, clock: SpanClock): CandidateSpan[] {
  const { cohortOf, endpoints } = staged;
  const sets = cohortOf ? ranksAlike(staged) : endpoints.map((_, rank) => [rank]);
  return sets.map((ranks) => ({
    job,
    name: formatRanks(ranks),
    endpoints: ranks.map((rank) => endpoints[rank]),
    spans: () => listSpans(staged, ranks[0], clock),
  }));
}
