/**
 * When each of a switch's busy ports will be free, in order of time and then of port. It is a sorted ring, since a
 * full packet nearly always ends last and a small one first.
 */
export class Departures {
  /** Infinity while there are none. */
  earliestPs = Infinity;
  /** Pairs of a time and a port. */
  private readonly ring: Float64Array;
  private readonly mask: number;
  private head = 0;
  private size = 0;

  constructor(ports: number) {
    this.ring = new Float64Array(4 << (31 - Math.clz32(ports)));
    this.mask = this.ring.length - 1;
  }

  /** A port may be added only once. */
  add(timePs: number, port: number): void {
    const { ring, mask, head, size } = this;
    const isEarly = size > 0 && timePs < ring[(head + (size & ~1)) & mask];
    const step = isEarly ? 2 : -2;
    let free = (isEarly ? head - 2 : head + 2 * size) & mask;
    if (isEarly) this.head = free;
    for (let left = size; left > 0; left--) {
      const next = (free + step) & mask;
      const comesFirst = timePs < ring[next] || (timePs === ring[next] && port < ring[next + 1]);
      if (comesFirst === isEarly) break;
      ring[free] = ring[next];
      ring[free + 1] = ring[next + 1];
      free = next;
    }
    ring[free] = timePs;
    ring[free + 1] = port;
    this.size = size + 1;
    if (timePs < this.earliestPs) this.earliestPs = timePs;
  }

  /** Gives its port. */
  removeEarliest(): number {
    const port = this.ring[this.head + 1] | 0;
    this.head = (this.head + 2) & this.mask;
    this.earliestPs = --this.size === 0 ? Infinity : this.ring[this.head];
    return port;
  }
}
