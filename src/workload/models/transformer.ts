/** Attention whose keys and values pass through a narrow vector, as in DeepSeek. */
interface LatentAttention {
  /** 0 if queries are projected directly. */
  readonly queryRank: number;
  readonly kvRank: number;
  /** Of a head's queries and keys: the part without positions, and the part with them. */
  readonly plainWidth: number;
  readonly rotaryWidth: number;
  readonly valueWidth: number;
}

export interface Experts {
  readonly count: number;
  readonly perToken: number;
  readonly width: number;
  /** Experts of that width which every token passes. */
  readonly shared: number;
  /** A token's experts lie in at most `groupsPerToken` of so many equal groups. */
  readonly groups: number;
  readonly groupsPerToken: number;
  /** The layers that have a dense block instead, counted from 0. */
  readonly denseLayers: readonly number[];
}

/** A decoder-only language model. */
export interface Transformer {
  readonly name: string;
  readonly layers: number;
  readonly hidden: number;
  readonly heads: number;
  readonly kvHeads: number;
  readonly headWidth: number;
  /** Of a dense feed-forward block, which has three matrices if it is gated, and otherwise two. */
  readonly ffn: number;
  readonly gated: boolean;
  readonly vocabulary: number;
  readonly tiedEmbeddings: boolean;
  /** This share of the layers attends to at most so many tokens. */
  readonly window?: { readonly tokens: number; readonly layerShare: number };
  readonly latent?: LatentAttention;
  readonly experts?: Experts;
}

export function hasExpertsIn({ experts }: Transformer, layer: number): boolean {
  return experts !== undefined && !experts.denseLayers.includes(layer);
}

export function countExpertLayers(model: Transformer): number {
  return model.experts ? model.layers - model.experts.denseLayers.length : 0;
}

/** Of one head: its queries and keys, and its values. */
export function resolveHeadWidths({ latent, headWidth }: Transformer): { key: number; value: number } {
  return latent
    ? { key: latent.plainWidth + latent.rotaryWidth, value: latent.valueWidth }
    : { key: headWidth, value: headWidth };
}

function countAttentionWeights(model: Transformer): number {
  const { hidden, heads, kvHeads, headWidth, latent } = model;
  if (latent === undefined) return 2 * hidden * headWidth * (heads + kvHeads);
  const { queryRank, kvRank, plainWidth, rotaryWidth, valueWidth } = latent;
  const queries = hidden * queryRank + (queryRank || hidden) * heads * resolveHeadWidths(model).key;
  return queries + hidden * (kvRank + rotaryWidth) + heads * (kvRank * (plainWidth + valueWidth) + valueWidth * hidden);
}

function countFeedForwardWeights({ hidden, gated }: Transformer, width: number): number {
  return (gated ? 3 : 2) * hidden * width;
}

/** Of one layer: those that every token passes, and those of its routed experts. */
export function countLayerWeights(model: Transformer, hasExperts: boolean): { common: number; routed: number } {
  const { experts, hidden, ffn } = model;
  if (!hasExperts || experts === undefined)
    return { common: countAttentionWeights(model) + countFeedForwardWeights(model, ffn), routed: 0 };
  const expert = countFeedForwardWeights(model, experts.width);
  return {
    common: countAttentionWeights(model) + hidden * experts.count + experts.shared * expert,
    routed: experts.count * expert,
  };
}

/** In matrices, without norms and biases: all of them; those that one token meets; and those that multiply it. */
export function countWeights(model: Transformer): { total: number; active: number; multiplied: number } {
  const { layers, hidden, vocabulary, tiedEmbeddings, experts } = model;
  const [dense, sparse, expertLayers] = [
    countLayerWeights(model, false),
    countLayerWeights(model, true),
    countExpertLayers(model),
  ];
  const multipliedByAll = (layers - expertLayers) * dense.common + expertLayers * sparse.common + hidden * vocabulary;
  const lookedUp = tiedEmbeddings ? 0 : hidden * vocabulary;
  const routed = expertLayers * sparse.routed;
  const multiplied = multipliedByAll + (experts ? (routed * experts.perToken) / experts.count : 0);
  return { total: multipliedByAll + lookedUp + routed, active: multiplied + lookedUp, multiplied };
}

/** How many tokens the one at `position` attends to, as a mean over the layers. */
export function contextAt({ window }: Transformer, position: number): number {
  return position - (window ? window.layerShare * Math.max(0, position - window.tokens) : 0);
}

/** The mean of that over a sequence. */
export function meanContextTokens({ window }: Transformer, sequence: number): number {
  const beyond = window ? (window.layerShare * Math.max(0, sequence - window.tokens) ** 2) / sequence : 0;
  return (sequence - beyond) / 2;
}

/** In one layer, forward, for one token and one that it attends to. */
export function countAttentionFlops(model: Transformer): number {
  const { key, value } = resolveHeadWidths(model);
  return 2 * model.heads * (key + value);
}

/** What one of `tp` accelerators keeps of a token in one layer. A head, or a latent vector, cannot be split. */
export function countCachedElements({ latent, kvHeads, headWidth }: Transformer, tp: number): number {
  return latent ? latent.kvRank + latent.rotaryWidth : 2 * headWidth * Math.ceil(kvHeads / tp);
}
