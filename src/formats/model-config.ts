import * as z from 'zod';
import { InputError } from '../core/errors.js';
import { shortened } from '../core/format.js';
import { didYouMean } from '../core/suggest.js';
import type { Experts, Transformer } from '../workload/models/transformer.js';
import { boundedList, parseJsonAs, respelt, wholeFrom } from './json.js';
import { lowerCase, quoted } from './words.js';

const MOST_COUNT = 2 ** 24;
/** As in a scenario's own model. */
const MOST_LAYERS = 4096;

/** The keys of a Hugging Face `config.json`. */
class Config {
  constructor(
    private readonly values: Record<string, unknown>,
    private readonly file: string,
  ) {}

  read<Value>(key: string, type: z.ZodType<Value>, expected: string, usual?: Value): Value {
    const given = this.values[key] ?? usual;
    const checked = type.safeParse(given);
    if (checked.success) return checked.data;
    throw new InputError(
      `${this.file}: ${key}: expected ${expected}; got ${shortened(JSON.stringify(given) ?? 'nothing')}.`,
    );
  }

  count(key: string, usual?: number, most = MOST_COUNT): number {
    const least = usual === 0 ? 0 : 1;
    return this.read(key, wholeFrom(least, most), `a whole number from ${least} to ${most}`, usual);
  }

  flag(key: string, usual: boolean): boolean {
    return this.read(key, z.boolean(), 'true or false', usual);
  }
}

/** What a family has beyond, or in place of, Llama's keys. */
type Family = (config: Config, layers: number) => Partial<Transformer>;

function readExperts(config: Config, countKey: string, widthKey: string, more: Partial<Experts> = {}): Experts {
  const [count, width, perToken] = [countKey, widthKey, 'num_experts_per_tok'].map((key) => config.count(key));
  return { count, width, perToken, shared: 0, groups: 1, groupsPerToken: 1, denseLayers: [], ...more };
}

function layersWhere(layers: number, holds: (layer: number) => boolean): number[] {
  return [...new Array(layers).keys()].filter(holds);
}

function readWindow(config: Config, layerShare: number): Partial<Transformer> {
  const tokens = config.count('sliding_window', 0);
  return tokens > 0 ? { window: { tokens, layerShare } } : {};
}

const plain: Family = () => ({});

const mistral: Family = (config) => readWindow(config, 1);

const mixtral: Family = (config) => ({
  ...readWindow(config, 1),
  experts: readExperts(config, 'num_local_experts', 'intermediate_size'),
});

const qwenExperts: Family = (config, layers) => {
  const step = config.count('decoder_sparse_step', 1);
  const dense = config.read('mlp_only_layers', boundedList(wholeFrom(0), 0, MOST_LAYERS), 'a list of layers', []);
  const denseLayers = layersWhere(layers, (layer) => dense.includes(layer) || (layer + 1) % step !== 0);
  return { experts: readExperts(config, 'num_experts', 'moe_intermediate_size', { denseLayers }) };
};

const deepseek: Family = (config, layers) => {
  const [first, step] = [config.count('first_k_dense_replace', 0), config.count('moe_layer_freq', 1)];
  return {
    latent: {
      queryRank: config.count('q_lora_rank', 0),
      kvRank: config.count('kv_lora_rank'),
      plainWidth: config.count('qk_nope_head_dim'),
      rotaryWidth: config.count('qk_rope_head_dim'),
      valueWidth: config.count('v_head_dim'),
    },
    experts: readExperts(config, 'n_routed_experts', 'moe_intermediate_size', {
      shared: config.count('n_shared_experts', 0),
      groups: config.count('n_group', 1),
      groupsPerToken: config.count('topk_group', 1),
      denseLayers: layersWhere(layers, (layer) => layer < first || layer % step !== 0),
    }),
  };
};

const llama4: Family = (config, layers) => {
  const step = config.count('interleave_moe_layer_step', 1);
  const denseLayers = layersWhere(layers, (layer) => (layer + 1) % step !== 0);
  const chunk = config.count('attention_chunk_size', 0);
  return {
    ffn: config.count('intermediate_size_mlp'),
    // Three layers in four attend within a chunk, of which a token sees half on average.
    ...(chunk > 0 && { window: { tokens: Math.ceil(chunk / 2), layerShare: 3 / 4 } }),
    experts: readExperts(config, 'num_local_experts', 'intermediate_size', { shared: 1, denseLayers }),
  };
};

const FAMILIES: ReadonlyMap<string, Family> = new Map(
  Object.entries({
    llama: plain,
    qwen2: plain,
    qwen3: plain,
    mistral,
    mixtral,
    llama4,
    llama4_text: llama4,
    qwen3_moe: qwenExperts,
    deepseek_v2: deepseek,
    deepseek_v3: deepseek,
    kimi_k2: deepseek,
    gpt_neox: () => ({ gated: false }),
    gpt_oss: (config, layers) => ({ ...mixtral(config, layers), ...readWindow(config, 1 / 2) }),
  } satisfies Record<string, Family>),
);

const notAnObject = "expected a model's config.json, which is one JSON object";
const fileSchema = respelt(
  lowerCase,
  z.looseObject({ text_config: respelt(lowerCase, z.looseObject({})).nullish() }, notAnObject),
);

/** Reads a Hugging Face `config.json`. */
export function parseModelConfig(text: string, file: string): Transformer {
  const values = parseJsonAs({ text, file }, fileSchema);
  const config = new Config({ ...values, ...values.text_config }, file);
  const name = config.read('model_type', z.string().trim().toLowerCase(), "the model's family");
  const family = FAMILIES.get(name);
  if (family === undefined) {
    const known = [...FAMILIES.keys()];
    throw new InputError(
      `${file}: unknown model family ${quoted(name)}; expected one of ${known.join(', ')}.${didYouMean(shortened(name), known)} Any other model can be given by its shape: model: { layers: ..., hidden: ... }.`,
    );
  }
  const layers = config.count('num_hidden_layers', undefined, MOST_LAYERS);
  const [hidden, heads] = [config.count('hidden_size'), config.count('num_attention_heads')];
  return {
    name,
    layers,
    hidden,
    heads,
    gated: true,
    kvHeads: config.count('num_key_value_heads', heads),
    headWidth: config.count('head_dim', Math.floor(hidden / heads)),
    ffn: config.count('intermediate_size'),
    vocabulary: config.count('vocab_size'),
    tiedEmbeddings: config.flag('tie_word_embeddings', false),
    ...family(config, layers),
  };
}
