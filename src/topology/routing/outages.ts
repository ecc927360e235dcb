import { bothWays, type LinkFault, stateAt } from '../faults.js';
import type { Topology } from '../topology.js';

/** Which links routing holds to be dead, when news of each failure and repair takes `delayPs`. */
export class Outages {
  private readonly faults: LinkFault[];
  /** By which faults hold, so that equal sets are one object. */
  private readonly sets = new Map<string, ReadonlySet<number>>();

  constructor(topology: Topology, faults: readonly LinkFault[], delayPs: number) {
    this.faults = faults
      // An outage that ends before the news has spread changes no route.
      .filter(
        ({ down, known, startPs, endPs, activePs }) =>
          down && delayPs < (known ? Infinity : Math.min(activePs, endPs - startPs)),
      )
      .map((fault) => ({
        ...fault,
        ports: bothWays(topology, [...fault.ports]),
        startPs: fault.known ? 0 : fault.startPs + delayPs,
        endPs: fault.endPs + delayPs,
      }));
  }

  get areAny(): boolean {
    return this.faults.length > 0;
  }

  at(nowPs: number): { dead: ReadonlySet<number>; untilPs: number } {
    const states = this.faults.map((fault) => stateAt(fault, nowPs));
    const key = states.map(({ active }) => Number(active)).join('');
    const dead =
      this.sets.get(key) ??
      new Set(this.faults.flatMap((fault, index) => (states[index].active ? [...fault.ports] : [])));
    this.sets.set(key, dead);
    return { dead, untilPs: states.reduce((first, { untilPs }) => Math.min(first, untilPs), Infinity) };
  }
}
