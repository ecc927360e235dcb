import { EventHeap } from '../../core/event-heap.js';
import type { Load } from './loads.js';

/** Something that moves at one rate over all its resources: a flow, or a whole collective. */
export class Demand {
  /** Bytes of one connection, each picosecond. */
  rate = 0;
  /** The solver's own. */
  mark = 0;
  isSettled = false;
  readonly mostRate: number;

  constructor(
    readonly load: Load,
    /** What one of its connections carries in all. Connections, not demands, get even shares. */
    readonly connectionBytes: number,
    /** The least time that all of it takes. */
    leastPs: number,
  ) {
    this.mostRate = connectionBytes / leastPs;
  }
}

/** Capacity is overbooked only by more than rounding. */
const SLACK = 1 + 1e-9;

/** Max-min fair rates. After a change it solves only the demands that are joined to it by resources that could fill up. */
export class FairShares<Item extends Demand> {
  /** By resource: what its demands would take if none met another. */
  private readonly claims: Float64Array;
  private readonly users: (Set<Item> | Item | undefined)[];
  private readonly marks: Int32Array;
  private readonly spare: Float64Array;
  private readonly weights: Float64Array;
  private readonly changed = new Set<Item>();
  private stamp = 0;

  constructor(private readonly capacities: Float64Array) {
    const { length } = capacities;
    this.claims = new Float64Array(length);
    this.users = new Array(length).fill(undefined);
    this.marks = new Int32Array(length);
    this.spare = new Float64Array(length);
    this.weights = new Float64Array(length);
  }

  get hasChanges(): boolean {
    return this.changed.size > 0;
  }

  /** The rate that it would have if only this one of its resources held it back, and treated its users by their claims. */
  rateAt(item: Item, resource: number): number {
    return (item.mostRate * this.capacities[resource]) / this.claims[resource];
  }

  /** Gives a rate that it can have until the next solution. */
  add(item: Item): number {
    const { claims, users, capacities } = this;
    const {
      load: { resources, bytes },
      mostRate,
      connectionBytes,
    } = item;
    let share = 1;
    for (let index = 0; index < resources.length; index++) {
      const resource = resources[index];
      const known = users[resource];
      users[resource] = known === undefined ? item : known instanceof Set ? known.add(item) : new Set([known, item]);
      claims[resource] += (mostRate * bytes[index]) / connectionBytes;
      if (claims[resource] > SLACK * capacities[resource])
        share = Math.min(share, capacities[resource] / claims[resource]);
    }
    this.changed.add(item);
    return share * mostRate;
  }

  remove(item: Item): void {
    const { claims, users } = this;
    const {
      load: { resources, bytes },
      mostRate,
      connectionBytes,
    } = item;
    for (let index = 0; index < resources.length; index++) {
      const resource = resources[index];
      const known = users[resource];
      const wasTight = this.isTight(resource);
      claims[resource] -= (mostRate * bytes[index]) / connectionBytes;
      if (known instanceof Set && known.delete(item) && known.size > 0) {
        // One of them leads the search to the rest, while the resource can still fill up.
        for (const other of wasTight ? known : []) {
          this.changed.add(other);
          if (this.isTight(resource)) break;
        }
      } else {
        users[resource] = undefined;
        claims[resource] = 0;
      }
    }
    this.changed.delete(item);
  }

  /** Calls `onRate` for each demand that a change may have touched, and gives them. */
  solve(onRate: (item: Item, rate: number) => void): Item[] {
    const { spare, weights, marks } = this;
    const { items, tight } = this.gather();
    const levels = new EventHeap();
    const settle = (item: Item, rate: number): void => {
      const { resources, bytes } = item.load;
      item.isSettled = true;
      for (let index = 0; index < resources.length; index++) {
        const resource = resources[index];
        if (marks[resource] !== this.stamp) continue;
        const weight = bytes[index] / item.connectionBytes;
        spare[resource] -= rate * weight;
        weights[resource] -= weight;
      }
      onRate(item, rate);
    };
    for (const resource of tight) levels.push(spare[resource] / weights[resource], resource);
    for (const [index, item] of items.entries()) levels.push(item.mostRate, -1 - index);
    // Levels only rise as others settle, so an entry that is out of date is put back.
    while (levels.size > 0) {
      const level = levels.earliestPs;
      const code = levels.pop();
      if (code < 0) {
        if (!items[-1 - code].isSettled) settle(items[-1 - code], level);
      } else if (weights[code] > 1e-9 && spare[code] / weights[code] > SLACK * level) {
        levels.push(spare[code] / weights[code], code);
      } else if (weights[code] > 1e-9) {
        for (const item of this.listUsers(code)) if (!item.isSettled) settle(item, level);
      }
    }
    return items;
  }

  private isTight(resource: number): boolean {
    return this.claims[resource] > SLACK * this.capacities[resource];
  }

  private listUsers(resource: number): Iterable<Item> {
    const known = this.users[resource];
    return known instanceof Set ? known : known === undefined ? [] : [known];
  }

  private gather(): { items: Item[]; tight: number[] } {
    const { marks, spare, weights } = this;
    const stamp = ++this.stamp;
    const items = [...this.changed];
    const tight: number[] = [];
    this.changed.clear();
    for (const item of items) item.mark = stamp;
    for (const item of items) {
      const { resources, bytes } = item.load;
      item.isSettled = false;
      for (let index = 0; index < resources.length; index++) {
        const resource = resources[index];
        if (!this.isTight(resource)) continue;
        if (marks[resource] !== stamp) {
          [marks[resource], spare[resource], weights[resource]] = [stamp, this.capacities[resource], 0];
          tight.push(resource);
          for (const other of this.listUsers(resource)) {
            if (other.mark !== stamp) items.push(other);
            other.mark = stamp;
          }
        }
        weights[resource] += bytes[index] / item.connectionBytes;
      }
    }
    return { items, tight };
  }
}
