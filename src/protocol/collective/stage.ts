import { COLLECTIVE_OPS, type CollectiveOp } from './collective.js';

export interface OutlineSink {
  pair(from: number, to: number, lane: number, bytes: number): void;
  /** Each member sends so many bytes to every other. */
  allPairs(members: readonly number[], lane: number, bytes: number): void;
  /** What each member sends and receives on the group's trees. The root alone sends a broadcast, or gets a reduce. */
  onTrees(members: readonly number[], lane: number, upBytes: number, downBytes: number, root?: number): void;
}

/** A stretch of a collective in which its transfers all run at once. Bytes are of data, over all rounds. */
export interface CollectiveStage {
  /** A ring's links are all busy from the start. Elsewhere the first chunk must make its way to the far end. */
  readonly kind: 'ring' | 'pipeline' | 'switches';
  /** Candidates for the longest chain of steps; and how often a chunk goes along it. */
  readonly chains: readonly Edges[];
  readonly laps: number;
  /** Where all members send to one another, `chains` are the first member's. This gives any other's. */
  chainsFrom?(member: number): readonly Edges[];
  /** The data that goes through one connection as a unit, before it is cut into chunks. */
  readonly pieceBytes: number;
  visit(sink: OutlineSink): void;
}

export type Groups = readonly (readonly number[])[];

/** What a level of a collective does. `root` is a place in each group. */
export interface StageTask {
  readonly op: CollectiveOp;
  readonly groups: Groups;
  readonly bytes: number;
  readonly root: number;
  readonly lane: number;
  readonly sampledSteps?: number;
}

export function countLaps(op: CollectiveOp): number {
  return op === 'barrier' ? 2 : (COLLECTIVE_OPS[op].laps ?? 1);
}

export function mapped(edges: Edges, members: readonly number[]): Edges {
  return edges.map(([parent, child]) => [members[parent], members[child]]);
}

/** From one member, by default the first, to each of the others. */
export function fanOut(members: readonly number[], from = members[0]): Edges {
  return members.filter((member) => member !== from).map((member) => [from, member]);
}

/** The slowest of `pairs` sets its time. */
export function oneStep(
  pairs: Edges,
  pieceBytes: number,
  visit: CollectiveStage['visit'],
  kind: CollectiveStage['kind'] = 'pipeline',
): CollectiveStage {
  return { kind, laps: 1, pieceBytes, chains: [pairs], visit };
}

export function findLargestGroup(groups: Groups): readonly number[] {
  return groups.reduce((largest, group) => (group.length > largest.length ? group : largest));
}

/** A tree of members, with each parent's edge before its children's. */
export type Edges = readonly (readonly [parent: number, child: number])[];
