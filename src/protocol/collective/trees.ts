import type { Mover, Phases } from './mover.js';
import { blockOf, concatenate, evenBounds, type Piece } from './piece.js';
import { type CollectiveStage, countLaps, type Edges, type StageTask } from './stage.js';

function sendDown(mover: Mover, pieces: readonly Piece[], edges: Edges): Piece[] {
  const held = [...pieces];
  for (const [parent, child] of edges) held[child] = mover.send(held[parent], held[child].rank);
  return held;
}

function reduceUp(mover: Mover, pieces: readonly Piece[], edges: Edges): Piece[] {
  const held = [...pieces];
  for (const [parent, child] of edges.toReversed()) held[parent] = mover.reduceInto(held[child], held[parent]);
  return held;
}

export function buildChain(order: readonly number[]): Edges {
  return order.slice(1).map((member, place) => [order[place], member]);
}

export function startingAt<T>(order: readonly T[], place: number): T[] {
  return [...order.slice(place), ...order.slice(0, place)];
}

/** Broadcast and reduce along one tree. */
export function along(edgesOf: (members: number, root: number) => Edges): Omit<Phases, 'allReduce'> {
  return {
    broadcast: (mover, pieces, root) => sendDown(mover, pieces, edgesOf(pieces.length, root)),
    reduce: (mover, pieces, root) => reduceUp(mover, pieces, edgesOf(pieces.length, root))[root],
  };
}

/** Under the first of `heads`, in order from left to right, so that those in odd places are leaves. */
function binaryTree(heads: readonly number[]): Edges {
  const between = (parent: number, low: number, high: number): Edges => {
    if (high - low < 2) return [];
    const top = low + 2 ** Math.floor(Math.log2(high - low - 1));
    return [[heads[parent], heads[top]], ...between(top, top, high), ...between(top, low, top)];
  };
  return between(0, 0, heads.length);
}

/** The second order has the first's inner nodes as leaves; but for one, if the count is odd. */
function twinOrders(heads: readonly number[]): (readonly number[])[] {
  return [heads, heads.length % 2 === 0 ? heads.toReversed() : startingAt(heads, 1)];
}

export function twinEdges(chains: readonly (readonly number[])[], root: number | undefined): Edges[] {
  const rooted = chains.map((chain) => startingAt(chain, Math.max(0, chain.indexOf(root ?? -1))));
  const heads = rooted.map(([head]) => head).filter((head) => head !== root);
  return twinOrders(heads).map((order) => [
    ...(root === undefined ? [] : buildChain([root, ...order.slice(0, 1)])),
    ...binaryTree(order),
    ...rooted.flatMap(buildChain),
  ]);
}

/** Two binary trees with half the data each, over the heads of `chains`. By default each member is a chain of its own. */
export function doubleTree(chains?: readonly (readonly number[])[]): Phases {
  const inHalves = (
    mover: Mover,
    pieces: readonly Piece[],
    root: number | undefined,
    move: (mover: Mover, halves: Piece[], edges: Edges) => Piece[],
  ): Piece[] => {
    const bounds = evenBounds(pieces[0].count, 2);
    const [first, second] = twinEdges(chains ?? pieces.map((_, member) => [member]), root).map((edges, half) =>
      move(
        mover.aside(half),
        pieces.map((piece) => blockOf(piece, bounds, half)),
        edges,
      ),
    );
    return first.map((piece, member) => concatenate([piece, second[member]]));
  };
  return {
    allReduce: (mover, pieces) =>
      inHalves(mover, pieces, undefined, (lane, halves, edges) => sendDown(lane, reduceUp(lane, halves, edges), edges)),
    broadcast: (mover, pieces, root) => inHalves(mover, pieces, root, sendDown),
    reduce: (mover, pieces, root) => inHalves(mover, pieces, root, reduceUp)[root],
  };
}

/** `edgesOf` gives the tree of each of `count` parts, which have a lane each. */
export function treeStage(
  { op }: StageTask,
  count: number,
  bytes: number,
  treeOf: (part: number) => { edges: Edges; lane: number }[],
): CollectiveStage {
  return {
    kind: 'pipeline',
    laps: countLaps(op),
    pieceBytes: bytes,
    chains: treeOf(0).map(({ edges }) => edges),
    visit: (sink) => {
      for (let part = 0; part < count; part++) {
        for (const { edges, lane } of treeOf(part)) {
          for (const [parent, child] of edges) {
            if (op !== 'reduce') sink.pair(parent, child, lane, bytes);
            if (op !== 'broadcast') sink.pair(child, parent, lane, bytes);
          }
        }
      }
    },
  };
}
