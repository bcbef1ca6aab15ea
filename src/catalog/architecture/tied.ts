// Weights that go by several names and are one.
import type { Checkpoint } from '../../model/checkpoint';
import { memoised } from '../../model/memo';
import { countOf, sameShape, type Tensor } from '../../model/tensor';
import { architectureOf } from './architecture';

/** These tie their head unless their settings say otherwise. */
const TIED_BY_DEFAULT = new Set(['GPT-2-like', 'BERT-like', 'DistilBERT-like']);

/** Each tensor whose bytes are those of an earlier one, with that one. */
export const sharedStorageIn = memoised(
  (tensors: readonly Tensor[]): ReadonlyMap<Tensor, Tensor> => {
    const [firsts, repeats] = [new Map<string, Tensor>(), new Map<Tensor, Tensor>()];
    const named = new Map<string, Tensor>();
    for (const tensor of tensors) {
      const { values, shape, dtype, role, sharesWith } = tensor;
      const stated = sharesWith === undefined ? undefined : named.get(sharesWith);
      if (stated) repeats.set(tensor, stated);
      named.set(tensor.name, tensor);
      if (
        role !== 'weight' ||
        values.kind !== 'dense' ||
        values.pieces.length !== 1 ||
        countOf(shape) === 0
      )
        continue;
      const { origin, offset, strides } = values.pieces[0]!;
      const place = `${origin.id} ${offset} ${dtype} ${shape.join()} ${strides?.join()}`;
      const first = firsts.get(place);
      if (first) repeats.set(tensor, first);
      else firsts.set(place, tensor);
    }
    return repeats;
  },
);

/** An embedding and the head that the settings tie to it, where each has bytes of its own. */
export function storedTwiceIn(checkpoint: Checkpoint): [embedding: Tensor, head: Tensor][] {
  const { parts, settings, flow = '' } = architectureOf(checkpoint);
  if (!(settings.tied ?? (settings.source === 'config.json' && TIED_BY_DEFAULT.has(flow))))
    return [];
  const [embedding, head] = ['embedding', 'head'].map(
    (role) => parts.find((part) => part.role === role)?.tensors[0],
  );
  if (!embedding || !head || !sameShape(embedding.shape, head.shape)) return [];
  const shared = sharedStorageIn(checkpoint.tensors);
  return (shared.get(embedding) ?? embedding) === (shared.get(head) ?? head)
    ? []
    : [[embedding, head]];
}

/** Each weight that is another under a second name, with that other. Count the other alone. */
export const tiedIn = memoised(
  (checkpoint: Checkpoint): ReadonlyMap<Tensor, Tensor> =>
    new Map([
      ...sharedStorageIn(checkpoint.tensors),
      ...storedTwiceIn(checkpoint).map(([embedding, head]) => [head, embedding] as const),
    ]),
);
