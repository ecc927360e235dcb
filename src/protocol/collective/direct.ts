import { COLLECTIVE_OPS } from './collective.js';
import type { Mover, ScatteringPhases } from './mover.js';
import { blockOf, concatenate, evenBounds, merge, type Piece } from './piece.js';
import {
  type CollectiveStage,
  countLaps,
  type Edges,
  fanOut,
  findLargestGroup,
  mapped,
  type OutlineSink,
  oneStep,
  type StageTask,
} from './stage.js';
import { along, treeStage } from './trees.js';

/** Every pair, a member with itself too. Each goes on from itself, so that no receiver is everybody's first. */
export function inTurns(members: number, visit: (from: number, to: number) => void): void {
  for (let step = 0; step < members; step++) {
    for (let from = 0; from < members; from++) visit(from, (from + step) % members);
  }
}

function reduceScatter(mover: Mover, pieces: readonly Piece[], bounds: readonly number[]): Piece[] {
  const arrived = pieces.map((): Piece[] => []);
  inTurns(pieces.length, (from, to) =>
    arrived[to].push(mover.send(blockOf(pieces[from], bounds, to), pieces[to].rank, true)),
  );
  return arrived.map(mergeAll);
}

/** In pairs, since a merge copies the terms of both sides. */
function mergeAll(pieces: readonly Piece[]): Piece {
  const half = pieces.length >> 1;
  return half === 0 ? pieces[0] : merge(mergeAll(pieces.slice(0, half)), mergeAll(pieces.slice(half)));
}

function allGather(mover: Mover, pieces: readonly Piece[]): Piece[] {
  const held = pieces.map((): Piece[] => new Array(pieces.length));
  inTurns(pieces.length, (from, to) => {
    held[to][from] = mover.send(pieces[from], pieces[to].rank);
  });
  return held.map(concatenate);
}

export function star(members: number, root: number): Edges {
  return Array.from({ length: members - 1 }, (_, step) => [root, (root + 1 + step) % members]);
}

/** Every block goes straight to the member that needs it. */
export const direct: ScatteringPhases = {
  reduceScatter,
  allGather,
  allReduce: (mover, pieces) =>
    allGather(mover.aside(1), reduceScatter(mover, pieces, evenBounds(pieces[0].count, pieces.length))),
  ...along(star),
};

/** Only the first `owners` members of each group have blocks. */
export function directStages(task: StageTask, owners = Infinity): CollectiveStage[] {
  const { op, groups, bytes, root, lane } = task;
  if (COLLECTIVE_OPS[op].hasRoot)
    return [treeStage(task, 1, bytes, () => [{ edges: mapped(star(groups[0].length, root), groups[0]), lane }])];
  if (countLaps(op) === 2)
    return [
      ...directStages({ ...task, op: 'reduce_scatter' }),
      ...directStages({ ...task, op: 'all_gather', lane: lane + 1 }),
    ];
  const blockBytes = bytes / Math.min(owners, groups[0].length);
  const visit = (sink: OutlineSink): void => {
    for (const members of groups) {
      sink.allPairs(members.slice(0, owners), lane, blockBytes);
      for (const other of members.slice(owners)) {
        for (const owner of members.slice(0, owners))
          sink.pair(op === 'all_gather' ? owner : other, op === 'all_gather' ? other : owner, lane, blockBytes);
      }
    }
  };
  const largest = findLargestGroup(groups);
  return [{ ...oneStep(fanOut(largest), blockBytes, visit), chainsFrom: (member) => [fanOut(largest, member)] }];
}
