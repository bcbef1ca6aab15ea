// What a model's `config.json` or GGUF metadata says of it, under one set of names.
import type { Checkpoint } from '../../model/checkpoint';
import { isDetailList, isDetailMap, type Detail, type DetailMap } from '../../model/detail';

/** Each size under the keys that libraries give it. GGUF's stand without their leading architecture. */
const SIZE_KEYS = {
  layers: 'num_hidden_layers n_layer n_layers num_layers encoder_layers block_count',
  decoderLayers: 'num_decoder_layers decoder_layers decoder_block_count',
  width: 'hidden_size n_embd d_model dim embedding_length',
  heads:
    'num_attention_heads n_head n_heads num_heads encoder_attention_heads attention.head_count',
  keyHeads: 'num_key_value_heads n_kv_heads attention.head_count_kv',
  headSize: 'head_dim d_kv attention.key_length',
  inner: 'intermediate_size n_inner d_ff hidden_dim feed_forward_length',
  vocabulary: 'vocab_size',
  context: 'max_position_embeddings n_positions max_target_positions block_size context_length',
  experts: 'num_local_experts num_experts n_routed_experts expert_count',
  activeExperts: 'num_experts_per_tok experts_per_token expert_used_count',
};

export type SizeName = keyof typeof SIZE_KEYS;

export interface Settings extends Partial<Readonly<Record<SizeName, number>>> {
  /** Where they stand: `config.json`, `GGUF`, `model_args`. */
  readonly source?: string;
  /** `model_type`, or GGUF's or timm's `architecture`. */
  readonly type?: string;
  /** The class that was saved, such as `LlamaForCausalLM`. */
  readonly className?: string;
  readonly activation?: string;
  readonly tied?: boolean;
  /** Attention and the feed-forward part read the same input, as in GPT-NeoX. */
  readonly parallel?: boolean;
  readonly hasPrunedHeads?: boolean;
  readonly quantisation?: string;
}

/** Beside Hugging Face's and Meta's files, training scripts keep settings under these keys. */
const HOLDERS = ['config.json', 'params.json', 'model_args', 'config', 'hyper_parameters'];

type Lookup = (key: string) => Detail | undefined;

function lookupIn(details: DetailMap): [source: string, Lookup] | undefined {
  const architecture = details.get('general.architecture');
  if (typeof architecture === 'string')
    return [
      'GGUF',
      (key) => details.get(`${architecture}.${key}`) ?? details.get(`general.${key}`),
    ];
  for (const source of HOLDERS) {
    const config = details.get(source);
    if (!isDetailMap(config)) continue;
    // A model that also sees or hears keeps its language model's settings apart.
    const text = config.get('text_config');
    return [source, (key) => (isDetailMap(text) ? text.get(key) : undefined) ?? config.get(key)];
  }
  return undefined;
}

const isSize = (value: Detail | undefined): value is number =>
  Number.isInteger(value) && Number(value) > 0;
const isText = (value: Detail | undefined): value is string => typeof value === 'string';
const isFlag = (value: Detail | undefined): value is boolean => typeof value === 'boolean';

function quantisationIn(config: Detail | undefined): string | undefined {
  if (!isDetailMap(config)) return undefined;
  const bits = config.get('load_in_4bit') ? 4 : config.get('load_in_8bit') ? 8 : config.get('bits');
  const words = [config.get('quant_method'), isSize(bits) ? `${bits}-bit` : null];
  return words.filter(isText).join(' ') || undefined;
}

export function settingsOf({ details }: Pick<Checkpoint, 'details'>): Settings {
  const [source, lookup] = lookupIn(details) ?? [];
  if (!lookup) return {};
  const all = (keys: string): (Detail | undefined)[] => keys.split(' ').map(lookup);
  const [classes, pruned] = all('architectures pruned_heads');
  return {
    ...Object.fromEntries(
      Object.entries(SIZE_KEYS).map(([name, keys]) => [name, all(keys).find(isSize)]),
    ),
    source,
    type:
      source === 'GGUF' || source === 'config.json'
        ? all('model_type architecture').find(isText)
        : undefined,
    className: isDetailList(classes) ? classes.find(isText) : undefined,
    activation: all(
      'hidden_activation hidden_act activation_function dense_act_fn activation',
    ).find(isText),
    tied: all('tie_word_embeddings').find(isFlag),
    parallel: all('use_parallel_residual').find(isFlag),
    hasPrunedHeads: isDetailMap(pruned) && pruned.size > 0,
    quantisation: quantisationIn(lookup('quantization_config')),
  };
}
