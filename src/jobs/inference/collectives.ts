import { groupByDomain } from '../../workload/cluster.js';
import type { JobContext } from '../../workload/job-context.js';
import type { Experts } from '../../workload/models/transformer.js';
import { requestFor } from '../../workload/script/script.js';
import { buildExchangeLegs } from '../training/step/experts.js';
import type { Ladder, SizedCall } from './prices.js';
import type { Replica } from './serving/deployment.js';
import type { CollectiveTimes } from './serving/replica.js';
import type { ModelShard } from './serving/shard.js';

function buildAllReduce({ groups }: Replica): SizedCall {
  return {
    kind: 'tensor',
    ranks: groups.flat(),
    groupsAt: (bytes) => {
      const request = requestFor('all_reduce', groups[0].length, bytes);
      return groups.map((ranks) => ({ ranks, request }));
    },
  };
}

/** Its size is what a rank would send with a copy for each expert. */
function buildExchange(
  { builder, endpoints }: JobContext,
  { groups }: Replica,
  experts: Experts,
  isDeduplicated: boolean,
): SizedCall {
  const ranks = groups.flat();
  const domains = groupByDomain(
    ranks.map((rank) => endpoints[rank]),
    builder.setting.domains?.size ?? 1,
  );
  const exchange = { experts, shares: ranks.map(() => 1 / ranks.length), isReturn: false, isDeduplicated };
  return {
    kind: 'expert',
    ranks,
    groupsAt: (bytes) =>
      buildExchangeLegs({ ...exchange, bytes: bytes / experts.perToken }, [ranks], () => domains).flat(),
  };
}

/** The collectives of one replica, on its own links. */
export class ReplicaCollectives implements CollectiveTimes {
  readonly allReduce: Ladder | undefined;
  readonly allToAll: Ladder | undefined;
  /** In both ladders together. 0 if it has no collectives. */
  readonly ranks: number;

  constructor(
    context: JobContext,
    replica: Replica,
    { split, model: { experts } }: ModelShard,
    isDeduplicated: boolean,
    ladderOf: (call: SizedCall) => Ladder,
  ) {
    this.allReduce = split.tp > 1 ? ladderOf(buildAllReduce(replica)) : undefined;
    this.allToAll =
      split.ep > 1 && experts ? ladderOf(buildExchange(context, replica, experts, isDeduplicated)) : undefined;
    this.ranks = (this.allReduce?.call.ranks.length ?? 0) + (this.allToAll?.call.ranks.length ?? 0);
  }

  allReducePs(group: number, bytes: number): number {
    return this.allReduce?.timePs(bytes, group) ?? 0;
  }

  allToAllPs(bytes: number): number {
    return this.allToAll?.timePs(bytes) ?? 0;
  }
}
