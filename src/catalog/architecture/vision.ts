// Image models, under the names of Hugging Face, timm and torchvision.
import { either, optional, type Family, type Flow } from './flow';

const convolution = (role: string, conv: string, norm: string): Flow => [
  `${role}: Conv ${conv}`,
  `${role}_norm: BatchNorm ${norm}`,
];

/** A basic block has two convolutions, and a bottleneck three. */
const residualBlock = (names: (at: number) => [string, string], skip: [string, string]): Flow => [
  ...convolution('first', ...names(0)),
  'activation: ReLU',
  ...convolution('second', ...names(1)),
  optional('activation: ReLU', ...convolution('third', ...names(2))),
  'branch: Pass',
  'skip: Pass < in',
  optional(...convolution('skip', ...skip)),
  'sum: Add < last branch',
  'activation: ReLU',
];

const hubConvolution = (module: string): [string, string] => [
  `${module}.convolution`,
  `${module}.normalization`,
];

const resNet = (stem: [string, string], stages: Flow, classifier: string): Flow => [
  'image: Input',
  ...convolution('stem', ...stem),
  'activation: ReLU',
  'pool: MaxPool',
  ...stages,
  optional('pool: AveragePool', `score: Linear ${classifier}`),
  'output: Output',
];

export const VISION: readonly Family[] = [
  {
    name: 'ViT-like',
    types: { 'vit|vit_[a-z]+_patch\\d+_\\d+': 'ViT' },
    flow: [
      'image: Input',
      'patches: Conv embeddings.patch_embeddings.projection|patch_embed.proj|conv_proj',
      'class: Prepend embeddings.cls_token|cls_token|class_token',
      'positions: Add embeddings.position_embeddings|pos_embed|encoder.pos_embedding',
      {
        each: 'encoder.layer.#|layers.#|blocks.#|encoder.layers.encoder_layer_#',
        count: 'layers',
        flow: [
          'norm: Norm layernorm_before|norm1|ln_1',
          either(
            [
              'q: Linear attention.attention.query|attention.q_proj',
              'k: Linear attention.attention.key|attention.k_proj < norm',
              'v: Linear attention.attention.value|attention.v_proj < norm',
              'attention: Attention < q k v',
            ],
            [
              'qkv: Linear attn.qkv|self_attention.in_proj_weight|self_attention.in_proj_bias',
              'attention: Attention',
            ],
          ),
          'o: Linear attention.output.dense|attention.o_proj|attn.proj|self_attention.out_proj',
          'residual: Add < in o',
          'mlp_norm: Norm layernorm_after|norm2|ln_2',
          'up: Linear intermediate.dense|mlp.fc1|mlp.0|mlp.linear_1',
          'activation: Activation',
          'down: Linear output.dense|mlp.fc2|mlp.3|mlp.linear_2',
          'sum: Add < residual down',
        ],
      },
      'final_norm: Norm layernorm|norm|encoder.ln',
      optional('pooler: Linear pooler.dense', 'pooled: Tanh'),
      optional('score: Linear classifier|head|heads.head < final_norm'),
      'output: Output',
    ],
  },
  {
    name: 'ResNet',
    types: { '(wide_)?resnet\\d+(_2)?': 'ResNet', 'resnext\\d+_\\d+x\\d+d': 'ResNeXt' },
    // Those for small images have a 3 × 3 stem, and most of them no pooling after it.
    mark: ['conv1.weight', [7, 7]],
    flow: resNet(
      ['conv1', 'bn1'],
      [1, 2, 3, 4].map((stage) => ({
        each: `layer${stage}.#`,
        flow: residualBlock(
          (at) => [`conv${at + 1}`, `bn${at + 1}`],
          ['downsample.0', 'downsample.1'],
        ),
      })),
      'fc',
    ),
  },
  {
    name: 'ResNet',
    types: { resnet: 'ResNet' },
    flow: resNet(
      hubConvolution('embedder.embedder'),
      [
        {
          each: 'encoder.stages.#',
          flow: [
            {
              each: 'layers.#',
              flow: residualBlock(
                (at) => hubConvolution(`layer.${at}`),
                hubConvolution('shortcut'),
              ),
            },
          ],
        },
      ],
      'classifier.1',
    ),
  },
];
