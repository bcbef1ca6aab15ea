// Weights that go by several names and are one.
import type { Checkpoint } from '../../model/checkpoint';
import { memoised } from '../../model/memo';
import { countOf, sameShape, type DenseValues, type Tensor } from '../../model/tensor';
import { architectureOf } from './architecture';

/** These tie their head unless their settings say otherwise. */
const TIED_BY_DEFAULT = new Set(['GPT-2-like', 'BERT-like', 'DistilBERT-like']);

function viewOf({ values, dtype, shape }: Tensor): string {
  const { origin, offset, strides } = (values as DenseValues).pieces[0]!;
  return `${origin.id} ${offset} ${dtype} ${shape.join()} ${strides?.join()}`;
}

/** Each tensor whose bytes are those of an earlier one, with that one. */
export const sharedStorageIn = memoised(
  (tensors: readonly Tensor[]): ReadonlyMap<Tensor, Tensor> => {
    const repeats = new Map<Tensor, Tensor>();
    const isStated = tensors.some(({ sharesWith }) => sharesWith !== undefined);
    const named = new Map(isStated ? tensors.map((it) => [it.name, it]) : []);
    // By origin and offset. Only those that begin at one place are looked at closely.
    const starts = new Map<string, Map<number, Tensor>>();
    const views = new Map<string, Tensor>();
    for (const tensor of tensors) {
      const { values, shape, role, sharesWith } = tensor;
      const stated = sharesWith === undefined ? undefined : named.get(sharesWith);
      if (stated && stated !== tensor) repeats.set(tensor, stated);
      if (role !== 'weight' || values.kind !== 'dense' || countOf(shape) === 0) continue;
      if (values.pieces.length !== 1) continue;
      const { origin, offset } = values.pieces[0]!;
      const offsets = starts.get(origin.id) ?? starts.set(origin.id, new Map()).get(origin.id)!;
      const leader = offsets.get(offset);
      if (!leader) {
        offsets.set(offset, tensor);
        continue;
      }
      const first = views.set(viewOf(leader), leader).get(viewOf(tensor));
      if (first) repeats.set(tensor, first);
      else views.set(viewOf(tensor), tensor);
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
