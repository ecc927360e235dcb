import { parse } from 'csv-parse/browser/esm/sync';
import * as z from 'zod';
import type { KeyPath } from '../core/errors.js';
import { formatKeyPath, InputError, messageOf } from '../core/errors.js';

const whole = z.int().positive();

/** Only what predictions and their scoring read. Other keys are passed over. */
const runSchema = z.object({
  id: z.string().min(1),
  collective: z.string(),
  gpu: z.string(),
  nodes: whole,
  gpus_per_node: whole,
  ranks: whole.min(2),
  scale_up_domain_ranks: whole.nullish(),
  fabric: z.string().nullish(),
  nics_per_node: z.number().positive().nullish(),
  nic_gbps: z.number().positive().nullish(),
  algorithm: z.string().nullish(),
  nvls: z.string().nullish(),
  sharp: z.boolean().nullish(),
  launch: z.string().nullish(),
  dtype: z.string().nullish(),
  env: z.record(z.string(), z.unknown()).nullish(),
  grade: z.string().nullish(),
  suspect_sizes: z.array(z.number()).nullish(),
  source: z.string().nullish(),
});

/** A benchmark's set-up, as `runs.json` has it. */
export type MeasuredSetup = z.output<typeof runSchema>;

export interface MeasuredRun {
  readonly setup: MeasuredSetup;
  /** NaN where the file has no time. */
  readonly rows: { readonly sizeBytes: number; readonly timeUs: number }[];
}

function parseSetups(text: string, file: string): MeasuredSetup[] {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${file}: ${messageOf(error)}.`);
  }
  const checked = z.object({ runs: z.array(runSchema).min(1) }).safeParse(Array.isArray(data) ? { runs: data } : data);
  if (checked.success) return checked.data.runs;
  const [{ path, message }] = checked.error.issues;
  throw new InputError([file, formatKeyPath(path as KeyPath), message].filter(Boolean).join(': '));
}

function parseRecords(text: string, file: string): { record: Record<string, string>; info: { lines: number } }[] {
  const columns = (names: string[]): string[] => {
    const missing = ['run_id', 'size_bytes'].find((name) => !names.includes(name));
    if (missing !== undefined)
      throw new Error(`expected the columns run_id, size_bytes and time_us; there is no ${missing}`);
    return names;
  };
  try {
    return parse(text, { columns, bom: true, trim: true, skip_empty_lines: true, info: true });
  } catch (error) {
    throw new InputError(`${file}: ${messageOf(error)}.`);
  }
}

/** Joins `runs.json` and `collectives.csv`. */
export function parseMeasurements(
  setups: { text: string; file: string },
  times: { text: string; file: string },
): MeasuredRun[] {
  const runs = new Map<string, MeasuredRun>();
  for (const setup of parseSetups(setups.text, setups.file)) {
    if (runs.has(setup.id)) throw new InputError(`${setups.file}: two runs have the id "${setup.id}".`);
    runs.set(setup.id, { setup, rows: [] });
  }
  const records = parseRecords(times.text, times.file);
  if (records.length === 0) throw new InputError(`${times.file}: expected a row for each run and size; there is none.`);
  for (const {
    record: { run_id: id, size_bytes: size, time_us: time = '' },
    info,
  } of records) {
    const refuse = (reason: string): never => {
      throw new InputError(`${times.file}:${info.lines}: ${reason}`);
    };
    const run = runs.get(id) ?? refuse(`${setups.file} has no run "${id}".`);
    if (!/^\d+$/.test(size)) refuse(`expected a whole number of bytes; got "${size}".`);
    if (!/^(N\/A)?$/.test(time) && !(Number(time) >= 0 && Number(time) < Infinity))
      refuse(`expected a time in microseconds; got "${time}".`);
    if (Number(size) > 0) run.rows.push({ sizeBytes: Number(size), timeUs: Number(time) || NaN });
  }
  return [...runs.values()];
}
