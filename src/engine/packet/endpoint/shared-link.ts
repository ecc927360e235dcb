import { chargeTurn, pickFairly } from '../arbiter.js';
import { VirtualLane } from '../record.js';
import type { EndpointContext } from './context.js';
import type { Timers } from './timers.js';

/** One traffic class's side of a NIC, or its side of aggregation trees. */
export interface LinkUser {
  readonly hasData: boolean;
  serveRota(nowPs: number): void;
}

/** A host's link when several traffic classes use it. Control packets go first, and the classes share the rest by weight. */
export class SharedLink {
  /** By class; then that of the trees, if there are any. */
  readonly users: LinkUser[] = [];
  awaitsLink = false;
  /** See `arbiter.ts`. */
  private readonly tags: Float64Array;

  constructor(
    private readonly context: EndpointContext,
    private readonly port: number,
    private readonly timers: Timers,
    private readonly weights: readonly number[],
  ) {
    this.tags = new Float64Array(weights.length + 1);
  }

  pump(nowPs: number): void {
    const { port, users, tags } = this;
    const { ports, linkLayer } = this.context;
    while (!this.awaitsLink) {
      let ready = 0;
      for (let index = 0; index < users.length; index++) ready |= Number(users[index].hasData) << index;
      const hasControl = ports.headOf(port, VirtualLane.Control) !== 0;
      if (ready === 0 && !hasControl) return;
      if (ports.busyUntilPs(port) > nowPs) {
        this.awaitsLink = true;
        this.timers.awaitLink(ports.busyUntilPs(port), port);
      } else if (hasControl) {
        linkLayer.transmitQueued(port, VirtualLane.Control, nowPs);
      } else {
        const index = pickFairly(tags, 0, ready);
        users[index].serveRota(nowPs);
        if (ports.busyUntilPs(port) > nowPs) chargeTurn(tags, 0, index, ports.servingBytes(port) / this.weights[index]);
      }
    }
  }
}
