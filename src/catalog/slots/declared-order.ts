// The order in which a model declares its parameters, where its file does not keep it.
import { groupBy } from '../../formats/paths';
import { naturalOrder } from '../../model/wording';

/** Siblings as the common implementations declare them. The first list that has all of a module's is its order. */
const CONVENTIONS = [
  'weight bias',
  'q_proj k_proj v_proj o_proj dense q_norm k_norm',
  'k_proj v_proj q_proj out_proj',
  'query key value',
  'q k v o relative_attention_bias',
  'q_lin k_lin v_lin out_lin',
  'to_q to_k to_v to_out',
  'c_attn c_proj',
  'c_fc c_proj',
  'query_key_value dense',
  'dense_h_to_4h dense_4h_to_h',
  'gate_proj up_proj down_proj',
  'base_layer lora_A lora_B lora_embedding_A lora_embedding_B lora_magnitude_vector',
  'self_attn mlp block_sparse_moe input_layernorm post_attention_layernorm pre_feedforward_layernorm post_feedforward_layernorm',
  'self_attn self_attn_layer_norm encoder_attn encoder_attn_layer_norm fc1 fc2 final_layer_norm',
  'ln_1 attn ln_2 mlp',
  'input_layernorm post_attention_layernorm attention mlp',
  'attention intermediate output',
  'attention sa_layer_norm ffn output_layer_norm',
  'self attention output',
  'dense LayerNorm',
  'word_embeddings position_embeddings token_type_embeddings LayerNorm',
  'wte wpe h ln_f',
  'embed_tokens layers norm final_layernorm',
  'embed_tokens embed_positions layers layernorm_embedding layer_norm',
  'embed_tokens embed_positions project_out project_in final_layer_norm layers',
  'block final_layer_norm',
  'SelfAttention EncDecAttention DenseReluDense layer_norm',
  'embed_in layers final_layer_norm',
  'embeddings encoder transformer layernorm pooler',
  'shared encoder decoder lm_head',
  'model transformer gpt_neox bert roberta distilbert vit pre_classifier classifier cls score qa_outputs lm_head embed_out',
].map((order) => order.split(' '));

/** Sorts `keys`, which are some of a module's `siblings`. Nothing where their order is not known. */
function inOrder(keys: string[], siblings: ReadonlySet<string>): string[] | undefined {
  if (keys.length < 2) return keys;
  const letters = new Set(keys.map((key) => key.replace(/\d+/, '#')));
  // Llama's `w1`, `w2` and `w3` are declared in either order.
  if (letters.size === 1 && !letters.has('w#')) return keys.sort(naturalOrder);
  const order = CONVENTIONS.find((known) => [...siblings].every((key) => known.includes(key)));
  return order && keys.sort((a, b) => order.indexOf(a) - order.indexOf(b));
}

/**
 * For all of a model's names, a function that puts some of them in the order of their declaration.
 * A place whose name cannot be told is left empty.
 */
export function declaredOrderOf(
  all: readonly string[],
): (some: readonly string[]) => (string | undefined)[] {
  const children = new Map<string, Set<string>>();
  for (const name of all) {
    let module = '';
    for (const key of name.split('.')) {
      if (!children.has(module)) children.set(module, new Set());
      children.get(module)!.add(key);
      module += `${key}.`;
    }
  }
  function below(module: string, names: readonly string[]): (string | undefined)[] {
    if (names.length === 1) return [...names];
    const byKey = groupBy(names, (name) => name.slice(module.length).split('.', 1)[0]!);
    const keys = byKey.has('') ? undefined : inOrder([...byKey.keys()], children.get(module)!);
    return (
      keys?.flatMap((key) => below(`${module}${key}.`, byKey.get(key)!)) ??
      names.map(() => undefined)
    );
  }
  return (some) => below('', some);
}
