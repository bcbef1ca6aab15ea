// Language models that predict the next token, under Hugging Face's, GGUF's and Meta's names.
import { either, optional, type Family, type Flow } from './flow';

const EMBEDDING: Flow = [
  'tokens: Input',
  'embedding: Embedding embed_tokens|token_embd|tok_embeddings|embed_in',
];

const HEAD: Flow = [
  'final_norm: Norm norm|output_norm|ln_f|final_layernorm|final_layer_norm',
  either(['head: Linear lm_head|output|embed_out = embedding'], ['score: Linear score']),
  'output: Output',
];

const ATTENTION: Flow = [
  either(
    [
      'q: Linear self_attn.q_proj|attn_q|attention.wq < norm',
      'q_norm?: Norm self_attn.q_norm|self_attn.q_layernorm|attn_q_norm',
      'k: Linear self_attn.k_proj|attn_k|attention.wk < norm',
      'k_norm?: Norm self_attn.k_norm|self_attn.k_layernorm|attn_k_norm',
      'v: Linear self_attn.v_proj|attn_v|attention.wv < norm',
      'attention: Attention (self_attn.sinks|attn_sinks) < q_norm k_norm v',
    ],
    ['qkv: Linear self_attn.qkv_proj|attn_qkv < norm', 'attention: Attention'],
  ),
  'o: Linear self_attn.o_proj|self_attn.dense|attn_output|attention.wo',
];

const gated = (gate: string, up: string, down: string, from = 'mlp_norm'): Flow => [
  `gate: Linear ${gate} < ${from}`,
  'activation: Activation',
  `up: Linear ${up} < ${from}`,
  'product: Multiply < activation up',
  `down: Linear ${down}`,
];

const fused = (both: string, down: string, from = 'mlp_norm'): Flow => [
  `gate_up: Linear ${both} < ${from}`,
  'product: Gate',
  `down: Linear ${down}`,
];

const plain = (up: string, down: string): Flow => [
  `up: Linear ${up}`,
  'activation: Activation',
  `down: Linear ${down}`,
];

const withParts = (name: string): string =>
  ['', '_bias', '_blocks', '_scales'].map((part) => name + part).join('|');

const EXPERTS: Flow = [
  'router: Linear mlp.gate|mlp.router|block_sparse_moe.gate|ffn_gate_inp < mlp_norm',
  'dispatch: Route < mlp_norm router',
  either(
    [
      {
        each: 'mlp.experts.#|block_sparse_moe.experts.#',
        count: 'experts',
        beside: 'down',
        flow: gated('gate_proj|w1', 'up_proj|w3', 'down_proj|w2', 'in'),
      },
    ],
    gated('ffn_gate_exps', 'ffn_up_exps', 'ffn_down_exps', 'dispatch'),
    fused(withParts('mlp.experts.gate_up_proj'), withParts('mlp.experts.down_proj'), 'dispatch'),
  ),
  'mixture: Mix < down router',
  optional(
    ...gated(
      'mlp.shared_expert.gate_proj|mlp.shared_experts.gate_proj|ffn_gate_shexp',
      'mlp.shared_expert.up_proj|mlp.shared_experts.up_proj|ffn_up_shexp',
      'mlp.shared_expert.down_proj|mlp.shared_experts.down_proj|ffn_down_shexp',
    ),
    optional(
      'shared_gate: Linear mlp.shared_expert_gate|ffn_gate_inp_shexp < mlp_norm',
      'down: Multiply < down shared_gate',
    ),
    'mixture: Add < mixture down',
  ),
];

const FEED_FORWARD = either(
  gated(
    'mlp.gate_proj|ffn_gate|feed_forward.w1',
    'mlp.up_proj|ffn_up|feed_forward.w3',
    'mlp.down_proj|ffn_down|feed_forward.w2',
  ),
  fused('mlp.gate_up_proj', 'mlp.down_proj'),
  // GGUF calls Phi-3's joined gate and up projection `ffn_up`.
  [{ when: ({ type }) => type === 'phi3', flow: fused('ffn_up', 'ffn_down') }],
  EXPERTS,
);

const layers = (...flow: Flow): Flow => [{ each: 'layers.#|blk.#|h.#', count: 'layers', flow }];

const llamaWith = (attention: Flow): Flow => [
  ...EMBEDDING,
  ...layers(
    'norm: Norm input_layernorm|attn_norm|attention_norm',
    ...attention,
    'residual: Add < in o',
    'mlp_norm: Norm post_attention_layernorm|ffn_norm|post_attention_norm',
    FEED_FORWARD,
    'sum: Add < residual last',
  ),
  ...HEAD,
];

