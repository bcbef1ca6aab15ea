// What each tensor is for. Nothing else asks a name whether it is a weight, a mask or an adapter's.
import type { Tensor } from './tensor';

export type SlotKind = 'first-moment' | 'second-moment' | 'count' | 'other';

export type TensorClass =
  | {
      readonly kind: 'weight';
      /** Named as what an optimizer trains. Any other array among the weights may be a constant. */
      readonly isParameter: boolean;
      /** Its rows are tokens or positions, of which a batch touches few. */
      readonly isEmbedding: boolean;
      /** Part of a moving average of the model. */
      readonly isAverage: boolean;
    }
  | {
      readonly kind: 'adapter';
      /** The layer that it adapts, and the adapter's name where a model holds several. */
      readonly module: string;
      readonly adapter: string;
      /** `down` is LoRA's A and `up` its B. `scales` are AdaLoRA's singular values. */
      readonly factor: 'down' | 'up' | 'scales' | 'magnitude';
      /** As far as the name tells: beside `scales`, only those start at zero. */
      readonly startsAtZero: boolean;
    }
  | { readonly kind: 'slot'; readonly slot: SlotKind }
  /** `statistics` are a normalisation's running ones; a `criterion` weighs the classes of a loss. */
  | { readonly kind: 'buffer'; readonly buffer: 'statistics' | 'criterion' | 'constant' }
  /** A `bound` starts at infinity: a quantisation observer's, a callback's best score. */
  | { readonly kind: 'mask' | 'bound' | 'metric' | 'counter' | 'state' | 'input' | 'result' };

const word = (words: string): RegExp => new RegExp(`(?:^|[./_])(?:${words})(?:[./_]|$)`, 'i');

const PARAMETER =
  /(?:^|[./_])(?:weights?|bias|kernel|embeddings?|gamma|beta|[wb]\d*)(?:_[a-z]+\d*)*$/i;
const EMBEDDING = word('wte|wpe|emb(?:ed|d|edding)?s?\\d*|\\w*embed\\w*|tok|tokens?|shared');
const VOCABULARY =
  /(?:^|[./])(?:wte|shared|embed(?:_tokens|_in|_out|der)?|emb|embeddings?|(?:word|tok|token)_emb\w*|lm_head|predictions\.decoder)[./](?:weight|embeddings?)$|^output\.weight$/i;
const AVERAGE = word('ema|swa|averaged?|shadow');
const STATISTICS = /running_|moving_|batch_stats/i;
const CONSTANT = /inv_freq|_cached|(?:^|[./_])(?:pe|pos|position|rope|rotary|sin|cos)(?:[./_]|$)/i;
const CRITERION = /(?:^|[./])(?:loss|criterion)(?:_\w+)?[./]\w+$|(?:pos|class)_weights?$/i;
const BOUND = word('min|max|kth|best');
const METRIC = word(
  'loss(?:es)?|metrics?|acc\\d?|accuracy|auc|auroc|f1|precision|recall|scores?|ppl|perplexity|bleu|m?iou|psnr|fid',
);
const FACTOR =
  /^(?:(.*)[./_])?lora(?:_linear_layer)?[._](embedding_[AB]|[ABEab]|up|down|magnitude_vector)(?:[./](?!bias$)([^./]+))??(?:[./](?:weight|kernel|embedding))?$/;
const COUNTING_TYPES = new Set(['bool', 'u16', 'u32', 'u64', 'i16', 'i32', 'i64']);

const FACTORS = {
  A: ['down', false],
  a: ['down', false],
  down: ['down', false],
  B: ['up', true],
  b: ['up', true],
  up: ['up', true],
  embedding_A: ['down', true],
  embedding_B: ['up', false],
  E: ['scales', true],
  magnitude_vector: ['magnitude', false],
} as const;

