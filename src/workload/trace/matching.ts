import { Fifo } from '../../core/fifo.js';
import { remembered } from '../../core/remembered.js';
import { ANY, collectiveOf, type TraceGraph } from './graph.js';

/** The ranks of a collective operation's group. Operations on one group give the same array. */
export type MembersOf = (operation: number) => readonly number[];

/** Operations that wait in line, by a key. */
class Lines<Key> {
  readonly byKey = new Map<Key, Fifo<number>>();

  join(key: Key, operation: number): void {
    remembered(this.byKey, key, () => new Fifo<number>()).push(operation);
  }

  take(key: Key): number {
    const line = this.byKey.get(key) as Fifo<number>;
    const operation = line.shift();
    if (line.size === 0) this.byKey.delete(key);
    return operation;
  }
}

export function accepts({ rank, peer, tag }: TraceGraph, receive: number, send: number): boolean {
  return (
    peer[send] === rank[receive] &&
    (peer[receive] === ANY || peer[receive] === rank[send]) &&
    (tag[receive] === ANY || tag[receive] === tag[send])
  );
}

/** Pairs sends with receives as MPI does: by source and tag, the earliest first. */
export class MessageMatcher {
  /** Both by the receiving rank. */
  private readonly sends: Lines<string>[] = [];
  private readonly receives: Lines<string>[] = [];
  private readonly turns: Int32Array;
  private turn = 0;

  constructor(private readonly graph: TraceGraph) {
    this.turns = new Int32Array(graph.kind.length);
  }

  /** Gives its receive, if that has been posted. */
  send(send: number): number | undefined {
    const [from, to, tag] = [this.graph.rank[send], this.graph.peer[send], this.graph.tag[send]];
    const key = `${from} ${tag}`;
    const receive = this.takeEarliest(this.receives[to], [key, `${ANY} ${tag}`, `${from} ${ANY}`, `${ANY} ${ANY}`]);
    if (receive === undefined) this.wait(this.sends, to, key, send);
    return receive;
  }

  /** Gives its send, if that has been made. */
  receive(receive: number): number | undefined {
    const [from, to, tag] = [this.graph.peer[receive], this.graph.rank[receive], this.graph.tag[receive]];
    const keys =
      from === ANY || tag === ANY
        ? [...(this.sends[to]?.byKey ?? [])].flatMap(([key, line]) =>
            accepts(this.graph, receive, line.peek()) ? key : [],
          )
        : [`${from} ${tag}`];
    const send = this.takeEarliest(this.sends[to], keys);
    if (send === undefined) this.wait(this.receives, to, `${from} ${tag}`, receive);
    return send;
  }

  private wait(byRank: Lines<string>[], rank: number, key: string, operation: number): void {
    this.turns[operation] = this.turn++;
    byRank[rank] ??= new Lines();
    byRank[rank].join(key, operation);
  }

  private takeEarliest(lines: Lines<string> | undefined, keys: readonly string[]): number | undefined {
    let [earliestKey, earliestTurn] = ['', Infinity];
    for (const key of keys) {
      const line = lines?.byKey.get(key);
      if (line && this.turns[line.peek()] < earliestTurn) [earliestKey, earliestTurn] = [key, this.turns[line.peek()]];
    }
    return earliestTurn === Infinity ? undefined : lines?.take(earliestKey);
  }
}

/** What the ranks' parts in one call have in common. In an exchange, each may have its own size. */
export function formatCallSignature(graph: TraceGraph, operation: number): string {
  const collective = collectiveOf(graph, operation);
  const isUneven = ['alltoall', 'gather', 'scatter', 'barrier'].includes(collective);
  return isUneven ? collective : `${collective} ${graph.bytes[operation]}`;
}

/** Joins the ranks' parts of a call: those on one group, of one kind and size, in the order in which they are issued. */
export class CallMatcher {
  private readonly waiting = new Map<readonly number[], Map<string, Lines<number>>>();

  constructor(
    private readonly graph: TraceGraph,
    private readonly membersOf: MembersOf,
  ) {}

  /** Gives every member's part, if this was the last to come. */
  enter(operation: number): number[] | undefined {
    const [members, signature] = [this.membersOf(operation), formatCallSignature(this.graph, operation)];
    const calls = remembered(this.waiting, members, () => new Map<string, Lines<number>>());
    const lines = remembered(calls, signature, () => new Lines<number>());
    lines.join(this.graph.rank[operation], operation);
    return lines.byKey.size === members.length ? members.map((member) => lines.take(member)) : undefined;
  }

  /** The members that have not come to the call at which `operation` waits. */
  absentFrom(operation: number): number[] {
    const members = this.membersOf(operation);
    const lines = this.waiting.get(members)?.get(formatCallSignature(this.graph, operation));
    return members.filter((member) => !lines?.byKey.has(member));
  }
}
