import { COLLECTIVE_OPS, type CollectiveOp } from '../../protocol/collective/collective.js';
import type { Wishes } from '../../protocol/collective/method.js';
import type { CollectiveRequest } from '../collectives/bundle.js';

/** Ranks of a job that make one collective together. */
export interface CallGroup {
  readonly ranks: readonly number[];
  readonly request: CollectiveRequest;
}

/** What many groups do at the same point of their work. Make each once, and use it for every repeat. */
export interface Call {
  /** What it is for, such as `tensor`: exposed time is reported by this. */
  readonly kind: string;
  /** All who pass this point, in a group or not. */
  readonly ranks: readonly number[];
  readonly groups: readonly CallGroup[];
}

/** A call, so many times in a row. */
export interface Calls {
  readonly call: Call;
  readonly count: number;
}

/** Computation, or calls. Each of its ranks begins when it has finished its own part in the tasks `after`. */
export interface Task extends Partial<Calls> {
  readonly ranks: readonly number[];
  readonly computePs: number;
  readonly after: number[];
}

/** `bytes` is as nccl-tests counts it, and is rounded up to whole elements for each rank. */
export function requestFor(op: CollectiveOp, ranks: number, bytes: number, wishes: Wishes = {}): CollectiveRequest {
  const [blocks, elementBytes] = [COLLECTIVE_OPS[op].inBlocks ? ranks : 1, 2];
  const count = blocks * Math.max(1, Math.ceil(bytes / elementBytes / blocks));
  return {
    collective: { op, ranks, count, elementBytes, root: 0 },
    reduction: { operator: 'sum', fixedOrder: false, plain: false },
    wishes,
    check: false,
  };
}

/** The same collective in each of `groups`, which part `ranks` evenly. A group of one rank does nothing. */
export function buildCall(
  kind: string,
  ranks: readonly number[],
  groups: readonly (readonly number[])[],
  op: CollectiveOp,
  bytes: number,
  wishes?: Wishes,
): Call {
  const request = requestFor(op, groups[0].length, bytes, wishes);
  const isIdle = groups[0].length < 2 || bytes === 0;
  return { kind, ranks, groups: isIdle ? [] : groups.map((members) => ({ ranks: members, request })) };
}

export function leavesDomains({ groups }: Call, endpoints: readonly number[], domainSize: number): boolean {
  const domainOf = (rank: number): number => Math.floor(endpoints[rank] / domainSize);
  return groups.some(({ ranks }) => ranks.some((rank) => domainOf(rank) !== domainOf(ranks[0])));
}

/** The work of ranks that all do alike, written once. Its methods take the tasks to wait for, and give the next such. */
export class Script {
  readonly tasks: Task[] = [];

  compute(ranks: readonly number[], computePs: number, after: readonly number[]): readonly number[] {
    return computePs > 0 ? [this.tasks.push({ ranks, computePs, after: [...after] }) - 1] : after;
  }

  /** One after another. */
  calls(list: readonly Calls[], after: readonly number[]): readonly number[] {
    return list.reduce(
      (last, { call, count }) =>
        count > 0 && call.groups.length > 0
          ? [this.tasks.push({ ranks: call.ranks, computePs: 0, call, count, after: last.slice() }) - 1]
          : last,
      after,
    );
  }

  /** For tasks that were added before what they wait for. */
  order(first: readonly number[], then: readonly number[]): void {
    for (const task of then) this.tasks[task].after.push(...first);
  }

  /** Each task after all that it waits for. Those that would wait for ever are left out. */
  inOrder(): number[] {
    const waits = this.tasks.map(({ after }) => after.length);
    const followers = this.tasks.map((): number[] => []);
    for (const [task, { after }] of this.tasks.entries()) for (const earlier of after) followers[earlier].push(task);
    const order = [...waits.keys()].filter((task) => waits[task] === 0);
    for (const task of order) for (const later of followers[task]) if (--waits[later] === 0) order.push(later);
    return order;
  }

  /** How long it takes if its tasks take these times. `order` is that of `inOrder`. */
  spanPs(order: readonly number[], durationPs: (task: number) => number): number {
    const endsPs = new Float64Array(this.tasks.length);
    let lastPs = 0;
    for (const task of order) {
      let startPs = 0;
      for (const earlier of this.tasks[task].after) startPs = Math.max(startPs, endsPs[earlier]);
      endsPs[task] = startPs + durationPs(task);
      lastPs = Math.max(lastPs, endsPs[task]);
    }
    return lastPs;
  }
}

/** A script as it stands in the Program. */
export interface StagedScript {
  readonly script: Script;
  readonly job: number;
  readonly endpoints: readonly number[];
  /** By task: each cohort's operation, in lock-step. Otherwise, what starts as each rank enters and leaves. */
  readonly places: readonly (number[] | { readonly entries: readonly number[]; readonly exits: readonly number[] })[];
  /** In lock-step: each rank's cohort. */
  readonly cohortOf?: Uint8Array;
  /** By task: how long the slowest of its ranks computes. */
  readonly computesPs: readonly number[];
}
