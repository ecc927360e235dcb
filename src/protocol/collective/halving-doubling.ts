import { COLLECTIVE_OPS } from './collective.js';
import type { Mover, ScatteringPhases } from './mover.js';
import { blockOf, concatenate, evenBounds, inMemberOrder, type Piece, prefixSums, slice } from './piece.js';
import { type CollectiveStage, countLaps, type Edges, type OutlineSink, oneStep, type StageTask } from './stage.js';
import { along, treeStage } from './trees.js';

/**
 * The members, in a power of two of seats. Those beyond it share a seat with their neighbour. Seats are in bit-reversed
 * order, so that the first and largest exchange is between neighbours.
 */
export function assignSeats(members: number): number[][] {
  const count = 2 ** Math.floor(Math.log2(members));
  const shared = members - count;
  let order = [0];
  for (let step = count / 2; step >= 1; step /= 2) order = [...order, ...order.map((place) => place + step)];
  return order.map((place) => (place < shared ? [2 * place, 2 * place + 1] : [place + shared]));
}

/** Leaves each seat with the reduction of its block. */
function halve(mover: Mover, seats: number[][], pieces: readonly Piece[], bounds: readonly number[]): Piece[] {
  let held = seats.map(([first, second]) =>
    second === undefined ? pieces[first] : mover.reduceInto(pieces[second], pieces[first]),
  );
  for (let half = seats.length / 2; half >= 1; half /= 2) {
    const before = held;
    held = before.map((own, seat) => {
      const [base, kept] = [bounds[seat & -(2 * half)], seat & -half];
      const keptOf = (piece: Piece): Piece => slice(piece, bounds[kept] - base, bounds[kept + half] - base);
      return mover.reduceInto(keptOf(before[seat ^ half]), keptOf(own));
    });
  }
  return held;
}

/** Leaves each member with all the seats' blocks. */
function double(mover: Mover, seats: number[][], pieces: readonly Piece[], blocks: Piece[]): Piece[] {
  let held = blocks;
  for (let half = 1; half < seats.length; half *= 2) {
    const before = held;
    held = before.map((own, seat) => {
      const other = mover.send(before[seat ^ half], own.rank);
      return concatenate(seat & half ? [other, own] : [own, other]);
    });
  }
  const results: Piece[] = new Array(pieces.length);
  for (const [seat, members] of seats.entries()) {
    for (const member of members) results[member] = mover.send(held[seat], pieces[member].rank);
  }
  return results;
}

export function binomialTree(members: number, root: number): Edges {
  return Array.from({ length: members - 1 }, (_, index) => {
    const child = index + 1;
    return [(root + (child & (child - 1))) % members, (root + child) % members];
  });
}

export const halvingDoubling: ScatteringPhases = {
  reduceScatter: (mover, pieces, bounds) => {
    const seats = assignSeats(pieces.length);
    const countOf = (member: number): number => bounds[member + 1] - bounds[member];
    const seated = pieces.map((piece) => concatenate(seats.flat().map((member) => blockOf(piece, bounds, member))));
    const seatCounts = seats.map((members) => members.reduce((sum, member) => sum + countOf(member), 0));
    const results: Piece[] = new Array(pieces.length);
    for (const [seat, piece] of halve(mover, seats, seated, prefixSums(seatCounts)).entries()) {
      const within = prefixSums(seats[seat].map(countOf));
      for (const [place, member] of seats[seat].entries())
        results[member] = mover.send(blockOf(piece, within, place), pieces[member].rank);
    }
    return results;
  },
  allGather: (mover, pieces) => {
    const seats = assignSeats(pieces.length);
    const blocks = seats.map((members) =>
      concatenate(members.map((member) => mover.send(pieces[member], pieces[members[0]].rank))),
    );
    return inMemberOrder(double(mover, seats, pieces, blocks), seats.flat(), pieces);
  },
  allReduce: (mover, pieces) => {
    const seats = assignSeats(pieces.length);
    return double(
      mover.aside(1),
      seats,
      pieces,
      halve(mover, seats, pieces, evenBounds(pieces[0].count, seats.length)),
    );
  },
  ...along(binomialTree),
};

export function halvingDoublingStages(task: StageTask): CollectiveStage[] {
  const {
    op,
    groups: [members],
    bytes,
    root,
  } = task;
  if (COLLECTIVE_OPS[op].hasRoot)
    return [treeStage(task, 1, bytes, () => [{ edges: binomialTree(members.length, root), lane: 0 }])];
  const seats = assignSeats(members.length);
  const shared = seats.filter((seat) => seat.length > 1);
  const gatherLane = countLaps(op) - 1;
  const fold = (isInward: boolean): CollectiveStage[] => {
    const foldBytes = op === (isInward ? 'all_gather' : 'reduce_scatter') ? bytes / members.length : bytes;
    const visit = (sink: OutlineSink): void => {
      for (const [first, second] of shared)
        sink.pair(isInward ? second : first, isInward ? first : second, isInward ? 0 : gatherLane, foldBytes);
    };
    return shared.length === 0
      ? []
      : [
          oneStep(
            shared.map(([first, second]) => [first, second]),
            foldBytes,
            visit,
          ),
        ];
  };
  const exchanges = (lane: number): CollectiveStage[] =>
    Array.from({ length: Math.log2(seats.length) }, (_, step) => {
      const [half, stepBytes] = [seats.length >> (step + 1), bytes / 2 ** (step + 1)];
      const pairs: Edges = seats.flatMap(([member], seat) =>
        seat & half ? [] : [[member, seats[seat ^ half][0]] as const],
      );
      return oneStep(pairs, stepBytes, (sink) => {
        for (const [seat, [member]] of seats.entries()) sink.pair(member, seats[seat ^ half][0], lane, stepBytes);
      });
    });
  return [...fold(true), ...exchanges(0), ...(countLaps(op) === 2 ? exchanges(1) : []), ...fold(false)];
}
