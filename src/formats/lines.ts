import { InputError } from '../core/errors.js';
import { expectedOneOf } from '../core/suggest.js';
import { splitQuantity } from '../core/units.js';

/** The words of one line of a file, read from left to right. */
export class Line {
  private position = 0;

  constructor(
    /** Such as `flows.cm:12`. */
    readonly place: string,
    readonly words: readonly string[],
  ) {}

  get first(): string {
    return this.words[0];
  }

  /** The next word, without taking it. */
  get upcoming(): string | undefined {
    return this.words[this.position];
  }

  refuse(message: string): never {
    throw new InputError(`${this.place}: ${message}`);
  }

  word(): string {
    return this.words[this.position++] ?? '';
  }

  /** One of `keywords`, in any letter case. */
  keyword<Keyword extends string>(keywords: readonly Keyword[]): Keyword {
    const word = this.word();
    if (keywords.includes(word as Keyword)) return word as Keyword;
    return (
      keywords.find((keyword) => keyword.toLowerCase() === word.toLowerCase()) ??
      this.refuse(expectedOneOf(word, keywords))
    );
  }

  number(key: string): number {
    const word = this.word();
    const parts = splitQuantity(word);
    return parts?.unit === ''
      ? parts.amount
      : this.refuse(`${key}: expected a number that is not negative; got "${word}".`);
  }

  wholeNumber(key: string, least: number): number {
    const value = this.number(key);
    if (Number.isSafeInteger(value) && value >= least) return value;
    return this.refuse(`${key}: expected a whole number from ${least} up; got ${value}.`);
  }

  /** Reads the next word with a parser of ours, and adds the place to its complaint. */
  parsed<T>(key: string, parse: (word: string) => T): T {
    try {
      return parse(this.word());
    } catch (error) {
      if (error instanceof InputError) this.refuse(`${key}: ${error.message}`);
      throw error;
    }
  }

  end(): void {
    if (this.upcoming !== undefined) this.refuse(`expected the end of the line; got "${this.upcoming}".`);
  }
}

/** Nothing, for a line that is empty or only a comment. */
export function lineOf(text: string, file: string, number: number): Line | undefined {
  const content = text.split('#', 1)[0].trim();
  return content === '' ? undefined : new Line(`${file}:${number}`, content.split(/\s+/));
}

/** Any white space parts words, and `#` begins a comment anywhere. Empty lines are left out. */
export function* linesOf(text: string, file: string): Generator<Line> {
  let number = 0;
  for (const [, line] of text.matchAll(/([^#\r\n]*)[^\r\n]*(?:\r\n?|\n|$)/g)) {
    const content = line.trim();
    number++;
    if (content !== '') yield new Line(`${file}:${number}`, content.split(/\s+/));
  }
}
