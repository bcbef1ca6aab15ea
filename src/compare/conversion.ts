// What converters do to a model beside renaming it, and how to undo that for a comparison.
import { range } from 'd3';
import { architectureOf } from '../catalog/architecture/architecture';
import type { Part } from '../catalog/architecture/match';
import type { Settings } from '../catalog/architecture/settings';
import type { Checkpoint } from '../model/checkpoint';
import { cropOf, derive, reshapedOf, transposedOf } from '../model/derived';
import { memoised } from '../model/memo';
import type { Tensor } from '../model/tensor';

export type Model = Pick<Checkpoint, 'tensors' | 'details'> & {
  /** Its tensors stand as those of the other dialects do. */
  readonly isAligned?: boolean;
};

/** Whose names a model goes by. Names that are neither GGUF's nor Meta's count as the Hub's. */
export type Dialect = 'hub' | 'gguf' | 'meta';

/** llama.cpp turns neighbouring rows of these together, where Hugging Face turns the two halves of a head. */
const INTERLEAVED = /^(?:llama|granite|smollm3|mistral3)$/;

const STACKED_ROLES = new Set(['gate', 'up', 'down']);

export const dialectOf = memoised(({ tensors }: Model): Dialect => {
  if (tensors.some(({ name }) => name.startsWith('blk.'))) return 'gguf';
  return tensors.some(({ name }) => name.endsWith('.attention.wq.weight')) ? 'meta' : 'hub';
});

/** Reads the rows as `outer × first × second × inner`, and swaps the middle two. */
function regrouped(tensor: Tensor, outer: number, first: number, second: number): Tensor {
  const inner = tensor.shape[0]! / (outer * first * second);
  if (![outer, first, second, inner].every((size) => Number.isInteger(size) && size > 0))
    return tensor;
  return derive('regroup', [tensor], { groups: [outer, first, second, inner] }, tensor.shape);
}

/** Under the Hub's names, so that the family's flow finds each. */
function expertsIn(stack: Tensor, { block, role }: Part): Tensor[] {
  const [count = 0, ...shape] = stack.shape;
  return range(count).map((expert) => ({
    ...reshapedOf(cropOf(stack, { start: [expert, 0, 0], shape: [1, ...shape] }), shape),
    name: `${block}.mlp.experts.${expert}.${role}_proj.weight`,
    alias: `${stack.name}[${expert}]`,
  }));
}

/** `hub` are the settings of the model under the Hub's names, which a lone file of Meta's lacks. */
function alignedTensor(tensor: Tensor, model: Model, hub: Settings): Tensor | Tensor[] {
  const { partOf, settings, flow } = architectureOf(model);
  const [part, dialect] = [partOf.get(tensor), dialectOf(model)];
  const { type = '', heads = hub.heads ?? 0, keyHeads = hub.keyHeads ?? heads } = settings;
  const { shape } = tensor;
  if (!part || shape.length === 0) return tensor;
  if (dialect === 'hub') {
    const isGpt2 = flow === 'GPT-2-like' && !tensor.name.endsWith('kernel');
    // Turning the conversion back instead would tear its quantised blocks apart.
    if (isGpt2 && part.layer !== undefined && shape.length === 2) return transposedOf(tensor);
    // The converter adds Gemma's 1 in float32, which cannot be taken back exactly.
    const lacksOne = type.startsWith('gemma') && part.op === 'Norm';
    return lacksOne ? { ...derive('sum', [tensor], { constant: 1 }, shape), dtype: 'f32' } : tensor;
  }
  if ((part.role === 'q' || part.role === 'k') && (dialect === 'meta' || INTERLEAVED.test(type))) {
    const count = part.role === 'q' ? heads : keyHeads;
    return regrouped(tensor, count, shape[0]! / count / 2, 2);
  }
  if (type === 'gptneox' && part.role === 'qkv') return regrouped(tensor, 1, 3, heads);
  const isStack = shape.length === 3 && shape[0] === hub.experts && STACKED_ROLES.has(part.role);
  return isStack ? expertsIn(tensor, part) : tensor;
}

/** The model under the Hub's names, where one of the two has those and the other is a conversion of its flow. */
function originalOf(a: Model, b: Model): Model | undefined {
  const [isHubA, isHubB] = [a, b].map((model) => dialectOf(model) === 'hub');
  if (isHubA === isHubB) return undefined;
  const { flow } = architectureOf(a);
  if (flow === undefined || flow !== architectureOf(b).flow) return undefined;
  return isHubA ? a : b;
}

/** Whether a tensor of `model` can be compared with its counterpart in `other` as it stands. */
export function standsAsIn(other: Model, model: Model, tensor: Tensor): boolean {
  const original = !model.isAligned && originalOf(model, other);
  return !original || alignedTensor(tensor, model, architectureOf(original).settings) === tensor;
}

/** The model with its converter's changes undone, where `others` hold it in another dialect. */
export function alignedWith<Own extends Model>(others: readonly Model[], model: Own): Own {
  const original = others.map((other) => originalOf(model, other)).find(Boolean);
  if (!original) return model;
  const { settings } = architectureOf(original);
  const tensors = model.tensors.flatMap((tensor) => alignedTensor(tensor, model, settings));
  return { ...model, tensors, isAligned: true };
}
