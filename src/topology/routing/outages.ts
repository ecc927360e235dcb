import { remembered } from '../../core/remembered.js';
import { bothWays, type LinkFault, stateAt } from '../faults.js';
import type { Topology } from '../topology.js';

/** Routing gives up on a link at its third failure, until it has stopped flapping. */
const TOLERATED_FLAPS = 2;

/** A fault as routing sees it, when news of each failure and repair takes `delayPs`. */
function asSeen(fault: LinkFault, delayPs: number, damps: boolean): LinkFault[] {
  const { down, known, startPs, periodPs, activePs } = fault;
  if (!down || delayPs === Infinity) return [];
  const endPs = fault.endPs + delayPs;
  const dampedFromPs = startPs + TOLERATED_FLAPS * periodPs;
  // An outage that ends before the news has spread changes no route.
  const isNoticed = known || delayPs < Math.min(activePs, fault.endPs - startPs);
  const isDamped = damps && dampedFromPs + delayPs < fault.endPs;
  return [
    ...(isNoticed ? [{ ...fault, startPs: known ? 0 : startPs + delayPs, endPs }] : []),
    ...(isDamped ? [{ ...fault, startPs: dampedFromPs + delayPs, endPs, periodPs: Infinity, activePs: Infinity }] : []),
  ];
}

/** Whether a means of recovery that takes `delayPs` has acted on some fault by `nowPs`. */
export function hasActed(faults: readonly LinkFault[], delayPs: number, nowPs: number): boolean {
  return faults.some((fault) => asSeen(fault, delayPs, true).some(({ startPs }) => startPs < nowPs));
}

/** The first time from `fromPs` on at which a means that takes `delayPs` holds one of these faults' links to be dead. */
export function firstNoticedPs(faults: readonly LinkFault[], delayPs: number, fromPs: number): number {
  const timesPs = faults
    .flatMap((fault) => asSeen(fault, delayPs, true))
    .map((seen) => {
      const { active, untilPs } = stateAt(seen, fromPs);
      return active ? fromPs : untilPs < seen.endPs ? untilPs : Infinity;
    });
  return Math.min(...timesPs);
}

/** Which links routing holds to be dead. */
export class Outages {
  private readonly faults: LinkFault[];
  /** By which faults hold, so that equal sets are one object. */
  private readonly sets = new Map<string, ReadonlySet<number>>();

  constructor(topology: Topology, faults: readonly LinkFault[], delayPs: number, damps: boolean) {
    this.faults = faults
      .flatMap((fault) => asSeen(fault, delayPs, damps))
      .map((fault) => ({ ...fault, ports: bothWays(topology, [...fault.ports]) }));
  }

  get areAny(): boolean {
    return this.faults.length > 0;
  }

  at(nowPs: number): { dead: ReadonlySet<number>; untilPs: number } {
    const states = this.faults.map((fault) => stateAt(fault, nowPs));
    const key = states.map(({ active }) => Number(active)).join('');
    const dead = remembered(
      this.sets,
      key,
      () => new Set(this.faults.flatMap((fault, index) => (states[index].active ? [...fault.ports] : []))),
    );
    return { dead, untilPs: states.reduce((first, { untilPs }) => Math.min(first, untilPs), Infinity) };
  }
}
