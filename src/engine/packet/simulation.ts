import { LONGEST_TIME_PS, PS_PER_MS, psPerByte } from '../../core/units.js';
import type { Plugin } from '../../fabric/plugin.js';
import { SILENCE_SHARE } from '../../protocol/backoff.js';
import { countCarriedBytes } from '../../protocol/framing.js';
import { type Measurement, mergeMeasurements } from '../../result/measurement.js';
import { Series } from '../../result/series.js';
import type { Network } from '../../workload/cluster.js';
import { classOf, listFlows } from '../../workload/program.js';
import type { PacketJob } from './job.js';
import { Shard, type ShardProgress } from './shard.js';

/** The shards of one run, wherever they are. Each call goes to all of them. */
export interface ShardGroup {
  advance(untilPs: number, budgetMs: number): Promise<ShardProgress[]>;
  sample(): Promise<number[][]>;
  measure(): Promise<Measurement[]>;
  close(): Promise<void>;
}

export function onThisThread(job: PacketJob, plugins: readonly Plugin[]): ShardGroup {
  const shard = new Shard(job, plugins);
  return {
    advance: async (untilPs, budgetMs) => [shard.advance(untilPs, budgetMs)],
    sample: async () => [shard.sample()],
    measure: async () => [shard.measure()],
    close: async () => undefined,
  };
}

export type SimulationState = 'running' | 'complete' | 'stalled';

/** A run has stalled when this many of its longest timeouts bring no progress; or twice as many as a connection survives. */
const STALL_TIMEOUTS = 50;
const LEAST_PATIENCE_PS = 10 * PS_PER_MS;

function estimatePatiencePs({ fabric, topology, faults }: Network): number {
  const silencePs = Math.max(
    ...fabric.services.map(
      ({ transport: { timeoutPs, timeoutDoublings, retries } }) =>
        timeoutPs * 2 ** timeoutDoublings * Math.min(STALL_TIMEOUTS, 2 * (retries + 2)),
    ),
  );
  const slowestShare = faults.reduce((share, fault) => Math.min(share, fault.rateShare), 1);
  const slowestGbps = slowestShare * Math.min(...topology.linkKinds.map((link) => link.rateGbps));
  const waitPs = Math.max(
    Math.ceil(fabric.packetBytes * psPerByte(slowestGbps)),
    fabric.nicPacketGapPs,
    fabric.switch.packetGapPs,
  );
  // Three periods let a flapping link be damped.
  const longestPeriodPs = 3 * Math.max(0, ...faults.map((fault) => fault.periodPs).filter(Number.isFinite));
  return Math.max(LEAST_PATIENCE_PS, silencePs, STALL_TIMEOUTS * waitPs) + longestPeriodPs;
}

/** When the last of the faults begun by `nowPs` will have ended or been routed round, and senders will have noticed. */
function lastRepairPs({ fabric, faults }: Network, nowPs: number): number {
  const { localRepairPs, reconvergencePs } = fabric.routing;
  const repairsPs = faults
    .filter((fault) => fault.startPs <= nowPs && (fault.lossRate > 0 || fault.pauses))
    .flatMap(({ startPs, endPs, down, known }) =>
      [0, ...(down ? [localRepairPs, reconvergencePs] : [])].flatMap((delayPs) => [
        known ? 0 : startPs + delayPs,
        endPs + delayPs,
      ]),
    );
  return Math.ceil(
    (1 + 2 * SILENCE_SHARE) *
      repairsPs.filter(Number.isFinite).reduce((latest, repairPs) => Math.max(latest, repairPs), 0),
  );
}

/** A run of the packet engine that can be resumed. It stops only at exact times, so no result depends on its windows. */
export class Simulation {
  state: SimulationState = 'running';
  nowPs = 0;
  finishedFlows = 0;
  allFinished = false;
  deliveredBytes = 0;
  lastFinishPs = 0;
  /** The last progress, or failure of a connection. */
  activeUntilPs = 0;
  readonly series: Series | undefined;
  readonly patiencePs: number;
  private stallCheckPs: number;
  private raggedUntilPs = 0;

