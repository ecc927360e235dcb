import type { Roofline } from '../../../workload/models/roofline.js';
import { countAttentionFlops, countWeights, meanContextTokens } from '../../../workload/models/transformer.js';
import { buildChunkLayers, joinParts, type LayerGroup, totalPs } from './passes.js';
import { buildAgenda, listStageChunks } from './pipeline.js';
import { listCopies } from './replicas.js';
import type { TrainingSettings } from './settings.js';

/** On one accelerator. */
export interface Footprint {
  readonly weightBytes: number;
  readonly gradientBytes: number;
  readonly optimizerBytes: number;
  readonly activationBytes: number;
}

/** For a weight: its 16-bit copy; Adam's 32-bit copy and two moments; and what an update reads and writes, with clipping. */
const WEIGHT_BYTES = { held: 2, optimizer: 12, update: 38 };
const UPDATE_KERNELS = 20;
/** With sharded weights, the layer at work and the next are held whole. */
const WHOLE_LAYERS = 2;

export function sumFootprintBytes({ weightBytes, gradientBytes, optimizerBytes, activationBytes }: Footprint): number {
  return weightBytes + gradientBytes + optimizerBytes + activationBytes;
}

function countOwnWeights(settings: TrainingSettings, part: LayerGroup): number {
  return listCopies(settings).reduce((sum, { weightsOf: held, shards }) => sum + held(part) / shards, 0);
}

export function updatePs(settings: TrainingSettings, roofline: Roofline, held: LayerGroup): number {
  return roofline.streamPs(WEIGHT_BYTES.update * countOwnWeights(settings, held), UPDATE_KERNELS);
}

function estimateStageFootprint(
  settings: TrainingSettings,
  layers: readonly LayerGroup[][],
  chunks: readonly LayerGroup[],
  stage: number,
): Footprint {
  const { zero, gradientBytes } = settings;
  const held = joinParts(listStageChunks(settings, stage).map((chunk) => chunks[chunk]));
  const largest = Math.max(
    0,
    ...listStageChunks(settings, stage).flatMap((chunk) =>
      layers[chunk].map((part) => part.commonWeights + part.routedWeights),
    ),
  );
  const [all, own] = [held.commonWeights + held.routedWeights, countOwnWeights(settings, held)];
  const sharded = Math.min(all, own + WHOLE_LAYERS * largest);
  let [keptBytes, peakBytes] = [0, 0];
  for (const { forward, backward } of buildAgenda(settings, stage)) {
    keptBytes += forward ? chunks[forward.chunk].keptBytes : 0;
    peakBytes = Math.max(peakBytes, keptBytes);
    keptBytes -= backward ? chunks[backward.chunk].keptBytes : 0;
  }
  return {
    weightBytes: WEIGHT_BYTES.held * (zero === 3 ? sharded : all),
    gradientBytes: gradientBytes * (zero >= 2 ? sharded : all),
    optimizerBytes: WEIGHT_BYTES.optimizer * own,
    activationBytes: peakBytes + held.workingBytes,
  };
}

/** Of the fullest stage, at its peak. */
export function estimateFootprint(settings: TrainingSettings, roofline: Roofline): Footprint {
  const layers = buildChunkLayers(settings, roofline);
  const chunks = layers.map(joinParts);
  return Array.from({ length: settings.pp }, (_, stage) =>
    estimateStageFootprint(settings, layers, chunks, stage),
  ).reduce((fullest, other) => (sumFootprintBytes(other) > sumFootprintBytes(fullest) ? other : fullest));
}

/** About how long a step would take if communication cost nothing: the busiest stage's work, and the pipeline's filling. */
export function computeOnlyPs(settings: TrainingSettings, roofline: Roofline): number {
  const { pp, microBatches, virtualStages, schedule } = settings;
  const chunks = buildChunkLayers(settings, roofline).map(joinParts);
  const stages = Array.from({ length: pp }, (_, stage) =>
    joinParts(listStageChunks(settings, stage).map((chunk) => chunks[chunk])),
  );
  const batchesPs = stages.map(
    ({ forward, backward, weights }) =>
      (totalPs(forward) + totalPs(backward) + totalPs(weights)) / (schedule === 'dualpipe' ? 2 : 1),
  );
  const [mostPs, allPs] = [Math.max(...batchesPs), batchesPs.reduce((sum, batchPs) => sum + batchPs)];
  const fillPs = (allPs - mostPs) / (schedule === 'dualpipe' ? 2 : virtualStages);
  return microBatches * mostPs + fillPs + updatePs(settings, roofline, stages[0]);
}

/** How a source counts a step's operations. */
export interface FlopsConvention {
  /** Only the scores that the causal mask leaves; all of them; or none. */
  readonly attention: 'causal' | 'full' | 'none';
  readonly recomputation: boolean;
}

/** Of one step, on all accelerators. Only matrix products count, and a backward pass is two forward ones. */
export function countStepFlops(settings: TrainingSettings, { attention, recomputation }: FlopsConvention): number {
  const { model, globalBatch, sequence, recompute, fusedAttention } = settings;
  const context = { causal: meanContextTokens(model, sequence), full: sequence, none: 0 }[attention];
  const [attending, multiplying] = [
    model.layers * context * countAttentionFlops(model),
    2 * countWeights(model).multiplied,
  ];
  const again = {
    none: 0,
    selective: fusedAttention ? 0 : attending,
    full: attending + multiplying - 2 * model.hidden * model.vocabulary,
  }[recomputation ? recompute : 'none'];
  return globalBatch * sequence * (3 * (attending + multiplying) + again);
}
