import type { Ways } from '../topology/routing/routing.js';

/** A switch's ways toward one destination. */
export interface Choices extends Ways {
  /** For each way, the places of the ports by which the next switch could go on. Filled in only for load reports. */
  readonly onward: (readonly number[])[];
}

/** One copy of each of a network's sets of ways. Most switches and destinations share theirs, which so stay in the cache. */
export class DistinctChoices {
  readonly all: Choices[] = [];
  private readonly indexOfKey = new Map<string, number>();
  private readonly lists = new Map<string, number[]>();

  indexOf({ places, phases, direct, stride }: Ways, onward: readonly number[][]): number {
    const key = `${direct} ${stride} ${places} ${phases} ${onward.join(';')}`;
    const known = this.indexOfKey.get(key);
    if (known !== undefined) return known;
    const shared = onward.map((list) => this.share(list));
    this.indexOfKey.set(key, this.all.length);
    return (
      this.all.push({ places: this.share(places), phases: this.share(phases), direct, stride, onward: shared }) - 1
    );
  }

  private share(list: number[]): number[] {
    const key = list.join();
    const known = this.lists.get(key) ?? list;
    this.lists.set(key, known);
    return known;
  }
}
