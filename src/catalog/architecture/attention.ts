// The rows of Q and of K that meet in each head's logits.
import { group } from 'd3';
import type { Checkpoint } from '../../model/checkpoint';
import { cropOf } from '../../model/derived';
import { memoised } from '../../model/memo';
import type { Tensor } from '../../model/tensor';
import { architectureOf, modelTensors } from './architecture';
import { meaningsOf, roleOf } from './axes';

export interface AttentionLayer {
  /** The path that its Q and K share. */
  readonly name: string;
  /** The weight that holds Q. */
  readonly tensor: Tensor;
  readonly heads: readonly (readonly [q: Tensor, k: Tensor])[];
  /** What ‖Q‖₂ ‖K‖₂ of a head is multiplied by, to bound its logits for inputs whose RMS is 1. */
  readonly factor: number;
}

function headsIn(checkpoint: Checkpoint, tensor: Tensor, letter: 'Q' | 'K') {
  const meanings = meaningsOf(checkpoint, tensor);
  const axis = meanings.findIndex((meaning) => meaning?.kind === 'head');
  const bands = meanings[axis]?.bands ?? [];
  const slices = bands
    .filter(({ name }) => name.startsWith('head') || name.startsWith(letter))
    .map(({ start, size }) =>
      cropOf(tensor, { start: [0, 0].with(axis, start), shape: tensor.shape.with(axis, size) }),
    );
  return { slices, size: bands[0]?.size ?? 0, width: tensor.shape[1 - axis] ?? 0 };
}

/** Empty where the heads are not known, or Q and K are normalised, so that their size bounds nothing. */
export const attentionOf = memoised((checkpoint: Checkpoint): AttentionLayer[] => {
  const architecture = architectureOf(checkpoint);
  const tensors = modelTensors(checkpoint.tensors);
  if (tensors.some(({ name }) => /[._]q_(layer)?norm\b/.test(name))) return [];
  const roles = new Map(
    tensors
      .filter(({ shape }) => shape.length === 2)
      .map((tensor) => [tensor, roleOf(architecture, tensor) ?? '']),
  );
  const projections = [...roles.keys()].filter((it) => /^(cross_)?[qk]/.test(roles.get(it)!));
  const modules = group(projections, ({ name }) =>
    name.replace(/[./](in_proj_weight|[^./]+[./]weight)$/, ''),
  );
  return [...modules].flatMap(([name, [first, second = first]]) => {
    const [tensor, keys] = roles.get(first!)!.endsWith('k') ? [second!, first!] : [first!, second!];
    if (tensor === keys && !roles.get(tensor)!.startsWith('qkv')) return [];
    const [q, k] = [headsIn(checkpoint, tensor, 'Q'), headsIn(checkpoint, keys, 'K')];
    const shared = q.slices.length / k.slices.length;
    if (!Number.isInteger(shared) || shared === 0) return [];
    // T5 alone does not divide its logits.
    const divisor = architecture.flow === 'T5-like' ? 1 : Math.sqrt(q.size);
    const heads = q.slices.map((own, at) => [own, k.slices[Math.floor(at / shared)]!] as const);
    return { name, tensor, heads, factor: Math.sqrt(q.width * k.width) / divisor };
  });
});
