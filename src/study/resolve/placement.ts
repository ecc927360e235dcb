import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import type { Random } from '../../core/random.js';
import type { Job } from '../../scenario/workload-schema.js';

function listedEndpoints({ endpoints }: Job, count: number): number[] {
  const refuse = (message: string): never => {
    throw new InputError(message, ['endpoints']);
  };
  const ranges = Array.isArray(endpoints) ? endpoints.map(String) : (endpoints ?? `0-${count - 1}`).split(',');
  const chosen = new Set<number>();
  for (const range of ranges) {
    const [, first, last = first] =
      /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(range) ?? refuse(`expected ranges such as 0-7,32-39; got "${endpoints}".`);
    if (Number(first) > Number(last) || Number(last) >= count)
      refuse(`expected endpoints from 0 to ${count - 1}, lowest first; got "${range}".`);
    for (let endpoint = Number(first); endpoint <= Number(last); endpoint++) {
      if (chosen.has(endpoint)) refuse(`endpoint ${endpoint} is listed twice.`);
      chosen.add(endpoint);
    }
  }
  return chosen.size >= 2 ? [...chosen] : refuse(`expected at least two endpoints; got ${chosen.size}.`);
}

/** Gives jobs their endpoints, in order. A job that says nothing of where it runs, runs everywhere. */
export class Placement {
  private readonly taken = new Set<number>();

  constructor(private readonly count: number) {}

  place(job: Job, random: Random): number[] {
    const { endpoints, ranks, placement = endpoints === undefined ? 'packed' : 'listed' } = job;
    if ((placement === 'listed') !== (endpoints !== undefined)) {
      throw new InputError(
        endpoints === undefined
          ? 'listed needs endpoints.'
          : `${placement} chooses the endpoints itself, so leave them out.`,
        ['placement'],
      );
    }
    if ((endpoints ?? ranks ?? job.placement) === undefined) return listedEndpoints(job, this.count);
    const offered = listedEndpoints(job, this.count).filter(
      (endpoint) => endpoints !== undefined || !this.taken.has(endpoint),
    );
    const wanted = ranks ?? Math.max(2, offered.length);
    if (endpoints === undefined ? wanted > offered.length : wanted !== offered.length) {
      const room =
        endpoints === undefined
          ? `at most the ${formatCount(offered.length)} endpoints that are free`
          : `the ${formatCount(offered.length)} that are listed`;
      throw new InputError(`expected ${room}; got ${wanted}.`, ['ranks']);
    }
    if (placement === 'scattered') random.shuffle(offered);
    const chosen = offered.slice(0, wanted);
    for (const endpoint of chosen) this.taken.add(endpoint);
    return chosen;
  }
}
