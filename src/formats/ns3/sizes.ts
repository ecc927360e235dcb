import { InputError } from '../../core/errors.js';
import { counted } from '../../core/format.js';
import type { SizePoint } from '../../workload/flow-sizes.js';
import type { InputFile } from '../input.js';
import { forEachLine } from '../lines.js';
import { parsePlainNumber, parseSize, withoutDoubtfulComma } from '../numbers.js';

const MOST_POINTS = 100_000;

export interface SizeCurve {
  readonly points: SizePoint[];
  readonly warnings: string[];
}

/** Reads lines of bytes and cumulative percent. A curve that ends at 1 is one of shares. */
export async function readSizeCurve(file: InputFile): Promise<SizeCurve> {
  const points: SizePoint[] = [];
  let place = file.name;
  await forEachLine(file, (line) => {
    const { length } = line.words;
    if (length !== 2) {
      line.refuse(
        `expected a size in bytes and a cumulative percentage; got ${counted(length, 'word')}.${length < 2 ? ' Is the file truncated?' : ''}`,
      );
    }
    const bytes = line.parsed('size', parseSize);
    const cumulative = line.parsed('percentage', (word) => parsePlainNumber(withoutDoubtfulComma(word)));
    const [point, before] = [{ bytes, cumulative }, points.at(-1)];
    if (before && (point.bytes < before.bytes || point.cumulative < before.cumulative))
      line.refuse('expected sizes and percentages that never fall. The file is out of order, or truncated.');
    if (points.push(point) > MOST_POINTS) line.refuse(`expected at most ${counted(MOST_POINTS, 'point')}.`);
    place = line.place;
  });
  const { bytes, cumulative: whole } = points.at(-1) ?? { bytes: 0, cumulative: 0 };
  if (whole !== 100 && whole !== 1) {
    throw new InputError(
      `${place}: expected the curve to end at 100 percent, or at 1; it ends at ${whole}.${whole < 100 ? ' Is the file truncated?' : ''}`,
    );
  }
  if (bytes < 1) throw new InputError(`${place}: expected sizes in bytes; the largest is ${bytes}.`);
  return {
    points: points.map((point) => ({ bytes: point.bytes, cumulative: point.cumulative / whole })),
    warnings: whole === 1 ? [`${place}: the curve ends at 1, so it is read as shares, not as percentages.`] : [],
  };
}
