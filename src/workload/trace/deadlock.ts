import { counted, formatCount, formatRanks } from '../../core/format.js';
import { describeOperation, type TraceGraph, TraceKind } from './graph.js';
import { accepts, type CallMatcher, formatCallSignature, type MembersOf } from './matching.js';

export enum TraceProgress {
  Waiting,
  Issued,
  Finished,
}

const MOST_NAMED = 6;

class Deadlock {
  /** By operation that has not been issued: one of those that it waits for. */
  private readonly blockers: Int32Array;

  constructor(
    private readonly graph: TraceGraph,
    private readonly progress: Uint8Array,
    private readonly membersOf: MembersOf,
    private readonly calls: CallMatcher,
  ) {
    this.blockers = new Int32Array(progress.length).fill(-1);
    for (const [edge, source] of graph.edgeSource.entries()) {
      const needed = graph.edgeOnStart[edge] ? TraceProgress.Issued : TraceProgress.Finished;
      if (progress[source] < needed) this.blockers[graph.edgeTarget[edge]] = source;
    }
  }

  /** What keeps an operation from being issued: one that is itself blocked, or a cycle. */
  describeCause(operation: number): string {
    const { graph, blockers } = this;
    const seen = new Set<number>();
    let current = operation;
    for (; this.progress[current] === TraceProgress.Waiting && !seen.has(current); current = blockers[current])
      seen.add(current);
    if (!seen.has(current)) return `comes after ${describeOperation(graph, current)}`;
    const cycle = [...seen].slice([...seen].indexOf(current));
    const named = cycle.slice(0, MOST_NAMED).map((member) => describeOperation(graph, member));
    const end = cycle.length > MOST_NAMED ? 'more, and so for the first' : cycle.length > 1 ? 'the first' : 'itself';
    return `is held by a cycle of dependencies: ${named[0]} waits for ${[...named.slice(1), end].join(', which waits for ')}`;
  }

  describeWait(blocked: number): string {
    const { graph } = this;
    const { kind } = graph;
    if (kind[blocked] === TraceKind.Collective) return this.describeCallWait(blocked);
    const isSend = kind[blocked] === TraceKind.Send;
    const other = this.firstWaiting((operation) =>
      isSend
        ? kind[operation] === TraceKind.Receive && accepts(graph, operation, blocked)
        : kind[operation] === TraceKind.Send && accepts(graph, blocked, operation),
    );
    if (other < 0) return `a matching ${isSend ? 'receive' : 'send'}, and the trace has none left`;
    return `${describeOperation(graph, other)}, which ${this.describeCause(other)}`;
  }

  private describeCallWait(blocked: number): string {
    const { graph, membersOf, progress } = this;
    const absent = this.calls.absentFrom(blocked);
    const isOnGroup = (operation: number): boolean =>
      graph.rank[operation] === absent[0] &&
      graph.kind[operation] === TraceKind.Collective &&
      membersOf(operation) === membersOf(blocked);
    const lead = `${formatRanks(absent)} of its group, ${formatRanks(membersOf(blocked))}`;
    const part = this.firstWaiting(
      (operation) =>
        isOnGroup(operation) && formatCallSignature(graph, operation) === formatCallSignature(graph, blocked),
    );
    if (part >= 0) return `${lead}: ${describeOperation(graph, part)} ${this.describeCause(part)}`;
    const unlike = progress.findIndex((state, operation) => state === TraceProgress.Issued && isOnGroup(operation));
    if (unlike >= 0) return `${lead}: ${describeOperation(graph, unlike)} does not match it`;
    return `${lead}: rank ${absent[0]} has no such call left, so its file may be truncated`;
  }

  private firstWaiting(isSought: (operation: number) => boolean): number {
    return this.progress.findIndex((state, operation) => state === TraceProgress.Waiting && isSought(operation));
  }
}

/** For a trace that can go no further: the operations that are blocked, and what each waits for. */
export function explainDeadlock(
  graph: TraceGraph,
  progress: Uint8Array,
  membersOf: MembersOf,
  calls: CallMatcher,
): string {
  const deadlock = new Deadlock(graph, progress, membersOf, calls);
  const blocked: number[] = [];
  let unfinished = 0;
  for (const [operation, state] of progress.entries()) {
    if (state === TraceProgress.Issued) blocked.push(operation);
    if (state !== TraceProgress.Finished) unfinished++;
  }
  const first = progress.indexOf(TraceProgress.Waiting);
  const lines =
    blocked.length === 0
      ? [`${describeOperation(graph, first)} ${deadlock.describeCause(first)}.`]
      : blocked
          .slice(0, MOST_NAMED)
          .map((operation) => `${describeOperation(graph, operation)} waits for ${deadlock.describeWait(operation)}.`);
  if (blocked.length > MOST_NAMED) lines.push(`and ${formatCount(blocked.length - MOST_NAMED)} more are blocked.`);
  const title = `the trace deadlocks, with ${formatCount(unfinished)} of ${counted(progress.length, 'operation')} unfinished:`;
  return [title, ...lines].join('\n  ');
}
