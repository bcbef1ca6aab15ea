// A base model as an adapter would leave it.
import { group } from 'd3';
import type { Checkpoint } from '../../model/checkpoint';
import { classOf } from '../../model/classes';
import { derive, reshapedOf, transposedOf } from '../../model/derived';
import { memoised } from '../../model/memo';
import { countOf, sameShape, type Tensor } from '../../model/tensor';
import { bareName } from '../pairing';
import { scalingOf } from './scaling';
import { updatesOf, type Update } from './updates';

/** kohya writes every dot as an underscore. */
const wordsOf = (name: string): string[] =>
  bareName(name)
    .replace(/\.(?:base_layer|modules_to_save\.[^.]+|token_adapter\.base_layer)\./, '.')
    .split(/[./_]/);

/** A name without its first few words, which may be wrappers. A layer's number is never one. */
function endsOf(name: string): string[] {
  const words = wordsOf(name);
  const numbered = words.findIndex((word) => /^\d+$/.test(word));
  const last = Math.min(numbered < 0 ? words.length - 2 : numbered - 1, 12);
  return words.slice(0, Math.max(last, 0) + 1).map((_, from) => words.slice(from).join('.'));
}

const byEnd = memoised(({ tensors }: Checkpoint) =>
  group(
    tensors.flatMap((tensor) =>
      tensor.role === 'weight' ? endsOf(tensor.name).map((end, cut) => ({ end, cut, tensor })) : [],
    ),
    ({ end }) => end,
  ),
);

/** The weight whose name ends most like this one, where one alone does. One of the two names must be whole. */
function weightNamed(base: Checkpoint, name: string): Tensor | undefined {
  const ends = endsOf(
    name.replace(/^(?:base_model\.model\.|lora_(?:unet|transformer|te\d?)_)/, ''),
  );
  for (const [cut, end] of ends.entries()) {
    const all = byEnd(base).get(end) ?? [];
    const whole = all.filter((it) => it.cut === 0);
    const found = whole.length > 0 || cut > 0 ? whole : all;
    if (found.length > 0) return found.length === 1 ? found[0]!.tensor : undefined;
  }
  return undefined;
}

function mergedWeight(weight: Tensor, update: Update, fanInFanOut: boolean): Tensor | undefined {
  const { tensor, transposed, magnitude, isEmbedding } = update;
  const shape = [weight.shape[0] ?? 0, countOf(weight.shape.slice(1))];
  // One flag serves layers of both kinds, so it settles only what the shape leaves open.
  const isTransposed =
    isEmbedding || (shape[0] === shape[1] ? fanInFanOut : !sameShape(shape, tensor.shape));
  const added = isTransposed ? transposed : tensor;
  if (!sameShape(shape, added.shape)) return undefined;
  let merged = derive('sum', [reshapedOf(weight, shape), added], { constant: 0 }, shape);
  if (magnitude) {
    const turned = (it: Tensor): Tensor => (isTransposed ? transposedOf(it) : it);
    const norms = reshapedOf(magnitude, [tensor.shape[0]!]);
    merged = turned(derive('rescaleRows', [turned(merged), norms], {}, tensor.shape));
  }
  return { ...reshapedOf(merged, weight.shape), dtype: 'f32' };
}

/** Whether it holds factors, and none of the weights that they adapt. */
export const isAdapter = memoised(
  (checkpoint: Checkpoint): boolean =>
    updatesOf(checkpoint).length > 0 &&
    !updatesOf(checkpoint).some(
      ({ module }) =>
        weightNamed(checkpoint, `${module}.weight`) && !/embed|lm_head|wte/.test(module),
    ),
);

/**
 * The base's tensors under their own names, with the adapter merged, and then those of the adapter's
 * that found no place there. Undefined where the adapter is not of this base.
 */
export function mergedTensors(base: Checkpoint, adapter: Checkpoint): Tensor[] | undefined {
  const { fanInFanOut, obstacle } = scalingOf(adapter.details);
  if (obstacle) return undefined;
  const [replaced, placed] = [new Map<Tensor, Tensor>(), new Set<Tensor>()];
  for (const saved of adapter.tensors) {
    if (saved.role !== 'weight' || classOf(saved).kind === 'adapter') continue;
    const weight = weightNamed(base, saved.name);
    if (!weight || replaced.has(weight)) continue;
    replaced.set(weight, { ...saved, name: weight.name });
    placed.add(saved);
  }
  const targets = group(updatesOf(adapter), ({ module }) => weightNamed(base, `${module}.weight`));
  let count = 0;
  // Which of several adapters is active is not stored.
  for (const [weight, [update, rival]] of targets) {
    const merged =
      weight && !rival && mergedWeight(replaced.get(weight) ?? weight, update!, fanInFanOut);
    if (!merged) continue;
    replaced.set(weight, merged);
    for (const factor of update!.factors) placed.add(factor);
    count++;
  }
  if (count === 0) return undefined;
  return [
    ...base.tensors.flatMap((tensor) =>
      tensor.role === 'weight' ? (replaced.get(tensor) ?? tensor) : [],
    ),
    ...adapter.tensors.filter((tensor) => !placed.has(tensor)),
  ];
}
