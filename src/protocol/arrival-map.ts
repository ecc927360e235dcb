import { ahead } from './header.js';

/** Which packets have arrived: all before `expectedPsn`, and a ring of bits for those beyond it. */
export class ArrivalMap {
  outOfOrderCount = 0;
  private words: number[] = [0, 0, 0, 0];

  constructor(public expectedPsn: number) {}

  has(psn: number): boolean {
    return ahead(psn, this.expectedPsn) < 0 || (this.outOfOrderCount > 0 && (this.bitsFrom(psn) & 1) !== 0);
  }

  /** The packet must be new. */
  add(psn: number): void {
    if (psn !== this.expectedPsn) {
      while (this.wordsAhead(psn) >= this.words.length) this.grow();
      this.words[this.indexOf(psn)] |= 1 << psn;
      this.outOfOrderCount++;
      return;
    }
    let next = (psn + 1) | 0;
    while (this.outOfOrderCount > 0 && this.words[this.indexOf(next)] & (1 << next)) {
      this.words[this.indexOf(next)] ^= 1 << next;
      this.outOfOrderCount--;
      next = (next + 1) | 0;
    }
    this.expectedPsn = next;
  }

  /** Bit `i` is set if `psn + i` is held out of order. */
  bitsFrom(psn: number): number {
    const shift = psn & 31;
    const low = this.wordAt(psn) >>> shift;
    return shift === 0 ? low | 0 : low | (this.wordAt((psn + 32) | 0) << (32 - shift));
  }

  private wordAt(psn: number): number {
    const wordsAhead = this.wordsAhead(psn);
    return wordsAhead < 0 || wordsAhead >= this.words.length ? 0 : this.words[this.indexOf(psn)];
  }

  private wordsAhead(psn: number): number {
    return ahead(psn, this.expectedPsn & ~31) >> 5;
  }

  private indexOf(psn: number): number {
    return (psn >> 5) & (this.words.length - 1);
  }

  private grow(): void {
    const old = this.words;
    this.words = old.concat(old).fill(0);
    for (let offset = 0; offset < old.length; offset++) {
      const word = (this.expectedPsn >> 5) + offset;
      this.words[word & (this.words.length - 1)] = old[word & (old.length - 1)];
    }
  }
}