const SLOTS: readonly (readonly [SlotKind, RegExp])[] = [
  ['count', /(?:^|[./])(?:step|count|iterations?)$/],
  ['second-moment', /[./](?:exp_avg_sq(?:_row|_col)?|square_avg|row_var|col_var|variance)$|\/nu\//],
  ['first-moment', /[./](?:exp_avg|momentum_buffer)$|\/(?:mu|trace)\//],
];

function lastPartsOf(name: string, parts: number): string {
  let at = name.length;
  for (let left = parts; at > 0; at--)
    if ((name[at - 1] === '.' || name[at - 1] === '/') && --left === 0) break;
  return name.slice(at);
}

export const lastPartOf = (name: string): string => lastPartsOf(name, 1).slice(-80);

function adapterClass(name: string): TensorClass | undefined {
  const [, module = '', key, adapter = ''] = (name.includes('lora') && FACTOR.exec(name)) || [];
  if (!key) return undefined;
  const [factor, startsAtZero] = FACTORS[key as keyof typeof FACTORS];
  return { kind: 'adapter', module, adapter, factor, startsAtZero };
}

function isMetric({ name, shape }: Tensor): boolean {
  if (shape.length > 1 || name === 'loss') return false;
  return METRIC.test(lastPartOf(name.replace(/\/\d+$/, ''))) || /(?:^|\/)metrics\//.test(name);
}

function modelClass(tensor: Tensor): TensorClass {
  const { name, shape, dtype } = tensor;
  const part = lastPartOf(name);
  // GPT-2's causal mask is called `bias`, and has four axes.
  if (/mask/i.test(part) || (part === 'bias' && shape.length > 2)) return { kind: 'mask' };
  if (shape.length < 2 && CRITERION.test(name)) return { kind: 'buffer', buffer: 'criterion' };
  const isParameter = PARAMETER.test(part) && !name.startsWith('rope_f');
  if (!isParameter) {
    if (STATISTICS.test(name)) return { kind: 'buffer', buffer: 'statistics' };
    if (CONSTANT.test(name) || /mask/i.test(name)) return { kind: 'buffer', buffer: 'constant' };
    if (BOUND.test(part)) return { kind: 'bound' };
    if (isMetric(tensor)) return { kind: 'metric' };
  }
  if (COUNTING_TYPES.has(dtype) || (shape.length === 0 && !isParameter)) return { kind: 'counter' };
  const isEmbedding = shape.length === 2 && EMBEDDING.test(lastPartsOf(name, 2));
  return { kind: 'weight', isParameter, isEmbedding, isAverage: AVERAGE.test(name) };
}

function classify(tensor: Tensor): TensorClass {
  const { name, role } = tensor;
  if (role === 'weight') return adapterClass(name) ?? modelClass(tensor);
  if (role === 'optimizer')
    return { kind: 'slot', slot: SLOTS.find(([, named]) => named.test(name))?.[0] ?? 'other' };
  const isScore = role === 'state' && isMetric(tensor) && !BOUND.test(lastPartOf(name));
  return { kind: isScore ? 'metric' : role };
}

interface Known extends Pick<Tensor, 'role' | 'dtype'> {
  readonly axes: number;
  readonly found: TensorClass;
  /** Another tensor of the same name. */
  readonly next?: Known;
}

/** The checkpoints of a run repeat their names, so each is worked out once for them all. */
const known = new Map<string, Known>();
const MOST_KNOWN = 2 ** 19;

export function classOf(tensor: Tensor): TensorClass {
  const { name, role, dtype, shape } = tensor;
  const next = known.get(name);
  for (let it = next; it; it = it.next)
    if (it.role === role && it.dtype === dtype && it.axes === shape.length) return it.found;
  if (known.size > MOST_KNOWN) known.clear();
  const found = classify(tensor);
  known.set(name, { role, dtype, axes: shape.length, found, next });
  return found;
}

/** What training moves: no optimizer state, counter, buffer or score. */
export function isTrained(tensor: Tensor): boolean {
  const { kind } = classOf(tensor);
  return kind === 'weight' || kind === 'adapter';
}

export function isParameter(tensor: Tensor): boolean {
  const found = classOf(tensor);
  return found.kind === 'adapter' || (found.kind === 'weight' && found.isParameter);
}

/** An embedding or an output head: a matrix with a row for each token. */
export const isVocabulary = (tensor: Tensor): boolean =>
  tensor.shape.length === 2 &&
  classOf(tensor).kind === 'weight' &&
  VOCABULARY.test(tensor.name.slice(-80));

/** The model's arrays, its buffers too. Counters and stored scores would swamp their norm. */
export function isWeight(tensor: Tensor): boolean {
  const isArray = tensor.shape.length > 0 && !COUNTING_TYPES.has(tensor.dtype);
  return tensor.role === 'weight' && isArray && classOf(tensor).kind !== 'metric';
}

const NUMBERED_EXPERT = /(?<=experts?[./_])\d+/;

/** The name that it shares with the same tensor of the layer's other experts, where each has its own. */
export const expertBankOf = ({ name }: Tensor): string | undefined =>
  NUMBERED_EXPERT.test(name) ? name.replace(NUMBERED_EXPERT, '*') : undefined;
