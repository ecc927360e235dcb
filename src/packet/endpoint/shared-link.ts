import { Arbiter } from '../arbiter.js';
import type { Port } from '../port.js';
import { Lane, Meta } from '../record.js';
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
  private readonly arbiter: Arbiter;

  constructor(
    private readonly port: Port,
    private readonly timers: Timers,
    weights: readonly number[],
  ) {
    this.arbiter = new Arbiter(weights);
  }

  pump(nowPs: number): void {
    const { port, users, arbiter } = this;
    while (!this.awaitsLink) {
      let ready = 0;
      for (let index = 0; index < users.length; index++) ready |= Number(users[index].hasData) << index;
      if (ready === 0 && port.control.head === 0) return;
      if (port.busyUntilPs > nowPs) {
        this.awaitsLink = true;
        this.timers.awaitLink(port.busyUntilPs, port.number);
      } else if (port.control.head !== 0) {
        port.transmitQueued(Lane.Control, nowPs);
      } else {
        const index = arbiter.pick(ready);
        users[index].serveRota(nowPs);
        if (port.busyUntilPs > nowPs) arbiter.charge(index, port.serving & Meta.SizeMask);
      }
    }
  }
}
