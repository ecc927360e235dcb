/** A second of a software sender's packets: no path holds one back for longer. */
const WINDOW_PACKETS = 2 ** 16;
const WORDS = WINDOW_PACKETS / 32;

/** Lets each counter of one sender pass once, in any order. Counters are below 2^32, and do not wrap. */
export class ReplayWindow {
  private highestWord = -1;
  private readonly seen = new Int32Array(WORDS);

  /** False for a counter that has passed before, or is too old to tell. */
  admit(counter: number): boolean {
    const word = counter >>> 5;
    if (word <= this.highestWord - WORDS) return false;
    for (let stale = Math.max(this.highestWord + 1, word - WORDS + 1); stale <= word; stale++)
      this.seen[stale % WORDS] = 0;
    this.highestWord = Math.max(this.highestWord, word);
    const before = this.seen[word % WORDS];
    this.seen[word % WORDS] |= 1 << counter;
    return this.seen[word % WORDS] !== before;
  }
}