const NEOX_MLP = plain('mlp.dense_h_to_4h|ffn_up', 'mlp.dense_4h_to_h|ffn_down');

export const DECODERS: readonly Family[] = [
  {
    name: 'Llama-like',
    types: {
      llama: 'Llama',
      'mi(ni)?stral': 'Mistral',
      mixtral: 'Mixtral',
      qwen2: 'Qwen2',
      qwen3: 'Qwen3',
      'qwen2_?moe': 'Qwen2 MoE',
      'qwen3_?moe': 'Qwen3 MoE',
      gemma: 'Gemma',
      phi3: 'Phi-3',
      phimoe: 'Phi MoE',
      olmoe: 'OLMoE',
      granite: 'Granite',
      smollm3: 'SmolLM3',
      'gpt[_-]oss': 'gpt-oss',
    },
    flow: llamaWith(ATTENTION),
  },
  {
    name: 'Gemma-like',
    types: { gemma2: 'Gemma 2', 'gemma3(_text)?': 'Gemma 3' },
    flow: [
      ...EMBEDDING,
      ...layers(
        'norm: Norm input_layernorm|attn_norm',
        ...ATTENTION,
        'o_norm: Norm post_attention_layernorm|post_attention_norm',
        'residual: Add < in o_norm',
        'mlp_norm: Norm pre_feedforward_layernorm|ffn_norm',
        FEED_FORWARD,
        'down_norm: Norm post_feedforward_layernorm|post_ffw_norm',
        'sum: Add < residual down_norm',
      ),
      ...HEAD,
    ],
  },
  {
    name: 'DeepSeek-like',
    types: { deepseek_v2: 'DeepSeek-V2', deepseek_v3: 'DeepSeek-V3' },
    flow: llamaWith([
      either(
        ['query: Linear self_attn.q_proj'],
        [
          'q_down: Linear self_attn.q_a_proj',
          'q_norm: Norm self_attn.q_a_layernorm',
          'query: Linear self_attn.q_b_proj',
        ],
      ),
      'kv_down: Linear self_attn.kv_a_proj_with_mqa < norm',
      'kv_norm: Norm self_attn.kv_a_layernorm',
      'kv_up: Linear self_attn.kv_b_proj',
      'attention: Attention < query kv_down kv_up',
      'o: Linear self_attn.o_proj',
    ]),
  },
  {
    name: 'Phi-like',
    types: { 'phi2?': 'Phi' },
    flow: [
      ...EMBEDDING,
      ...layers(
        'norm: Norm input_layernorm|attn_norm',
        ...ATTENTION,
        ...plain('mlp.fc1|ffn_up < norm', 'mlp.fc2|ffn_down'),
        'sum: Add < in o down',
      ),
      ...HEAD,
    ],
  },
  {
    name: 'GPT-2-like',
    types: { gpt2: 'GPT-2' },
    flow: [
      'tokens: Input',
      'embedding: Embedding wte|token_embd',
      'positions: Embedding wpe|position_embd <',
      'start: Add < embedding positions',
      ...layers(
        'norm: Norm ln_1|attn_norm',
        'qkv: Linear attn.c_attn|attn_qkv',
        'attention: Attention',
        'o: Linear attn.c_proj|attn_output',
        'residual: Add < in o',
        'mlp_norm: Norm ln_2|ffn_norm',
        ...plain('mlp.c_fc|ffn_up', 'mlp.c_proj|ffn_down'),
        'sum: Add < residual down',
      ),
      ...HEAD,
    ],
  },
  {
    name: 'GPT-NeoX-like',
    types: { 'gpt_?neox': 'GPT-NeoX' },
    flow: [
      ...EMBEDDING,
      ...layers(
        'norm: Norm input_layernorm|attn_norm',
        either(['qkv_by_head: Linear attention.query_key_value'], ['qkv: Linear attn_qkv']),
        'attention: Attention',
        'o: Linear attention.dense|attn_output',
        {
          when: ({ type, parallel }) => parallel ?? (type === undefined ? undefined : true),
          flow: [
            'mlp_norm: Norm post_attention_layernorm|ffn_norm < in',
            ...NEOX_MLP,
            'sum: Add < in o down',
          ],
          otherwise: [
            'residual: Add < in o',
            'mlp_norm: Norm post_attention_layernorm|ffn_norm',
            ...NEOX_MLP,
            'sum: Add < residual down',
          ],
        },
      ),
      ...HEAD,
    ],
  },
];