  constructor(
    private readonly job: PacketJob,
    private readonly shards: ShardGroup,
    sampleIntervalPs: number,
  ) {
    const { networks, isSampled } = job;
    this.series = isSampled ? new Series(sampleIntervalPs) : undefined;
    this.patiencePs = Math.max(...networks.map(estimatePatiencePs));
    this.stallCheckPs = this.patiencePs;
  }

  /** Runs up to `untilPs`, or until the run ends, or for about `budgetMs` of real time. */
  async advance(untilPs: number, budgetMs: number): Promise<void> {
    const endMs = performance.now() + budgetMs;
    const limitPs = Math.min(untilPs, 2 * LONGEST_TIME_PS);
    while (this.state === 'running' && this.nowPs < limitPs) {
      const targetPs = Math.min(limitPs, this.stallCheckPs, this.series?.nextSamplePs ?? Infinity);
      const progress = await this.step(targetPs, endMs - performance.now());
      if (progress.allFinished) {
        // Nodes have run on to the end of the last window. Going further, to a fixed time, hides how long that was.
        await this.step(this.lastFinishPs + progress.longestWindowPs, Infinity);
        this.state = 'complete';
        return;
      }
      if (this.nowPs === this.series?.nextSamplePs) this.series.add(mergeSamples(await this.shards.sample()));
      if (this.nowPs === this.stallCheckPs) {
        const repairsPs = this.job.networks.map((network) => lastRepairPs(network, this.nowPs));
        this.stallCheckPs = Math.max(...repairsPs, this.activeUntilPs) + this.patiencePs;
        if (this.stallCheckPs <= this.nowPs) this.state = 'stalled';
      }
      if (performance.now() >= endMs) return;
    }
  }

  /** Ends the run. Throws if the engine's own books do not balance. */
  async measure(): Promise<Measurement> {
    // A run that was left between windows has nodes at different times.
    if (this.raggedUntilPs > this.nowPs) await this.step(this.raggedUntilPs, Infinity);
    const measurement = mergeMeasurements(await this.shards.measure());
    const { injectedPackets, consumedPackets, packetsInNetwork } = measurement.ledger;
    const missing = injectedPackets - consumedPackets - packetsInNetwork - measurement.packets.dropped;
    if (missing !== 0) throw new Error(`${missing} packets are unaccounted for`);
    const { program, networks } = this.job;
    for (const flow of listFlows(program)) {
      const { services } = networks[program.connections.network[program.connection[flow]]].fabric;
      const { framing } = services[classOf(program, flow)].transport;
      const surplus = measurement.operations.deliveredBytes[flow] - countCarriedBytes(framing, program.amount[flow]);
      if (surplus > 0 || (surplus < 0 && this.state === 'complete')) {
        throw new Error(`flow ${flow + 1} was delivered ${surplus} bytes too many`);
      }
    }
    return measurement;
  }

  private async step(untilPs: number, budgetMs: number): Promise<ShardProgress> {
    const parts = await this.shards.advance(untilPs, budgetMs);
    this.nowPs = parts[0].reachedPs;
    this.allFinished = parts[0].allFinished;
    this.raggedUntilPs = Math.min(untilPs, this.nowPs + parts[0].longestWindowPs);
    this.finishedFlows = parts.reduce((sum, part) => sum + part.finishedFlows, 0);
    this.deliveredBytes = parts.reduce((sum, part) => sum + part.deliveredBytes, 0);
    this.lastFinishPs = Math.max(...parts.map((part) => part.lastFinishPs));
    this.activeUntilPs = Math.max(...parts.map((part) => part.activeUntilPs));
    return parts[0];
  }
}

/** Shards' values add up, but for the last, the deepest queue. */
function mergeSamples(rows: number[][]): number[] {
  return rows[0].map((_, column, { length }) =>
    rows.reduce((whole, row) => (column < length - 1 ? whole + row[column] : Math.max(whole, row[column])), 0),
  );
}
