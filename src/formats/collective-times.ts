import { parse } from 'csv-parse/browser/esm/sync';
import { errorMessage, InputError, named } from '../core/errors.js';
import { formatCount, shortened } from '../core/format.js';
import { PS_PER_US, parseTimePs } from '../core/units.js';
import { type NamedText, oversizeError } from './input.js';
import { splitTextLines } from './lines.js';
import { parseMeasure, parseWholeSize, withoutDoubtfulComma } from './numbers.js';
import { quoted } from './words.js';

interface TimeRecord {
  readonly id: string;
  readonly sizeBytes: number;
  /** NaN where the file has no time. */
  readonly timeUs: number;
}

interface Cells {
  readonly record: string[];
  readonly info: { readonly lines: number };
}

const COLUMNS = ['run_id', 'size_bytes', 'time_us'];
const DELIMITERS = [',', ';', '\t'];
const NO_TIME = /^(#?N\/A|NA|NaN|null|-)?$/i;
const MOST_BYTES = 10e6;
const MOST_LINES = 200_000;

/** The rows from the header on. Spreadsheets may put a title above it, and choose their own delimiter. */
function parseCells({ text, file }: NamedText): Cells[] {
  if (text.length > MOST_BYTES) throw oversizeError(file, MOST_BYTES);
  const lines: string[] = [];
  let header: string | undefined;
  for (const [line, number] of splitTextLines(text, file)) {
    if (number > MOST_LINES) throw new InputError(`${file}: expected at most ${formatCount(MOST_LINES)} lines.`);
    if (/run[_ -]id/i.test(line) && /size[_ -]bytes/i.test(line) && !/^\s*#/.test(line)) header ??= line;
    if (header !== undefined) lines[number - 1] = line;
  }
  if (header === undefined) throw new InputError(`${file}: expected a header with the columns ${COLUMNS.join(', ')}.`);
  try {
    return parse(lines.join('\n'), {
      delimiter: DELIMITERS.find((delimiter) => header.trim().includes(delimiter)),
      bom: true,
      trim: true,
      info: true,
      relax_column_count: true,
      comment: '#',
      comment_no_infix: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    }) as unknown as Cells[];
  } catch (error) {
    throw new InputError(`${file}: ${errorMessage(error)}.`);
  }
}

function parseSizeBytes(cell: string): number {
  if (!/e\+/i.test(cell)) return parseWholeSize(cell, 0);
  throw new InputError(`expected a whole number of bytes; got ${quoted(cell)}, which a spreadsheet may have rounded.`);
}

function parseTimeUs(cell: string): number {
  if (NO_TIME.test(cell)) return NaN;
  return parseMeasure(withoutDoubtfulComma(cell), (time) => parseTimePs(time) / PS_PER_US) || NaN;
}

/** Reads a `collectives.csv`. */
export function parseCollectiveTimes(source: NamedText): TimeRecord[] {
  const [header, ...rows] = parseCells(source);
  if (rows.length === 0) throw new InputError(`${source.file}: expected a row for each run and size; there is none.`);
  const names = header.record.map((name) => name.toLowerCase().replace(/[ -]/g, '_'));
  // A spreadsheet may add empty columns. Cells under those are too many, as a comma inside a number makes them.
  while (names.at(-1) === '') names.pop();
  // A file of sizes alone asks for predictions.
  const odd = COLUMNS.slice(0, names.length === 2 ? 2 : undefined).find(
    (column) => names.filter((name) => name === column).length !== 1,
  );
  if (odd !== undefined)
    throw new InputError(`${source.file}: expected one column named ${odd}; got ${shortened(names.join(', '))}.`);
  const places = COLUMNS.map((column) => names.indexOf(column));
  return rows.map(({ record, info }) =>
    named(`${source.file}:${info.lines}`, () => {
      const [id, size, time] = places.map((place) => record[place] ?? '');
      if (record.slice(names.length).some(Boolean))
        throw new InputError(`expected ${names.length} cells; got ${record.length}. Write numbers as 1234.5.`);
      if (id === '') throw new InputError('expected a run_id.');
      return {
        id,
        sizeBytes: named('size_bytes', () => parseSizeBytes(size)),
        timeUs: named('time_us', () => parseTimeUs(time)),
      };
    }),
  );
}
