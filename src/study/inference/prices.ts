import { remembered } from '../../core/remembered.js';
import { Traffic } from '../../flow/traffic.js';
import { Paths } from '../../topology/paths.js';
import { ProgramBuilder } from '../../workload/builder.js';
import type { Network } from '../../workload/cluster.js';
import type { Bundle } from '../../workload/collectives/bundle.js';
import { groupsOf } from '../../workload/collectives/bundle.js';
import type { Replica } from '../../workload/inference/deployment.js';
import type { CollectiveTimes } from '../../workload/inference/replica.js';
import type { Split } from '../../workload/inference/shard.js';
import type { Program } from '../../workload/program.js';
import { requestFor } from '../../workload/script/script.js';
import type { CollectiveContext } from '../resolve/collectives.js';

/** A rung at which NCCL takes the switches, if it ever does. */
const LARGE_RUNG = 20;
/** For each rank. */
const LEAST_BLOCK_BYTES = 16;

/** The networks as they are with the faults that last the whole run, once routes have settled round those. */
export class SteadyNetworks {
  private traffic: Traffic | undefined;
  private healthy: Traffic | undefined;

  constructor(
    private readonly networks: readonly Network[],
    private readonly seed: number,
  ) {}

  trafficOf(program: Program, hasFaults = true): Traffic {
    const networks = this.networks.map((network) => ({
      ...network,
      faults: network.faults.filter(
        ({ startPs, endPs, periodPs }) => hasFaults && startPs === 0 && endPs === Infinity && periodPs === Infinity,
      ),
    }));
    const paths = networks.map(({ topology }) => new Paths(topology));
    const traffic = new Traffic({ networks, paths, program, seed: this.seed });
    while (traffic.changePs < Infinity) traffic.moveTo(traffic.changePs);
    return traffic;
  }

  /** One that is cut off for good gets its healthy time: the run itself then finds it stalled, and says why. */
  alonePs(bundle: Bundle): number {
    const timeOn = (traffic: Traffic): number => {
      const { leastPs, arrivalPs } = traffic.ofBundle(bundle, bundle.method);
      return leastPs + arrivalPs;
    };
    const program = (): Program => ({ ...new ProgramBuilder(true).build(), bundles: [bundle] });
    this.traffic ??= this.trafficOf(program());
    const timePs = timeOn(this.traffic);
    if (timePs < Infinity) return timePs;
    this.healthy ??= this.trafficOf(program(), false);
    return timeOn(this.healthy);
  }
}

/** By operation and first rank, then by rung: each group's time. It is filled in as rungs are used, over all passes. */
export type Prices = Map<string, number[][]>;

/** A collective of a replica's groups at doubling sizes, each with the method that NCCL would choose for it. */
export class Ladder {
  private readonly leastBytes: number;
  private readonly job: number;
  private readonly bundles: Bundle[] = [];
  private readonly timesPs: number[][];

  constructor(
    private readonly context: CollectiveContext,
    private readonly op: 'all_reduce' | 'alltoall',
    readonly groups: Replica['groups'],
    private readonly networks: SteadyNetworks,
    prices: Prices,
  ) {
    this.leastBytes = LEAST_BLOCK_BYTES * groups[0].length;
    this.job = context.builder.currentJob;
    this.timesPs = remembered(prices, `${op} ${groups[0][0]}`, (): number[][] => []);
    // Switches' slots are reserved now, in the order of the workload.
    this.bundleAt(LARGE_RUNG);
  }

  /** The highest that is no larger. */
  rungOf(bytes: number): number {
    return Math.floor(Math.log2(Math.max(1, bytes / this.leastBytes)));
  }

  bytesAt(rung: number): number {
    return this.leastBytes * 2 ** rung;
  }

  /** All its groups, in lock-step. */
  bundleAt(rung: number): Bundle {
    this.bundles[rung] ??= this.makeBundle(rung);
    return this.bundles[rung];
  }

  timesAtPs(rung: number): readonly number[] {
    this.timesPs[rung] ??= groupsOf(this.bundleAt(rung)).map((group) => this.networks.alonePs(group));
    return this.timesPs[rung];
  }

  /** Linear between rungs. */
  timePs(group: number, bytes: number): number {
    const rung = this.rungOf(bytes);
    const lowPs = this.timesAtPs(rung)[group];
    const beyond = bytes / this.bytesAt(rung) - 1;
    return beyond <= 0 ? lowPs : lowPs + beyond * (this.timesAtPs(rung + 1)[group] - lowPs);
  }

  private makeBundle(rung: number): Bundle {
    const { context, op, groups } = this;
    const { builder, planner } = context;
    const request = requestFor(op, groups[0].length, this.bytesAt(rung));
    const call = { kind: op, ranks: groups.flat(), groups: groups.map((ranks) => ({ ranks, request })) };
    // A replay may call for a rung when later jobs have been added.
    const { currentJob } = builder;
    builder.currentJob = this.job;
    const bundle = planner.inLockstep(context, call);
    builder.currentJob = currentJob;
    return bundle;
  }
}

/** The collectives of one replica, on its own links. */
export class ReplicaCollectives implements CollectiveTimes {
  readonly allReduce: Ladder | undefined;
  readonly allToAll: Ladder | undefined;
  /** In all its ladders. 0 if it has no collectives. */
  readonly ranks: number;

  constructor(
    context: CollectiveContext,
    { groups }: Replica,
    { tp, ep }: Split,
    networks: SteadyNetworks,
    prices: Prices,
  ) {
    const ranks = groups.flat();
    this.allReduce = tp > 1 ? new Ladder(context, 'all_reduce', groups, networks, prices) : undefined;
    this.allToAll = ep > 1 ? new Ladder(context, 'alltoall', [ranks], networks, prices) : undefined;
    this.ranks = ranks.length * (Number(tp > 1) + Number(ep > 1));
  }

  allReducePs(group: number, bytes: number): number {
    return this.allReduce?.timePs(group, bytes) ?? 0;
  }

  allToAllPs(bytes: number): number {
    return this.allToAll?.timePs(0, bytes) ?? 0;
  }
}
