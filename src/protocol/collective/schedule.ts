import { ringOrder, wayThrough } from './channels.js';
import { COLLECTIVE_OPS, type Collective, type Domains, isExchange, type Method } from './collective.js';
import { direct } from './direct.js';
import { exchange, listBlocks, sampleBlocks } from './exchange.js';
import { halvingDoubling } from './halving-doubling.js';
import { HierarchyLane, hierarchy, listRails } from './hierarchy.js';
import { inSwitches } from './in-switches.js';
import { Mover, type ScatteringPhases, type ScheduleSink } from './mover.js';
import { blockOf, concatenate, evenBounds, INPUT, type Piece, stored } from './piece.js';
import { passRound, ring } from './ring.js';
import { doubleTree } from './trees.js';

export const LANES_PER_CHANNEL = 8;
/** A round gives each rank this many chunks, so that its link has one to send while another is on its way. */
export const CHUNKS_PER_BLOCK = 4;

/** Ranks whose switches are to reduce for them, on one lane. */
export interface SwitchGroup {
  readonly members: readonly number[];
  readonly lane: number;
}

export function hasTwoLevels(domains: Domains): boolean {
  return domains.length > 1 && domains.some((domain) => domain.length > 1);
}

/** The groups that an `in-network` schedule would aggregate in, inside domains and across them. */
export function listSwitchGroups(domains: Domains): { inside: SwitchGroup[]; across: SwitchGroup[] } {
  const all = [{ members: [...domains.flat().keys()], lane: 0 }];
  if (!hasTwoLevels(domains)) return domains.length === 1 ? { inside: all, across: [] } : { inside: [], across: all };
  return {
    inside: domains
      .filter((members) => members.length > 1)
      .flatMap((members) => [HierarchyLane.Scatter, HierarchyLane.Gather].map((lane) => ({ members, lane }))),
    across: listRails(domains).map((members) => ({ members, lane: HierarchyLane.Across })),
  };
}

function buildPhases(method: Method, channel: number): ScatteringPhases {
  const { algorithm, domains, shape, switchesInside, switchesAcross } = method;
  if (algorithm === 'ring') return ring(ringOrder(domains, shape, channel));
  if (algorithm === 'tree')
    return { ...ring(), ...doubleTree(domains.map((members) => wayThrough(members, shape, channel))) };
  if (algorithm === 'halving-doubling') return halvingDoubling;
  if (algorithm === 'hierarchical') return hierarchy(domains, direct, ring());
  if (algorithm !== 'in-network') return direct;
  if (!hasTwoLevels(domains)) return inSwitches;
  return hierarchy(
    domains,
    switchesInside ? inSwitches : direct,
    switchesAcross ? inSwitches : { ...ring(), ...doubleTree() },
  );
}

/** Elements `from` up to `to` of the buffer; or of each block. */
function scheduleRound(mover: Mover, phases: ScatteringPhases, collective: Collective, from: number, to: number): void {
  const { op, ranks, count, root } = collective;
  const { sink } = mover;
  const everyRank = [...new Array(ranks).keys()];
  const inputsAt = (offset: number): Piece[] => everyRank.map((rank) => stored(rank, INPUT, to - from, offset + from));
  const blockBounds = evenBounds(ranks * (to - from), ranks);
  if (op === 'all_gather') {
    for (const piece of phases.allGather(mover, inputsAt(0))) {
      for (const owner of everyRank) sink.output(blockOf(piece, blockBounds, owner), (owner * count) / ranks + from);
    }
    return;
  }
  let results: Piece[];
  if (op === 'reduce_scatter') {
    const blocks = everyRank.map((owner) => inputsAt((owner * count) / ranks));
    results = phases.reduceScatter(
      mover,
      everyRank.map((rank) => concatenate(blocks.map((block) => block[rank]))),
      blockBounds,
    );
  } else if (op === 'broadcast') results = phases.broadcast(mover, inputsAt(0), root);
  else if (op === 'reduce') results = [phases.reduce(mover, inputsAt(0), root)];
  else results = phases.allReduce(mover, inputsAt(0));
  for (const piece of results) sink.output(piece, from);
}

function elementsPerChunk({ elementBytes }: Collective, { chunkBytes }: Method): number {
  return Math.max(1, Math.floor(chunkBytes / elementBytes));
}

/** The blocks that a round is cut into: one for each rank, unless trees join the domains and only these cut it. */
export function blocksInRound(
  { op, ranks }: Collective,
  { algorithm, domains }: Pick<Method, 'algorithm' | 'domains'>,
): number {
  const isJoinedByTrees = algorithm === 'in-network' && hasTwoLevels(domains) && !COLLECTIVE_OPS[op].inBlocks;
  return isJoinedByTrees ? 2 * domains.reduce((most, { length }) => Math.max(most, length), 0) : ranks;
}

export function countRounds(collective: Collective, method: Method): number {
  return Math.ceil(
    collective.count /
      (method.channels * blocksInRound(collective, method) * CHUNKS_PER_BLOCK * elementsPerChunk(collective, method)),
  );
}

/** Tells `sink` of every transfer and result, each after those that it needs. A barrier is an all-reduce of one element. */
export function schedule(collective: Collective, method: Method, sink: ScheduleSink): void {
  const { op, ranks, count } = collective;
  const { channels } = method;
  const moverOf = (part: number): Mover =>
    new Mover(sink, (part % channels) * LANES_PER_CHANNEL, elementsPerChunk(collective, method), part < channels);
  const movers = Array.from({ length: channels }, (_, channel) => moverOf(channel));
  if (isExchange(op)) {
    const { sampledSteps } = method;
    const blocks = sampledSteps ? sampleBlocks(collective, method, sampledSteps) : listBlocks(collective);
    for (const [channel, mover] of movers.entries()) {
      const shares = blocks.map((block) => {
        const [start, end] = evenBounds(block.count, channels).slice(channel);
        return {
          ...block,
          count: end - start,
          inputOffset: block.inputOffset + start,
          outputOffset: block.outputOffset + start,
        };
      });
      exchange(mover, shares, method);
    }
    return;
  }
  if (method.sampledSteps !== undefined) {
    for (const [channel, mover] of movers.entries())
      passRound(
        mover,
        ringOrder(method.domains, method.shape, channel),
        Math.ceil(count / ranks / channels),
        method.sampledSteps,
      );
    return;
  }
  const phases = movers.map((_, channel) => buildPhases(method, channel));
  const rounds = countRounds(collective, method);
  const bounds = evenBounds(COLLECTIVE_OPS[op].inBlocks ? count / ranks : count, rounds * channels);
  for (let part = 0; part < rounds * channels && bounds[part] < bounds[part + 1]; part++) {
    scheduleRound(moverOf(part), phases[part % channels], collective, bounds[part], bounds[part + 1]);
  }
}
