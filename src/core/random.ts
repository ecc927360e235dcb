const GOLDEN_RATIO = 0x9e3779b9 | 0;

/** A 32-bit bijection in which every input bit reaches every output bit. */
export function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

/** The key of one component's stream, so that no component's draws depend on another's. */
export function streamKey(seed: number, purpose: string, index = 0): number {
  let key = scramble(seed + GOLDEN_RATIO);
  for (let position = 0; position < purpose.length; position++) key = scramble(key + purpose.charCodeAt(position));
  return scramble(key + Math.imul(index, GOLDEN_RATIO));
}

/** A stream whose whole state is one word, for flat tables: keep `nextState`, and read it with `randomFraction`. */
export function nextState(state: number): number {
  return (state + GOLDEN_RATIO) | 0;
}

export function randomFraction(state: number): number {
  return (scramble(state) >>> 8) / 2 ** 24;
}

/** `randomFraction` gives whole multiples of this. */
export const FRACTION_STEP = 2 ** -24;

/** A seeded stream: the 128-bit "small fast counting" generator. */
export class Random {
  private first = 0;
  private second = 0;
  private third = 0;
  private counter = 1;

  constructor(key: number) {
    this.first = scramble(key);
    this.second = scramble(nextState(key));
    this.third = scramble(nextState(nextState(key)));
    for (let round = 0; round < 8; round++) this.bits();
  }

  /** 32 random bits, as a signed integer. */
  bits(): number {
    const result = (this.first + this.second + this.counter) | 0;
    this.counter = (this.counter + 1) | 0;
    this.first = this.second ^ (this.second >>> 9);
    this.second = (this.third + (this.third << 3)) | 0;
    this.third = (((this.third << 21) | (this.third >>> 11)) + result) | 0;
    return result;
  }

  /** Uniform in [0, 1). */
  fraction(): number {
    return (this.bits() >>> 0) / 2 ** 32;
  }

  /** A whole number in [0, bound). */
  below(bound: number): number {
    return (this.fraction() * bound) | 0;
  }

  exponential(mean: number): number {
    return -mean * Math.log(1 - this.fraction());
  }

  /** With a mean of 0 and a deviation of 1, by the Box-Muller transform. */
  /** @internal */
  normal(): number {
    return Math.sqrt(this.exponential(2)) * Math.cos(2 * Math.PI * this.fraction());
  }

  shuffle<T>(items: { length: number; [index: number]: T }): void {
    for (let index = items.length - 1; index > 0; index--) {
      const other = this.below(index + 1);
      [items[index], items[other]] = [items[other], items[index]];
    }
  }
}
