/** The link time that something needs of each resource, in bytes. */
export interface Load {
  readonly resources: Int32Array;
  readonly bytes: Float64Array;
}

/** What an operation asks of the network, and how long it takes besides. Of a bundle, one call. */
export interface Transfer {
  readonly load: Load;
  /** Set if `load` has only the resources that stand for others. */
  readonly whole?: Load;
  readonly connectionBytes: number;
  /** For all its data, if it meets nothing else. */
  readonly leastPs: number;
  /** From its last byte leaving until that has arrived; and from then until its sender knows. */
  readonly arrivalPs: number;
  readonly answerPs: number;
}

/** Sums loads, at a cost that follows the resources that are touched. */
export class LoadSum {
  readonly bytes: Float64Array;
  private readonly isTouched: Uint8Array;
  private touched: number[] = [];

  constructor(resourceCount: number) {
    this.bytes = new Float64Array(resourceCount);
    this.isTouched = new Uint8Array(resourceCount);
  }

  add(resource: number, bytes: number): void {
    if (this.isTouched[resource] === 0) this.touched.push(resource);
    this.isTouched[resource] = 1;
    this.bytes[resource] += bytes;
  }

  addAll({ resources, bytes }: Load, factor = 1): void {
    for (let index = 0; index < resources.length; index++) this.add(resources[index], factor * bytes[index]);
  }

  /** Gives the sum times `factor`, and starts again from nothing. */
  take(factor = 1): Load {
    const resources = Int32Array.from(this.touched);
    const bytes = new Float64Array(resources.length);
    for (let index = 0; index < resources.length; index++) {
      bytes[index] = Math.max(0, factor * this.bytes[resources[index]]);
      this.bytes[resources[index]] = 0;
      this.isTouched[resources[index]] = 0;
    }
    this.touched = [];
    return { resources, bytes };
  }
}

/** What its busiest resource needs. Capacities are in bytes a picosecond. */
export function busiestPs({ resources, bytes }: Load, capacities: Float64Array): number {
  let longestPs = 0;
  for (let index = 0; index < resources.length; index++) {
    if (bytes[index] > 0) longestPs = Math.max(longestPs, bytes[index] / capacities[resources[index]]);
  }
  return longestPs;
}
