import type { Algorithm } from '../../../protocol/collective/collective.js';
import { ACTIVATION_BYTES, type Matmul, matmulFlops, type Roofline } from '../../../workload/models/roofline.js';
import { buildCall, Script } from '../../../workload/script/script.js';
import type { Footprint } from './estimate.js';
import { matmulPassesPs } from './passes.js';

/** A DLRM. Its tables are spread evenly over the ranks, and its dense layers are copied to each. */
interface Recommendation {
  readonly tables: number;
  readonly rows: number;
  readonly dimension: number;
  /** The rows of a table that one sample sums. */
  readonly lookups: number;
  /** Widths: from the dense features up; and after the features' products with each other. */
  readonly bottom: readonly number[];
  readonly top: readonly number[];
}

interface RecommendationSettings {
  readonly model: Recommendation;
  readonly ranks: number;
  readonly globalBatch: number;
  readonly gradientBytes: number;
  readonly overlaps: boolean;
  readonly dataAlgorithm: Algorithm | undefined;
}

/** Tables are kept at 32 bits, and updated in place. */
const TABLE_BYTES = 4;

function buildLayers(rows: number, widths: readonly number[]): Matmul[] {
  return widths.slice(1).map((columns, layer) => ({ rows, columns, depth: widths[layer] }));
}

function buildDenseLayers({
  model,
  ranks,
  globalBatch,
}: RecommendationSettings): Record<'bottom' | 'top' | 'products', Matmul[]> {
  const [samples, features] = [globalBatch / ranks, model.tables + 1];
  const joined = (features * (features - 1)) / 2 + model.bottom[model.bottom.length - 1];
  return {
    bottom: buildLayers(samples, model.bottom),
    top: buildLayers(samples, [joined, ...model.top]),
    products: [{ rows: features, columns: features, depth: model.dimension, count: samples }],
  };
}

export function countRecommendationWeights(settings: RecommendationSettings): { dense: number; tables: number } {
  const { bottom, top } = buildDenseLayers(settings);
  const { tables, rows, dimension } = settings.model;
  return {
    dense: [...bottom, ...top].reduce((sum, { columns, depth }) => sum + columns * depth, 0),
    tables: tables * rows * dimension,
  };
}

export function countRecommendationFlops(settings: RecommendationSettings): number {
  return (
    3 *
    settings.ranks *
    Object.values(buildDenseLayers(settings))
      .flat()
      .reduce((sum, matmul) => sum + matmulFlops(matmul), 0)
  );
}

export function estimateRecommendationFootprint(settings: RecommendationSettings): Footprint {
  const { dense, tables } = countRecommendationWeights(settings);
  const inputs = Object.values(buildDenseLayers(settings))
    .flat()
    .reduce((sum, { rows, depth, count = 1 }) => sum + count * rows * depth, 0);
  return {
    weightBytes: ACTIVATION_BYTES * dense + (TABLE_BYTES * tables) / settings.ranks,
    gradientBytes: settings.gradientBytes * dense,
    optimizerBytes: TABLE_BYTES * dense,
    activationBytes: 2 * ACTIVATION_BYTES * inputs,
  };
}

/** The bottom layers run while looked-up vectors, or their gradients, cross the network. */
export function buildRecommendationScript(settings: RecommendationSettings, roofline: Roofline): Script {
  const { model, globalBatch, gradientBytes, overlaps, dataAlgorithm: algorithm } = settings;
  const [script, ranks, { bottom, top, products }] = [
    new Script(),
    [...new Array(settings.ranks).keys()],
    buildDenseLayers(settings),
  ];
  const [lower, upper] = [bottom, [...products, ...top]].map((matmuls) =>
    matmulPassesPs(roofline, matmuls, gradientBytes),
  );
  const elements = (globalBatch / ranks.length) * model.tables * model.dimension;
  const tablesPs = (passes: number): number =>
    roofline.streamPs(elements * (passes * model.lookups * TABLE_BYTES + ACTIVATION_BYTES), 2);
  const exchange = [
    { call: buildCall('embedding', ranks, [ranks], 'alltoall', ACTIVATION_BYTES * elements), count: 1 },
  ];
  const { dense } = countRecommendationWeights(settings);
  const sum = [
    { call: buildCall('data', ranks, [ranks], 'all_reduce', gradientBytes * dense, { algorithm }), count: 1 },
  ];
  const beside = (calls: typeof sum, computePs: number, after: readonly number[]): readonly number[] => {
    const called = script.calls(calls, after);
    return [...called, ...script.compute(ranks, computePs, overlaps ? after : called)];
  };
  const joined = beside(exchange, lower.forward, script.compute(ranks, tablesPs(1), []));
  const judged = script.compute(ranks, upper.forward + upper.backward + upper.weights, joined);
  const summed = beside(sum, tablesPs(2), beside(exchange, lower.backward + lower.weights, judged));
  script.compute(ranks, roofline.streamPs(dense * (gradientBytes + 2 * TABLE_BYTES + ACTIVATION_BYTES), 1), summed);
  return script;
}
