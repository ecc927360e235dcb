import { InputError } from '../../core/errors.js';
import { PASSES, type Row, type SimaiWorkload } from './workload.js';

/** The rows from `first` up to `end`. */
export type MicroBatchSpan = readonly [first: number, end: number];

interface PipelinedRows {
  /** What a stage does once a step: before its micro-batches in the file, and after. */
  readonly opening: MicroBatchSpan;
  readonly closing: MicroBatchSpan;
  /** By virtual stage, then by micro-batch. */
  readonly chunks: readonly (readonly MicroBatchSpan[])[];
}

/** AICB writes about a dozen such rows. */
const MOST_ROWS_OUTSIDE = 256;

/** The longest run of `count` equal blocks, if there is one that leaves few rows outside. */
function repeatIn(keys: readonly string[], count: number): { first: number; period: number } | undefined {
  const leastRows = Math.max(count, keys.length - MOST_ROWS_OUTSIDE);
  for (let period = Math.floor(keys.length / count); period * count >= leastRows; period--) {
    let first = 0;
    for (let row = 0; row + period <= keys.length; row++) {
      if (row - first === (count - 1) * period) return { first, period };
      if (keys[row] !== keys[row + period]) first = row + 1;
    }
  }
  return undefined;
}

function formatRowKey(row: Row): string {
  return [row.name, ...PASSES.flatMap((pass) => [row[pass].collective, row[pass].bytes])].join(' ');
}

/** The file repeats its rows for each micro-batch, and inside those for each layer, but marks neither. */
export function findMicroBatches({ file, rows, header }: SimaiWorkload, virtualStages: number): PipelinedRows {
  const { ga: microBatches = 1, vpp: layerCount = 1 } = header;
  const keys = rows.map(formatRowKey);
  // With one micro-batch, only its layers tell it from what is done once a step.
  const onlyLayers = microBatches === 1 ? repeatIn(keys, layerCount) : undefined;
  const batch = onlyLayers ? { ...onlyLayers, period: layerCount * onlyLayers.period } : repeatIn(keys, microBatches);
  if (batch === undefined) {
    throw new InputError(
      `${file}: a pipeline needs to know each micro-batch's rows, but no block of rows comes ${microBatches} times in a row, as ga says.`,
    );
  }
  const layers = repeatIn(keys.slice(batch.first, batch.first + batch.period), layerCount);
  const units = layers ? layerCount : batch.period;
  const boundOf = (chunk: number): number => {
    if (chunk === 0 || chunk === virtualStages) return chunk === 0 ? 0 : batch.period;
    return (layers?.first ?? 0) + Math.round((chunk * units) / virtualStages) * (layers?.period ?? 1);
  };
  if (virtualStages > units) {
    throw new InputError(
      `${file}: ${virtualStages} virtual stages are more than the ${units} ${layers ? 'layers' : 'rows'} of a micro-batch. Set virtualStages.`,
    );
  }
  const chunks = Array.from({ length: virtualStages }, (_, chunk) =>
    Array.from({ length: microBatches }, (_, index): MicroBatchSpan => {
      const first = batch.first + index * batch.period;
      return [first + boundOf(chunk), first + boundOf(chunk + 1)];
    }),
  );
  return { opening: [0, batch.first], closing: [batch.first + microBatches * batch.period, rows.length], chunks };
}
