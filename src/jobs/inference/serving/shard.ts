import { sumOf } from '../../../core/sums.js';
import { buildLayerKernels, type LayerKernels } from '../../../workload/models/kernels.js';
import { ACTIVATION_BYTES, type Roofline } from '../../../workload/models/roofline.js';
import {
  countAttentionFlops,
  countCachedElements,
  countExpertLayers,
  type Transformer,
} from '../../../workload/models/transformer.js';

/** With `ep` above 1 a replica has that many accelerators, in tensor groups that each serve requests of their own. */
export interface Split {
  readonly tp: number;
  readonly ep: number;
}

export function countAccelerators({ tp, ep }: Split): number {
  return Math.max(tp, ep);
}

/** What one tensor group does in an iteration. A pair is a token and one that it attends to. */
export class Batch {
  promptTokens = 0;
  promptPairs = 0;
  /** Cached tokens that the prompts read. */
  promptContext = 0;
  decodeTokens = 0;
  decodePairs = 0;
  /** Tokens that it gives out. */
  sampledTokens = 0;

  get tokens(): number {
    return this.promptTokens + this.decodeTokens;
  }
}

const MOST_REMEMBERED = 2 ** 18;

/** One accelerator's part of a model: what it holds, and how long its kernels take. */
export class ModelShard {
  readonly weightBytes: number;
  /** Of one token, in all layers. */
  readonly cacheBytes: number;
  private readonly layerCounts: readonly [dense: number, withExperts: number];
  private readonly promptFlops: number;
  private readonly decodeFlops: number;
  private readonly layersPs = new Map<number, number>();

  constructor(
    readonly model: Transformer,
    readonly split: Split,
    readonly roofline: Roofline,
    cacheElementBytes: number,
  ) {
    const { layers, hidden, heads, vocabulary, tiedEmbeddings, experts, latent } = model;
    const { tp, ep } = split;
    this.layerCounts = [layers - countExpertLayers(model), countExpertLayers(model)];
    const weights = this.overLayers(1, (experts?.count ?? 0) / ep, 1, (kernels) =>
      sumOf([...kernels.split, ...kernels.others], ({ columns, depth, count = 1 }) => count * columns * depth),
    );
    this.weightBytes = roofline.format.bytes * (weights + ((tiedEmbeddings ? 1 : 2) * hidden * vocabulary) / tp);
    this.cacheBytes = layers * countCachedElements(model, tp) * cacheElementBytes;
    this.promptFlops = countAttentionFlops(model) / tp;
    // Decoding attends to the latent vectors themselves, and so need not expand them.
    this.decodeFlops = latent ? (2 * heads * (2 * latent.kvRank + latent.rotaryWidth)) / tp : this.promptFlops;
  }

  /** All but attention, for a group's `tokens` when its replica has `allTokens`. */
  matricesPs(tokens: number, allTokens: number, sampledTokens: number): number {
    const key = (allTokens * (allTokens + 1)) / 2 + tokens;
    let layersPs = this.layersPs.get(key);
    if (layersPs === undefined) {
      layersPs = this.timeLayers(tokens, allTokens);
      if (this.layersPs.size < MOST_REMEMBERED) this.layersPs.set(key, layersPs);
    }
    if (sampledTokens === 0) return layersPs;
    const { vocabulary, hidden } = this.model;
    return (
      layersPs + this.roofline.matmulPs({ rows: sampledTokens, columns: vocabulary / this.split.tp, depth: hidden })
    );
  }

  attentionPs({ promptTokens, promptPairs, promptContext, decodeTokens, decodePairs }: Batch): number {
    const { roofline, model } = this;
    const bytes = this.cacheBytes / model.layers;
    const promptPs = promptTokens && roofline.attentionPs(this.promptFlops * promptPairs, bytes * promptContext);
    const decodePs = decodeTokens && roofline.attentionPs(this.decodeFlops * decodePairs, bytes * decodePairs);
    return model.layers * (promptPs + decodePs);
  }

  /** Of each of a layer's two all-reduces. */
  reducedBytes(tokens: number): number {
    return tokens * this.model.hidden * ACTIVATION_BYTES;
  }

  /** Elements that an accelerator sends to experts in a layer, and gets back. It routes its part of its group's tokens. */
  routedElements(tokens: number): number {
    return Math.ceil(tokens / this.split.tp) * (this.model.experts?.perToken ?? 0) * this.model.hidden;
  }

  private timeLayers(tokens: number, allTokens: number): number {
    const { roofline } = this;
    const { count = 1, perToken = 1 } = this.model.experts ?? {};
    // A small batch reads only the experts that it meets; but some accelerator always has one to run.
    const metExperts = Math.max(1, (count / this.split.ep) * (1 - (1 - perToken / count) ** allTokens));
    const expertTokens = Math.max(metExperts, (allTokens * perToken) / this.split.ep);
    return this.overLayers(tokens, metExperts, expertTokens, ({ split, others, streamBytes, streamKernels }) =>
      [...split, ...others].reduce(
        (sumPs, matmul) => sumPs + roofline.matmulPs(matmul),
        roofline.streamPs(streamBytes, streamKernels),
      ),
    );
  }

  private overLayers(
    tokens: number,
    expertCount: number,
    expertTokens: number,
    measure: (kernels: LayerKernels) => number,
  ): number {
    const { tp, ep } = this.split;
    const experts = { count: expertCount, tp: ep > 1 ? 1 : tp, tokens: expertTokens };
    const share = { tokens, tp, sequenceParallel: false, experts };
    return sumOf(
      this.layerCounts,
      (layers, kind) => layers && layers * measure(buildLayerKernels(this.model, kind === 1, share)),
    );
  }
}
