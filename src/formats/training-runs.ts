import * as z from 'zod';
import { InputError } from '../core/errors.js';
import type { NamedText, SkippedRun } from './measurements.js';
import { amount, parseJson, reasonOf, whole, word } from './measurements.js';

const [maybeWhole, maybeAmount] = [whole.nullish(), amount.nullish()];
const figures = z.record(z.string(), z.unknown()).nullish();
const named = { id: word.min(1), series: word.nullish(), measured: figures, derived: figures };

/** Only what predictions and their scoring read. Other keys are passed over. */
const runSchema = z.object({
  ...named,
  model: z.object({
    ...{
      name: word.nullish(),
      layers: whole,
      hidden: whole,
      heads: whole,
      vocab: whole,
      gated_ffn: z.boolean().nullish(),
    },
    ...{ kv_heads: maybeWhole, head_dim: maybeWhole, ffn: maybeAmount, dense_layers: maybeAmount },
    ...{ experts: maybeAmount, shared_experts: maybeAmount, top_k: maybeAmount, expert_ffn: maybeAmount },
    ...{ expert_groups: maybeWhole, groups_per_token: maybeWhole, q_lora_rank: maybeAmount, kv_lora_rank: maybeAmount },
    ...{ qk_nope_head_dim: maybeWhole, qk_rope_head_dim: maybeWhole, v_head_dim: maybeWhole },
  }),
  ...{
    gpu: word,
    gpus: whole,
    tp: maybeWhole,
    pp: maybeWhole,
    cp: maybeWhole,
    ep: maybeWhole,
    virtual_stages: maybeAmount,
  },
  ...{ global_batch: whole, micro_batch: maybeWhole, seq_len: whole, fsdp_group: maybeAmount },
  ...{ precision: word.toLowerCase().nullish(), recompute: word.toLowerCase().nullish() },
  ...{
    sequence_parallel: z.boolean().nullish(),
    fused_attention: z.boolean().nullish(),
    overlap: z.boolean().nullish(),
  },
  ...{ schedule: word.toLowerCase().nullish(), fabric: word.toLowerCase().nullish() },
});

const kernelSchema = z.object({
  ...named,
  kernel: z.enum(['normal', 'low-latency']),
  ep: whole,
  tokens_per_gpu: whole,
});

const seriesSchema = z.object({ cluster: word.nullish(), flops: word.nullish(), sources: z.array(word).nullish() });

const listed = z.array(z.looseObject({ id: named.id })).default([]);
const fileSchema = z.object({
  series: z.record(z.string(), seriesSchema).default({}),
  runs: listed,
  moe_kernels: listed,
});

export type Series = z.output<typeof seriesSchema>;
export type TrainingRun = z.output<typeof runSchema>;
export type ExchangeRun = z.output<typeof kernelSchema>;

export interface TrainingRuns {
  readonly series: Readonly<Record<string, Series | undefined>>;
  readonly runs: TrainingRun[];
  readonly exchanges: ExchangeRun[];
  /** Those whose set-up cannot be read. */
  readonly skipped: SkippedRun[];
}

/** A figure of a run, if it is there and above zero. */
export function figureOf({ measured, derived }: TrainingRun | ExchangeRun, key: string): number | undefined {
  return amount.safeParse(measured?.[key] ?? derived?.[key]).data || undefined;
}

/** Reads a `training.json`. */
export function parseTrainingRuns(source: NamedText): TrainingRuns {
  const checked = fileSchema.safeParse(parseJson(source));
  if (!checked.success) throw new InputError(`${source.file}: ${reasonOf(checked.error)}`);
  const { series, runs, moe_kernels: kernels } = checked.data;
  const ids = [...runs, ...kernels].map(({ id }) => id);
  if (ids.length === 0) throw new InputError(`${source.file}: expected runs or moe_kernels; there are none.`);
  const repeated = ids.find((id, index) => ids.indexOf(id) < index);
  if (repeated !== undefined) throw new InputError(`${source.file}: two runs have the id "${repeated}".`);
  const skipped: SkippedRun[] = [];
  const read = <Run>(all: typeof runs, schema: z.ZodType<Run>): Run[] =>
    all.flatMap((given) => {
      const run = schema.safeParse(given);
      if (!run.success) skipped.push({ id: given.id, reason: reasonOf(run.error) });
      return run.success ? [run.data] : [];
    });
  return { series, runs: read(runs, runSchema), exchanges: read(kernels, kernelSchema), skipped };
}
