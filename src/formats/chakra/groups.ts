import { InputError } from '../../core/errors.js';
import { formatCount, formatRanks } from '../../core/format.js';
import { isGroup } from '../../core/json.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import { describeOperation, type TraceGraph, TraceKind } from '../../workload/trace/graph.js';
import type { MembersOf } from '../../workload/trace/matching.js';
import { parseJson, wholeFrom } from '../json.js';
import { quoted } from '../words.js';

/** By name. No ranks means everyone. */
export type GroupDefinitions = ReadonlyMap<string, readonly number[]>;

/** How a node says which ranks take part, as the first character of its group's key. */
export const GROUP_BY = { name: 'n', dimensions: 'd', nothing: 'w' } as const;

/** Of all the groups of one file or node. */
const MOST_MEMBERS = 4_000_000;
const rankSchema = wholeFrom(0, MAX_ENDPOINTS - 1);
const sizeSchema = wholeFrom(0, MAX_ENDPOINTS);

function parseRanks(given: unknown, place: string): number[] {
  const refuse = (): never => {
    throw new InputError(`${place}: expected a list of ranks such as [0, 1], below ${formatCount(MAX_ENDPOINTS)}.`);
  };
  const ranks = Array.isArray(given) ? given.map((rank) => rankSchema.safeParse(rank).data ?? refuse()) : refuse();
  if (new Set(ranks).size < ranks.length) throw new InputError(`${place}: a rank is listed twice.`);
  return ranks;
}

/** ASTRA-sim's and STAGE's file: an object from each name to its ranks. */
export function parseGroupFile(text: string, file: string): GroupDefinitions {
  const groups = parseJson({ text, file }, MOST_MEMBERS);
  if (!isGroup(groups)) throw new InputError(`${file}: expected groups such as {"0": [0, 1]}.`);
  return new Map(Object.keys(groups).map((name) => [name, parseRanks(groups[name], `${file}: group ${quoted(name)}`)]));
}

/** The input of PyTorch's `process_group:init`: JSON, inside the text of a Python list. */
export function parseInitNode(values: string, place: string): GroupDefinitions {
  const groups = parseJson({ text: values.slice(2, -2), file: place }, MOST_MEMBERS);
  if (!Array.isArray(groups)) throw new InputError(`${place}: expected a list of process groups.`);
  let members = 0;
  return new Map(
    groups.map((group: { pg_name?: unknown; ranks?: unknown; group_size?: unknown } | null) => {
      const ranks = parseRanks(group?.ranks, place);
      // Everyone is written as no one, and then only the size tells how many files there should be.
      const size = ranks.length || (sizeSchema.safeParse(group?.group_size).data ?? 0);
      members += size;
      if (members > MOST_MEMBERS)
        throw new InputError(`${place}: its groups may have at most ${formatCount(MOST_MEMBERS)} members in all.`);
      return [String(group?.pg_name), ranks.length > 0 ? ranks : [...new Array(size).keys()]];
    }),
  );
}

/** The ranks that differ from `rank` only along the involved dimensions, of which the first varies fastest. */
function alongDimensions(rank: number, involved: string, dimensions: readonly number[]): number[] {
  let [members, stride] = [[rank], 1];
  for (const [dimension, size] of dimensions.entries()) {
    const offsets = Array.from({ length: size }, (_, place) => (place - (Math.floor(rank / stride) % size)) * stride);
    if (involved[dimension] === '1') members = offsets.flatMap((offset) => members.map((member) => member + offset));
    stride *= size;
  }
  return members;
}

interface GroupSetting {
  readonly file: string;
  readonly definitions: GroupDefinitions;
  readonly dimensions?: readonly number[];
  readonly warn: (message: string) => void;
}

function usersOfGroups({ kind, peer, rank, groups }: TraceGraph): Map<number, number>[] {
  const users = groups.map(() => new Map<number, number>());
  for (let operation = kind.length - 1; operation >= 0; operation--)
    if (kind[operation] === TraceKind.Collective) users[peer[operation]].set(rank[operation], operation);
  return users;
}

/** Works out the group of every collective. */
export function resolveGroups(graph: TraceGraph, { file, definitions, dimensions, warn }: GroupSetting): MembersOf {
  const everyone = [...new Array(graph.ranks).keys()];
  const inferred: string[] = [];
  const byGroup = usersOfGroups(graph).map((users, index) => {
    const [way, name] = [graph.groups[index][0], graph.groups[index].slice(1)];
    const byRank = new Map<number, readonly number[]>();
    const membersAround = (rank: number, operation: number): readonly number[] => {
      if (way === GROUP_BY.nothing) return everyone;
      if (way === GROUP_BY.dimensions) {
        if (dimensions !== undefined) return alongDimensions(rank, name, dimensions);
        if (!name.includes('0')) return everyone;
        throw new InputError(
          `${file}: ${describeOperation(graph, operation)} runs along only some dimensions of the network (involved_dim). Give their sizes as dimensions, such as [8, 4].`,
        );
      }
      if (!definitions.has(name)) inferred.push(quoted(name));
      const members = definitions.get(name) ?? [...users.keys()].sort((left, right) => left - right);
      if (members.length === 0) return everyone;
      if (members.includes(rank)) return members;
      throw new InputError(
        `${file}: ${describeOperation(graph, operation)} is on group ${quoted(name)}, which has only ${formatRanks(members)}.`,
      );
    };
    for (const [rank, operation] of users) {
      if (byRank.has(rank)) continue;
      const members = membersAround(rank, operation);
      for (const member of members) byRank.set(member, members);
    }
    return byRank;
  });
  if (inferred.length > 0) {
    warn(
      `${file}: nothing defines group ${inferred.slice(0, 4).join(', ')}${inferred.length > 4 ? ' and more' : ''}, so each is taken to be the ranks that use it. Put comm_group.json beside the trace, or give groupFile.`,
    );
  }
  return (operation) => byGroup[graph.peer[operation]].get(graph.rank[operation]) as readonly number[];
}
