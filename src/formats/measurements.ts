import * as z from 'zod';
import { InputError } from '../core/errors.js';
import { parseBytes, parseRateGbps } from '../core/units.js';
import { parseCollectiveTimes } from './collective-times.js';
import type { NamedText } from './input.js';
import {
  amount,
  boundedList,
  caseless,
  describeIssue,
  measure,
  name,
  parseJsonAs,
  respelt,
  whole,
  word,
} from './json.js';
import { quoted } from './words.js';

const variables = respelt(
  (key) => key.toUpperCase(),
  z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()], 'expected text or a number')),
);

/** Only what predictions and their scoring read. Other keys are passed over. */
const runSchema = z.object({
  id: word.min(1),
  collective: name,
  gpu: word,
  nodes: whole,
  gpus_per_node: whole,
  ranks: whole.refine((ranks) => ranks > 1, 'expected two or more'),
  scale_up: word.nullish(),
  scale_up_domain_ranks: whole.nullish(),
  fabric: word.nullish(),
  nics_per_node: amount.nullish(),
  nic_gbps: measure(parseRateGbps).nullish(),
  algorithm: word.nullish(),
  nvls: word.nullish(),
  sharp: z.boolean().nullish(),
  launch: name.nullish(),
  gpus_per_thread: whole.nullish(),
  dtype: name.nullish(),
  env: variables.nullish(),
  grade: word.nullish(),
  suspect_sizes: z.array(measure(parseBytes)).nullish(),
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

const listed = boundedList(caseless(z.looseObject({ id: runSchema.shape.id })), 1);
const fileSchema = z.preprocess(
  (data) => (Array.isArray(data) ? { runs: data } : data),
  caseless(z.object({ runs: listed })),
);

/** By id: a set-up, or what is wrong with it. */
function parseSetups(source: NamedText): Map<string, MeasuredSetup | string> {
  const setups = new Map<string, MeasuredSetup | string>();
  const schema = caseless(runSchema);
  for (const run of parseJsonAs(source, fileSchema).runs) {
    if (setups.has(run.id)) throw new InputError(`${source.file}: two runs have the id ${quoted(run.id)}.`);
    const checked = schema.safeParse(run);
    setups.set(run.id, checked.success ? checked.data : describeIssue(checked.error));
  }
  return setups;
}

/** Joins `runs.json` and `collectives.csv`. Rows of size 0, which nccl-tests prints, are no measurements. */
export function parseMeasurements(setupsText: NamedText, timesText: NamedText): Measurements {
  const setups = parseSetups(setupsText);
  const rowsById = new Map([...setups.keys()].map((id): [string, MeasuredRun['rows']] => [id, []]));
  for (const { id, ...row } of parseCollectiveTimes(timesText)) {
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
