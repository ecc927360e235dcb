/** From whole numbers to whole numbers, all below 2^31 - 1. A look-up reads one cache line, where a `Map` reads three. */
export class WholeMap {
  /** Pairs of a key plus 1, and its value. Open addressing, at most half full. */
  private words = new Int32Array(16);
  private size = 0;

  /** -1 if there is none. */
  get(key: number): number {
    const word = this.findWord(key);
    return this.words[word] === 0 ? -1 : this.words[word + 1];
  }

  /** The key must be new. */
  add(key: number, value: number): void {
    const old = this.words;
    if (4 * ++this.size > old.length) {
      this.words = new Int32Array(2 * old.length);
      for (let word = 0; word < old.length; word += 2) if (old[word] !== 0) this.put(old[word] - 1, old[word + 1]);
    }
    this.put(key, value);
  }

  private put(key: number, value: number): void {
    const word = this.findWord(key);
    this.words[word] = key + 1;
    this.words[word + 1] = value;
  }

  private findWord(key: number): number {
    const { words } = this;
    const mask = words.length - 2;
    let word = (Math.imul(key, 0x9e3779b1) >>> Math.clz32(mask)) & mask;
    while (words[word] !== key + 1 && words[word] !== 0) word = (word + 2) & mask;
    return word;
  }
}
