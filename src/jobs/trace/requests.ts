import { InputError } from '../../core/errors.js';
import { remembered } from '../../core/remembered.js';
import { COLLECTIVE_OPS, type Collective, type CollectiveOp } from '../../protocol/collective/collective.js';
import { MAX_OPENING_TOGETHER } from '../../workload/builder.js';
import type { CollectiveRequest } from '../../workload/collectives/bundle.js';
import { collectiveOf, type TraceCollective, type TraceGraph } from '../../workload/trace/graph.js';

const USUAL_ELEMENT_BYTES = 4;

function requestFor(collective: Collective): CollectiveRequest {
  const operator = collective.op === 'barrier' ? 'or' : 'sum';
  return { collective, reduction: { operator, fixedOrder: false, plain: false }, wishes: {}, check: false };
}

/** Files state no type of element. `bytes` are as nccl-tests counts them, and are rounded up to equal blocks. */
function evenRequest(op: CollectiveOp, ranks: number, bytes: number): CollectiveRequest {
  const blocks = COLLECTIVE_OPS[op].inBlocks ? ranks : 1;
  const elementBytes = bytes % (USUAL_ELEMENT_BYTES * blocks) === 0 ? USUAL_ELEMENT_BYTES : 1;
  return requestFor({ op, ranks, count: blocks * Math.ceil(bytes / elementBytes / blocks), elementBytes, root: 0 });
}

function exchangeRequest(
  name: string,
  ranks: number,
  bytesOf: (from: number, to: number) => number,
): CollectiveRequest {
  if (ranks ** 2 > MAX_OPENING_TOGETHER) {
    const most = Math.floor(Math.sqrt(MAX_OPENING_TOGETHER));
    throw new InputError(`${name} can have at most ${most} ranks; this one has ${ranks}.`);
  }
  const places = Array.from({ length: ranks }, (_, place) => place);
  const counts = places.map((from) => places.map((to) => (from === to ? 0 : Math.ceil(bytesOf(from, to)))));
  const movedBytes = counts.flat().reduce((sum, bytes) => sum + bytes, 0);
  const count = Math.max(1, Math.ceil(movedBytes / (ranks - 1)));
  return requestFor({ op: 'alltoallv', ranks, count, elementBytes: 1, root: 0, counts });
}

/** From each rank's input. The group's first rank is the root. Nothing, if no data moves. */
export function requestOfInputs(op: TraceCollective, inputsBytes: readonly number[]): CollectiveRequest | undefined {
  const ranks = inputsBytes.length;
  const mostBytes = inputsBytes.reduce((most, bytes) => Math.max(most, bytes));
  if (ranks < 2) return undefined;
  if (op === 'barrier') return evenRequest(op, ranks, USUAL_ELEMENT_BYTES);
  if (mostBytes === 0) return undefined;
  if (op === 'gather') return exchangeRequest('a gather', ranks, (from, to) => (to === 0 ? inputsBytes[from] : 0));
  if (op === 'scatter') return exchangeRequest('a scatter', ranks, (from) => (from === 0 ? mostBytes / ranks : 0));
  if (inputsBytes.some((bytes) => bytes !== mostBytes))
    return exchangeRequest('an all-to-all of unequal inputs', ranks, (from) => inputsBytes[from] / ranks);
  return evenRequest(op, ranks, op === 'all_gather' ? ranks * mostBytes : mostBytes);
}

/** Gives the request of a call, from its parts. Equal calls share one, by which the flow engine knows a repeat. */
export function requestsOf(graph: TraceGraph): (parts: readonly number[]) => CollectiveRequest | undefined {
  const known = new Map<string, CollectiveRequest | undefined>();
  return (parts) => {
    const [op, inputsBytes] = [collectiveOf(graph, parts[0]), parts.map((part) => graph.bytes[part])];
    const isEven = inputsBytes.every((bytes) => bytes === inputsBytes[0]);
    const key = `${op} ${parts.length} ${isEven ? inputsBytes[0] : inputsBytes}`;
    return remembered(known, key, () => requestOfInputs(op, inputsBytes));
  };
}
