import type { Arrivals } from './arrivals.js';
import type { Pool } from './pool.js';
import { Word } from './record.js';
import type { Scheduler, SimulationNode } from './scheduler.js';

/** Nodes joined by short links, such as a rack. They take many short steps inside one of the engine's long windows. */
export class Island implements SimulationNode {
  constructor(
    private readonly pool: Pool,
    private readonly scheduler: Scheduler,
  ) {}

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { scheduler } = this;
    scheduler.moveTo(startPs);
    for (let index = 0; index < arrivals.count; index++) {
      const record = arrivals.records[index];
      scheduler.repost(record, startPs + this.pool.words[record + Word.Time]);
    }
    let nextPs = scheduler.nextDuePs;
    while (nextPs < limitPs) {
      scheduler.runWindow(nextPs, limitPs);
      nextPs = scheduler.nextDuePs;
    }
    return nextPs;
  }
}
