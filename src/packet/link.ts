import { psPerByte } from '../core/units.js';
import type { PacketCounts } from '../result/measurement.js';
import type { LinkFault } from '../topology/faults.js';
import type { Exchange } from './exchange.js';
import { conditionAt } from './link-faults.js';
import type { Pool } from './pool.js';
import type { Scheduler } from './scheduler.js';

export interface LinkSetup {
  readonly pool: Pool;
  readonly counts: PacketCounts;
  /** The scheduler that runs the far end. Unset if that is on another thread. */
  readonly scheduler: Scheduler | undefined;
  readonly otherThreads: Exchange | undefined;
  /** A row of `PortColumn` for each port. */
  readonly portLedger: Float64Array;
  readonly busyUntilPs: Float64Array;
  readonly rateGbps: number;
  readonly cablePs: number;
  readonly peerLatencyPs: number;
  /** How much of a packet must cross before the far end acts. */
  readonly leadBytes: number;
  readonly controlLimitBytes: number;
  readonly dataLimitBytes: number;
  readonly markFromBytes: number;
  readonly markAllBytes: number;
}

/** A port's constants, as its faults have left them. Healthy ports that are alike share one, which stays in the cache. */
export class Link {
  readonly pool: Pool;
  readonly scheduler: Scheduler | undefined;
  /** Of every port. As a field of the port it would be boxed, and cost each hop a cache miss. */
  readonly busyUntilPs: Float64Array;
  readonly psPerByte: number;
  readonly leadPs: number;
  /** From the end of the lead until the far end has acted. */
  readonly delayPs: number;
  readonly controlLimitBytes: number;
  readonly dataLimitBytes: number;
  readonly markFromBytes: number;
  readonly markAllBytes: number;
  readonly lossRate: number;
  /** When the next fault starts or ends. */
  readonly changesAtPs: number;
  /** From this time on a transmission must look for a loss or a change. */
  readonly faultFromPs: number;

  constructor(
    readonly setup: LinkSetup,
    readonly faults: readonly LinkFault[],
    nowPs: number,
  ) {
    const { lossRate, rateShare, queueShare, untilPs } = conditionAt(faults, nowPs);
    this.pool = setup.pool;
    this.busyUntilPs = setup.busyUntilPs;
    this.scheduler = setup.scheduler;
    this.psPerByte = psPerByte(setup.rateGbps * rateShare);
    // A slowed link cannot feed a cut-through port at full rate.
    this.leadPs = rateShare < 1 ? Infinity : Math.ceil(setup.leadBytes * this.psPerByte);
    this.delayPs = setup.cablePs + setup.peerLatencyPs;
    this.controlLimitBytes = setup.controlLimitBytes * queueShare;
    this.dataLimitBytes = setup.dataLimitBytes * queueShare;
    this.markFromBytes = setup.markFromBytes * queueShare;
    this.markAllBytes = setup.markAllBytes * queueShare;
    this.lossRate = lossRate;
    this.changesAtPs = untilPs;
    this.faultFromPs = lossRate > 0 ? -Infinity : untilPs;
  }
}
