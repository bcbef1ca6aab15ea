// Models that read a whole text: BERT and its relatives, and T5.
import { either, optional, type Condition, type Family, type Flow } from './flow';

/** Which output a classifier reads is not in its name, so only the saved class tells. */
const savedAs = (pattern: RegExp, ...flow: Flow): Condition => ({
  when: ({ className = '' }) => pattern.test(className),
  flow,
});

const TOKEN_HEADS = savedAs(
  /TokenClassification|QuestionAnswering/,
  'score: Linear classifier|qa_outputs < hidden',
);

const postNormLayers = (each: string, names: readonly string[]): Flow => [
  {
    each,
    count: 'layers',
    flow: [
      `q: Linear ${names[0]} < in`,
      `k: Linear ${names[1]} < in`,
      `v: Linear ${names[2]} < in`,
      'attention: Attention < q k v',
      `o: Linear ${names[3]}`,
      'residual: Add < in o',
      `norm: Norm ${names[4]}`,
      `up: Linear ${names[5]}`,
      'activation: Activation',
      `down: Linear ${names[6]}`,
      'sum: Add < norm down',
      `mlp_norm: Norm ${names[7]}`,
    ],
  },
  'hidden: Pass',
];

const t5Attention = (at: number, module: string, keys: string, role = ''): Flow => [
  'before: Pass',
  `norm: Norm layer.${at}.layer_norm`,
  `${role}q: Linear layer.${at}.${module}.q`,
  `${role}k: Linear layer.${at}.${module}.k < ${keys}`,
  `${role}v: Linear layer.${at}.${module}.v < ${keys}`,
  `attention: Attention (layer.${at}.${module}.relative_attention_bias) < ${role}q ${role}k ${role}v`,
  `${role}o: Linear layer.${at}.${module}.o`,
  'residual: Add < before last',
];

const t5FeedForward = (at: number): Flow => [
  `mlp_norm: Norm layer.${at}.layer_norm`,
  either(
    [`up: Linear layer.${at}.DenseReluDense.wi`, 'activation: Activation'],
    [
      `gate: Linear layer.${at}.DenseReluDense.wi_0`,
      'activation: Activation',
      `up: Linear layer.${at}.DenseReluDense.wi_1 < mlp_norm`,
      'product: Multiply < activation up',
    ],
  ),
  `down: Linear layer.${at}.DenseReluDense.wo`,
  'sum: Add < residual down',
];

export const ENCODERS: readonly Family[] = [
  {
    name: 'BERT-like',
    types: { bert: 'BERT', roberta: 'RoBERTa', 'xlm-roberta': 'XLM-R', camembert: 'CamemBERT' },
    flow: [
      'tokens: Input',
      'embedding: Embedding embeddings.word_embeddings|token_embd',
      'positions: Embedding embeddings.position_embeddings|position_embd <',
      'segments: Embedding embeddings.token_type_embeddings|token_types <',
      'start: Add < embedding positions segments',
      'start_norm: Norm embeddings.LayerNorm|token_embd_norm',
      ...postNormLayers('encoder.layer.#|blk.#', [
        'attention.self.query|attn_q',
        'attention.self.key|attn_k',
        'attention.self.value|attn_v',
        'attention.output.dense|attn_output',
        'attention.output.LayerNorm|attn_output_norm',
        'intermediate.dense|ffn_up',
        'output.dense|ffn_down',
        'output.LayerNorm|layer_output_norm',
      ]),
      optional('pooler: Linear pooler.dense', 'pooled: Tanh', 'next?: Linear cls.seq_relationship'),
      savedAs(/^BertFor(SequenceClassification|MultipleChoice)/, 'score: Linear classifier'),
      TOKEN_HEADS,
      optional(
        'pooler: Linear classifier.dense < hidden',
        'pooled: Tanh',
        'score: Linear classifier.out_proj',
      ),
      optional(
        'transform: Linear cls.predictions.transform.dense|lm_head.dense < hidden',
        'activation: Activation',
        'final_norm: Norm cls.predictions.transform.LayerNorm|lm_head.layer_norm',
        'head: Linear cls.predictions.decoder|lm_head.decoder (cls.predictions.bias|lm_head.bias) = embedding',
      ),
      'output: Output',
    ],
  },
  {
    name: 'DistilBERT-like',
    types: { distilbert: 'DistilBERT' },
    flow: [
      'tokens: Input',
      'embedding: Embedding embeddings.word_embeddings',
      'positions: Embedding embeddings.position_embeddings <',
      'start: Add < embedding positions',
      'start_norm: Norm embeddings.LayerNorm',
      ...postNormLayers('transformer.layer.#', [
        'attention.q_lin',
        'attention.k_lin',
        'attention.v_lin',
        'attention.out_lin',
        'sa_layer_norm',
        'ffn.lin1',
        'ffn.lin2',
        'output_layer_norm',
      ]),
      TOKEN_HEADS,
      savedAs(
        /SequenceClassification/,
        'pooler: Linear pre_classifier',
        'pooled: ReLU',
        'score: Linear classifier',
      ),
      optional(
        'transform: Linear vocab_transform',
        'activation: Activation',
        'final_norm: Norm vocab_layer_norm',
        'head: Linear vocab_projector = embedding',
      ),
      'output: Output',
    ],
  },
  {
    name: 'T5-like',
    types: { t5: 'T5', mt5: 'mT5' },
    flow: [
      'tokens: Input',
      'embedding: Embedding shared|encoder.embed_tokens',
      {
        each: 'encoder.block.#',
        count: 'layers',
        flow: [...t5Attention(0, 'SelfAttention', 'norm'), ...t5FeedForward(1)],
      },
      'memory: Norm encoder.final_layer_norm',
      optional(
        'targets: Input',
        'target_embedding: Embedding decoder.embed_tokens = embedding',
        {
          each: 'decoder.block.#',
          count: 'decoderLayers',
          flow: [
            ...t5Attention(0, 'SelfAttention', 'norm'),
            ...t5Attention(1, 'EncDecAttention', 'memory', 'cross_'),
            ...t5FeedForward(2),
          ],
        },
        'final_norm: Norm decoder.final_layer_norm',
        'head: Linear lm_head = embedding',
      ),
      'output: Output',
    ],
  },
];
