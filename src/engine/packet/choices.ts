import type { NextHops } from '../../topology/routing/routing.js';

/** A switch's `NextHops` toward one destination, as a row of words. Lists are named by the position of their first item. */
export enum Choice {
  Count,
  Direct,
  Stride,
  PortIndices,
  Phases,
  /** For each next hop, the list of the port indices by which the next switch could go on. Filled in only for load reports. */
  Onward,
}

/** One copy of each of a network's sets of next hops. Most switches and destinations share theirs, which so stay in the cache. */
export class DistinctChoices {
  /** Each list follows its length. The array is replaced as it grows. */
  words = new Int32Array(64);
  private usedWords = 0;
  private readonly positionOfKey = new Map<string, number>();

  /** Gives the position of their row. */
  add({ portIndices, phases, direct, stride }: NextHops, onward: readonly number[][]): number {
    const lists = [portIndices, phases, onward.map((list) => this.share(list))];
    return this.share([portIndices.length, direct, stride, ...lists.map((list) => this.share(list))]);
  }

  portIndexOf(choices: number, index: number): number {
    return this.words[this.words[choices + Choice.PortIndices] + index];
  }

  /** -1 if no next hop is on this port. */
  findByPort(choices: number, portIndex: number): number {
    for (let index = 0; index < this.words[choices + Choice.Count]; index++)
      if (this.portIndexOf(choices, index) === portIndex) return index;
    return -1;
  }

  private share(list: readonly number[]): number {
    const key = list.join();
    const known = this.positionOfKey.get(key);
    if (known !== undefined) return known;
    const position = this.usedWords + 1;
    this.usedWords = position + list.length;
    if (this.usedWords > this.words.length) {
      const old = this.words;
      this.words = new Int32Array(2 * this.usedWords);
      this.words.set(old);
    }
    this.words[position - 1] = list.length;
    this.words.set(list, position);
    this.positionOfKey.set(key, position);
    return position;
  }
}
