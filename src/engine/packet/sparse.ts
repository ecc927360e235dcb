// A run on a few hosts of a large cluster builds only those, and the switches that its packets reach.
import { markHostsInUse } from '../../workload/program.js';
import type { Arrivals } from './arrivals.js';
import type { PacketJob } from './job.js';
import type { SimulationNode } from './scheduler.js';

/** With more, most switches are reached, and are quicker for lying in memory in order. */
const MOST_BUSY_SHARE = 1 / 4;

/** By host. Nothing if many are busy, or if a pause storm gives switches work of their own. */
export function findBusyHostsIfFew({ program, networks, tuning }: PacketJob): Uint8Array | undefined {
  if (tuning.buildsAll || networks.some(({ faults }) => faults.some(({ pauses }) => pauses))) return undefined;
  const isBusy = markHostsInUse(program, networks[0].topology.endpointCount);
  return isBusy.reduce((count, busy) => count + busy, 0) <= MOST_BUSY_SHARE * isBusy.length ? isBusy : undefined;
}

/** Stands in for a switch until its first packet. `build` puts the switch in its place. */
export class DeferredNode implements SimulationNode {
  constructor(private readonly build: () => SimulationNode) {}

  prefetch(): number {
    return 0;
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    return this.build().run(arrivals, startPs, limitPs);
  }
}
