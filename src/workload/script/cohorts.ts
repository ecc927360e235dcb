import { DisjointSets } from '../../core/disjoint-sets.js';
import { remembered } from '../../core/remembered.js';
import type { Call, Script } from './script.js';

/** The calls of this kind are the only ones in which replicas wait for each other. */
export const BETWEEN_REPLICAS = 'data';
/** More cohorts drift more as single replicas do, and each costs a run of the script. So a short script gets more. */
const TIERS = [
  { cohorts: 8, operations: 400_000 },
  { cohorts: 48, operations: 50_000 },
];

/** A script's replicas, dealt into sets that each move in lock-step. Neighbours, which share links, go into different sets. */
export class Cohorts {
  readonly count: number;
  /** By rank. */
  readonly cohortOf: Uint8Array;
  private readonly ranksParts = new Map<readonly number[], number[][]>();
  private readonly callParts = new Map<Call, Call[]>();

  /** Replicas whose own calls stay in their domains never meet, and so are one cohort. */
  constructor({ tasks }: Script, ranks: number, leavesDomains: (call: Call) => boolean) {
    const replicas = new DisjointSets(ranks);
    const calls = [...new Set(tasks.flatMap(({ call }) => (call && !this.joinsAll(call) ? call : [])))];
    for (const { ranks: members } of calls.flatMap(({ groups }) => groups))
      for (const rank of members) replicas.join(members[0], rank);
    const numbers = new Map<number, number>();
    const replicaOf = Array.from({ length: ranks }, (_, rank) =>
      remembered(numbers, replicas.find(rank), () => numbers.size),
    );
    const affordable = Math.max(
      1,
      ...TIERS.map(({ cohorts, operations }) => Math.min(cohorts, Math.floor(operations / tasks.length))),
    );
    this.count = calls.some(leavesDomains) ? Math.min(affordable, numbers.size) : 1;
    this.cohortOf = Uint8Array.from(replicaOf, (replica) => replica % this.count);
  }

  joinsAll({ kind }: Call): boolean {
    return kind === BETWEEN_REPLICAS;
  }

  /** By cohort: those of the ranks that it has. */
  partsOfRanks(ranks: readonly number[]): number[][] {
    return remembered(this.ranksParts, ranks, () =>
      Array.from({ length: this.count }, (_, cohort) => ranks.filter((rank) => this.cohortOf[rank] === cohort)),
    );
  }

  /** By cohort: its own groups' part in the call. */
  partsOfCall(call: Call): Call[] {
    return remembered(this.callParts, call, () =>
      this.partsOfRanks(call.ranks).map((ranks, cohort) => ({
        ...call,
        ranks,
        groups: call.groups.filter((group) => this.cohortOf[group.ranks[0]] === cohort),
      })),
    );
  }
}
