import { parse } from 'csv-parse/browser/esm/sync';
import * as z from 'zod';
import type { KeyPath } from '../core/errors.js';
import { formatKeyPath, InputError, messageOf } from '../core/errors.js';

const DECIMAL = /^\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Scripts often write numbers as text. */
function unquoted(value: unknown): unknown {
  return typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value;
}

export const whole = z.preprocess(unquoted, z.int().positive());
export const amount = z.preprocess(unquoted, z.number().nonnegative());
export const word = z.string().trim();

/** Only what predictions and their scoring read. Other keys are passed over. */
const runSchema = z.object({
  id: word.min(1),
  collective: word,
  gpu: word,
  nodes: whole,
  gpus_per_node: whole,
  ranks: whole.refine((ranks) => ranks > 1, 'expected two or more'),
  scale_up: word.nullish(),
  scale_up_domain_ranks: whole.nullish(),
  fabric: word.nullish(),
  nics_per_node: amount.nullish(),
  nic_gbps: amount.nullish(),
  algorithm: word.nullish(),
  nvls: word.nullish(),
  sharp: z.boolean().nullish(),
  launch: word.toLowerCase().nullish(),
  gpus_per_thread: whole.nullish(),
  dtype: word.nullish(),
  env: z.record(z.string(), z.unknown()).nullish(),
  grade: word.nullish(),
  suspect_sizes: z.array(amount).nullish(),
  source: word.nullish(),
});

/** A benchmark's set-up, as `runs.json` has it. */
export type MeasuredSetup = z.output<typeof runSchema>;

export interface MeasuredRun {
  readonly setup: MeasuredSetup;
  /** NaN where the file has no time. */
  readonly rows: { readonly sizeBytes: number; readonly timeUs: number }[];
}

export interface SkippedRun {
  id: string;
  reason: string;
}

export interface Measurements {
  readonly runs: MeasuredRun[];
  /** Those that only one of the files has, or whose set-up cannot be read. */
  readonly skipped: SkippedRun[];
}

export interface NamedText {
  readonly text: string;
  readonly file: string;
}

interface TimeRecord {
  readonly id: string;
  readonly sizeBytes: number;
  readonly timeUs: number;
}

const COLUMNS = ['run_id', 'size_bytes', 'time_us'];
const DELIMITERS = [',', ';', '\t'];
const NO_TIME = /^(#?N\/A|NA|NaN|null|-)?$/i;

export function reasonOf({ issues: [{ path, message }] }: z.ZodError): string {
  return `${[formatKeyPath(path as KeyPath), message.replace('Invalid input: ', '')].filter(Boolean).join(': ')}.`;
}

export function parseJson({ text, file }: NamedText): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${file}: ${messageOf(error)}.`);
  }
}

/** By id: a set-up, or what is wrong with it. */
function parseSetups(source: NamedText): Map<string, MeasuredSetup | string> {
  const [data, { file }] = [parseJson(source), source];
  const listed = z
    .object({ runs: z.array(z.looseObject({ id: runSchema.shape.id })).min(1) })
    .safeParse(Array.isArray(data) ? { runs: data } : data);
  if (!listed.success) throw new InputError(`${file}: ${reasonOf(listed.error)}`);
  const setups = new Map<string, MeasuredSetup | string>();
  for (const run of listed.data.runs) {
    if (setups.has(run.id)) throw new InputError(`${file}: two runs have the id "${run.id}".`);
    const checked = runSchema.safeParse(run);
    setups.set(run.id, checked.success ? checked.data : reasonOf(checked.error));
  }
  return setups;
}

/** The rows from the header on. Spreadsheets may put a title above it, and choose their own delimiter. */
function parseCells({ text, file }: NamedText): { record: string[]; info: { lines: number } }[] {
  const lines = text.split(/\r*\n|\r/);
  const header = lines.findIndex((line) => /run_id/i.test(line) && /size_bytes/i.test(line));
  if (header < 0) throw new InputError(`${file}: expected a header with the columns ${COLUMNS.join(', ')}.`);
  try {
    return parse(lines.map((line, index) => (index < header ? '' : line)).join('\n'), {
      delimiter: DELIMITERS.find((delimiter) => lines[header].includes(delimiter)),
      ...{ bom: true, trim: true, info: true, relax_column_count: true, comment: '#', comment_no_infix: true },
      ...{ skip_empty_lines: true, skip_records_with_empty_values: true },
    }) as unknown as ReturnType<typeof parseCells>;
  } catch (error) {
    throw new InputError(`${file}: ${messageOf(error)}.`);
  }
}

function parseTimes(source: NamedText): TimeRecord[] {
  const [header, ...rows] = parseCells(source);
  if (rows.length === 0) throw new InputError(`${source.file}: expected a row for each run and size; there is none.`);
  const names = header.record.map((name) => name.toLowerCase());
  // A file of sizes alone asks for predictions.
  const odd = COLUMNS.slice(0, names.length === 2 ? 2 : undefined).find(
    (column) => names.filter((name) => name === column).length !== 1,
  );
  if (odd !== undefined)
    throw new InputError(`${source.file}: expected one column named ${odd}; got ${header.record.join(', ')}.`);
  return rows.map(({ record, info }) => {
    const refuse = (reason: string): never => {
      throw new InputError(`${source.file}:${info.lines}: ${reason}`);
    };
    const [id, size, time] = COLUMNS.map((column) => record[names.indexOf(column)] ?? '');
    if (record.slice(names.length).some(Boolean))
      refuse(`expected ${names.length} cells; got ${record.length}. Write numbers as 1234.5.`);
    if (id === '') refuse('expected a run_id.');
    if (!/^\d+(\.0)?$/.test(size) || !Number.isSafeInteger(Number(size)))
      refuse(`expected a whole number of bytes, in plain digits; got "${size}".`);
    if (!NO_TIME.test(time) && !(DECIMAL.test(time) && Number.isFinite(Number(time))))
      refuse(`expected a time in microseconds, such as 1234.5; got "${time}".`);
    return { id, sizeBytes: Number(size), timeUs: Number(time) || NaN };
  });
}

/** Joins `runs.json` and `collectives.csv`. Rows of size 0, which nccl-tests prints, are no measurements. */
export function parseMeasurements(setupsText: NamedText, timesText: NamedText): Measurements {
  const setups = parseSetups(setupsText);
  const rowsById = new Map([...setups.keys()].map((id): [string, MeasuredRun['rows']] => [id, []]));
  for (const { id, ...row } of parseTimes(timesText)) {
    if (!rowsById.has(id)) rowsById.set(id, []);
    if (row.sizeBytes > 0) rowsById.get(id)?.push(row);
  }
  const measurements: Measurements = { runs: [], skipped: [] };
  for (const [id, rows] of rowsById) {
    const setup = setups.get(id) ?? 'runs.json has no run of this id.';
    if (typeof setup === 'string') measurements.skipped.push({ id, reason: setup });
    else if (rows.length === 0) measurements.skipped.push({ id, reason: 'collectives.csv has no size for it.' });
    else measurements.runs.push({ setup, rows });
  }
  return measurements;
}
