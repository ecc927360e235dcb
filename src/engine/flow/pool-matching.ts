import { remembered } from '../../core/remembered.js';
import { sumOf } from '../../core/sums.js';
import { farNodeOf } from '../../topology/topology.js';
import type { Network } from '../../workload/cluster.js';
import type { Pools } from './pools.js';

const WHOLE = [1, 1] as const;

/**
 * Sprayed traffic between two groups of a tree can use a switch above them only as far as both its link up and its link
 * down allow. Where links are slow or dead, that is less than either pool has.
 */
export class PoolMatching {
  /** By pool: its ports, by the switch above that they lead to or from. Empty if no pool has a fault. */
  private readonly ways: number[][][] = [];
  private readonly faulty = new Set<number>();
  private readonly shares = new Map<number, readonly [number, number]>();

  constructor({ topology, faults }: Network, pools: Pools) {
    for (const { ports, rateShare, lossRate } of faults)
      for (const port of rateShare < 1 || lossRate === 1 ? ports : []) this.faulty.add(pools.poolOfPort[port]);
    this.faulty.delete(-1);
    if (this.faulty.size === 0) return;
    const bySwitch = Array.from({ length: pools.count }, () => new Map<number, number[]>());
    for (const [port, pool] of pools.poolOfPort.entries()) {
      const above = Math.max(topology.nodeOfPort[port], farNodeOf(topology, port));
      if (pool >= 0) remembered(bySwitch[pool], above, () => []).push(port);
    }
    this.ways = bySwitch.map((ports) => [...ports].sort(([left], [right]) => left - right).map(([, own]) => own));
  }

  /** To be called when capacities change. */
  forget(): void {
    this.shares.clear();
  }

  /** Of each pool's capacity, the share that leads through to the other. */
  matchShares(outward: number, inward: number, capacities: Float64Array): readonly [number, number] {
    if (!this.faulty.has(outward) || !this.faulty.has(inward)) return WHOLE;
    return remembered(this.shares, outward * this.ways.length + inward, () => {
      const [up, down] = [outward, inward].map((pool) =>
        this.ways[pool].map((ports) => sumOf(ports, (port) => capacities[port])),
      );
      if (up.length !== down.length) return WHOLE;
      const through = sumOf(up, (capacity, way) => Math.min(capacity, down[way]));
      const shareOf = (side: number[]): number => through / sumOf(side, (capacity) => capacity) || 0;
      return [shareOf(up), shareOf(down)];
    });
  }
}
