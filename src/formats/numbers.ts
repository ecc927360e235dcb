// Numbers in other tools' files: `1024`, `1,024` and `1.024e3` are one number. Callers add the place to a complaint.
import { InputError } from '../core/errors.js';
import { formatCount } from '../core/format.js';
import { parseBytes, splitQuantity } from '../core/units.js';
import { quoted } from './words.js';

export const MAX_MESSAGE_BYTES = 1e15;
const LONGEST_NUMBER = 100;

function parseAmountAndUnit(word: string): { amount: number; unit: string } {
  const parts = word.length > LONGEST_NUMBER ? undefined : splitQuantity(word);
  if (parts !== undefined) return parts;
  const advice = /^\d[\d.]*,\d/.test(word) ? ' A comma may only part thousands: write a fraction as 1.5.' : '';
  throw new InputError(`expected a number that is not negative; got ${quoted(word)}.${advice}`);
}

export function parsePlainNumber(word: string): number {
  const { amount, unit } = parseAmountAndUnit(word);
  if (unit === '') return amount;
  throw new InputError(`expected a plain number, without a unit; got ${quoted(word)}.`);
}

export function parseWholeNumber(word: string, least: number, most = Number.MAX_SAFE_INTEGER): number {
  const value = parsePlainNumber(word);
  if (word.endsWith('.000') && value >= 1 && value < 1000)
    throw new InputError(`${quoted(word)} could be ${value} or ${1000 * value}. Write one of those.`);
  if (value > most) throw new InputError(`expected at most ${formatCount(most)}; got ${quoted(word)}.`);
  if (Number.isInteger(value) && value >= least) return value;
  throw new InputError(`expected a whole number from ${least} up; got ${quoted(word)}.`);
}

/** A plain number is in the format's own unit. `convert` gives that of one with another. */
export function parseMeasure(word: string, convert: (quantity: string) => number): number {
  const { amount, unit } = parseAmountAndUnit(word);
  // Dividing by a unit's scale can leave an error in the last bit.
  return unit === '' ? amount : Number(convert(word).toPrecision(15));
}

/** For a value that usually has a fraction, where `2,001` is as likely to have a decimal comma. */
export function withoutDoubtfulComma(word: string): string {
  if (!/^[1-9]\d{0,2},\d{3}(?![\d,.])/.test(word)) return word;
  throw new InputError(
    `${quoted(word)} could be ${word.replace(',', '')} or ${word.replace(',', '.')}. Write one of those.`,
  );
}

/** A size that may have a fraction. */
export function parseSize(word: string): number {
  const bytes = parseMeasure(word, parseBytes);
  if (bytes <= MAX_MESSAGE_BYTES) return bytes;
  throw new InputError(`expected at most 1000TB; got ${quoted(word)}.`);
}

export function parseWholeSize(word: string, leastBytes: number): number {
  const plain = parseAmountAndUnit(word).unit === '' ? word : String(parseBytes(word));
  return parseWholeNumber(plain, leastBytes, MAX_MESSAGE_BYTES);
}
