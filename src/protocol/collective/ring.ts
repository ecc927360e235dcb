import { COLLECTIVE_OPS } from './collective.js';
import type { Mover, ScatteringPhases } from './mover.js';
import { blockOf, concatenate, evenBounds, INPUT, type Piece, stored } from './piece.js';
import { type CollectiveStage, countLaps, type Edges, type StageTask } from './stage.js';
import { along, buildChain, startingAt, treeStage } from './trees.js';

/** Each block goes once round the ring. `order` lists the members along it; by default, as they are given. */
export function ring(order?: readonly number[]): ScatteringPhases {
  const orderOf = (members: number): readonly number[] => order ?? [...new Array(members).keys()];

  const reduceScatter: ScatteringPhases['reduceScatter'] = (mover, pieces, bounds) => {
    const members = orderOf(pieces.length);
    const blockAt = (place: number, step: number): Piece =>
      blockOf(pieces[members[(place + step) % members.length]], bounds, members[place]);
    const carried: Piece[] = [];
    for (let step = 1; step <= members.length; step++) {
      for (const [place, owner] of members.entries()) {
        carried[owner] = step === 1 ? blockAt(place, step) : mover.reduceInto(carried[owner], blockAt(place, step));
      }
    }
    return carried;
  };

  const allGather: ScatteringPhases['allGather'] = (mover, pieces) => {
    const members = orderOf(pieces.length);
    const held = pieces.map((): Piece[] => new Array(pieces.length));
    const carried = [...pieces];
    for (let step = 0; step < members.length; step++) {
      for (const [place, owner] of members.entries()) {
        const holder = members[(place + step) % members.length];
        carried[owner] = mover.send(carried[owner], pieces[holder].rank);
        held[holder][owner] = carried[owner];
      }
    }
    return held.map(concatenate);
  };

  const chain =
    (isToRoot: boolean) =>
    (members: number, root: number): Edges =>
      chainFrom(orderOf(members), root, isToRoot);

  return {
    reduceScatter,
    allGather,
    allReduce: (mover, pieces) =>
      allGather(mover, reduceScatter(mover, pieces, evenBounds(pieces[0].count, pieces.length))),
    broadcast: along(chain(false)).broadcast,
    reduce: along(chain(true)).reduce,
  };
}

/** So many steps of a ring's traffic: each member passes on the `count` elements that it got last. */
export function passRound(mover: Mover, order: readonly number[], count: number, steps: number): void {
  let carried = order.map((member) => stored(member, INPUT, count));
  for (let step = 1; step <= steps; step++)
    carried = carried.map((piece, place) => mover.send(piece, order[(place + step) % order.length]));
  for (const piece of carried) mover.sink.output(piece, 0);
}

/** Round the ring from a root; or, for data that goes to the root, against it. */
export function chainFrom(order: readonly number[], root: number, isToRoot: boolean): Edges {
  const forward = isToRoot ? order.toReversed() : order;
  return buildChain(startingAt(forward, forward.indexOf(root)));
}

/** `orderOf` gives each of `count` rings, and its lane. */
export function ringStage(
  task: StageTask,
  count: number,
  bytes: number,
  rootOf: (part: number) => number,
  ringOf: (part: number) => { order: readonly number[]; lane: number },
): CollectiveStage {
  const { op } = task;
  if (COLLECTIVE_OPS[op].hasRoot) {
    return treeStage(task, count, bytes, (part) => {
      const { order, lane } = ringOf(part);
      return [{ edges: chainFrom(order, rootOf(part), op === 'reduce'), lane }];
    });
  }
  const first = ringOf(0).order;
  const laps = (task.sampledSteps ?? countLaps(op) * (first.length - 1)) / first.length;
  return {
    kind: 'ring',
    laps,
    pieceBytes: bytes / first.length,
    chains: [buildChain([...first, first[0]])],
    visit: (sink) => {
      for (let part = 0; part < count; part++) {
        const { order, lane } = ringOf(part);
        for (let place = 0; place < order.length; place++)
          sink.pair(order[place], order[(place + 1) % order.length], lane, laps * bytes);
      }
    },
  };
}
