// What each of an adapter's pairs of factors adds to its layer.
import { group } from 'd3';
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import { classOf } from '../../model/classes';
import { derive, reshapedOf, transposedOf } from '../../model/derived';
import { memoised } from '../../model/memo';
import { countOf, hadValues, type Tensor } from '../../model/tensor';
import { scalingOf } from './scaling';

export interface Update {
  readonly module: string;
  /** The scaled product B·A, as outputs × inputs, with a convolution's kernel flattened. */
  readonly tensor: Tensor;
  /** Its transpose, worked out directly. */
  readonly transposed: Tensor;
  /** An embedding's weight stands as inputs × outputs. */
  readonly isEmbedding: boolean;
  /** DoRA's norm for each output. */
  readonly magnitude?: Tensor;
  /** All the stored tensors that it accounts for. */
  readonly factors: readonly Tensor[];
  readonly hasStatedScale: boolean;
}

const asMatrix = (tensor: Tensor): Tensor =>
  reshapedOf(tensor, [tensor.shape[0]!, countOf(tensor.shape.slice(1))]);

export const updatesOf = memoised((checkpoint: Checkpoint): readonly Update[] => {
  const members = checkpoint.tensors.flatMap((tensor) => {
    const found = classOf(tensor);
    return found.kind === 'adapter' ? { ...found, tensor } : [];
  });
  if (members.length === 0) return [];
  const { scaleOf, isStated } = scalingOf(checkpoint.details);
  return [...group(members, ({ module, adapter }) => `${module} ${adapter}`).values()].flatMap(
    (own) => {
      const { module, adapter } = own[0]!;
      const [down, up, scales, magnitude] = ['down', 'up', 'scales', 'magnitude'].map(
        (wanted) => own.find(({ factor }) => factor === wanted)?.tensor,
      );
      const rank = down?.shape[0];
      if (
        !down ||
        !up ||
        !rank ||
        down.shape.length < 2 ||
        up.shape[1] !== rank ||
        countOf(up.shape.slice(2)) !== 1
      )
        return [];
      // kohya stores alpha beside the factors. Its Tucker cores and its own form of DoRA are not applied.
      const [alpha, ...unknown] = ['alpha', 'lora_mid.weight', 'dora_scale'].map((key) =>
        tensorNamed(checkpoint, `${module}.${key}`),
      );
      const factors = [...own.map(({ tensor }) => tensor), ...(alpha ? [alpha] : [])];
      const multipliers = scales ?? alpha;
      if (unknown.some(Boolean) || !factors.every(hadValues)) return [];
      if (multipliers && ![1, rank].includes(countOf(multipliers.shape))) return [];
      if (magnitude && countOf(magnitude.shape) !== up.shape[0]) return [];
      const params = { scale: alpha ? 1 / rank : scaleOf(module, rank) };
      const productOf = (left: Tensor, right: Tensor): Tensor => ({
        ...derive('product', [left, right, ...(multipliers ? [multipliers] : [])], params, [
          left.shape[0]!,
          right.shape[1]!,
        ]),
        name: [module, 'lora_BA', adapter].filter(Boolean).join('.'),
        dtype: 'f32',
      });
      return {
        module,
        tensor: productOf(asMatrix(up), asMatrix(down)),
        transposed: productOf(transposedOf(asMatrix(down)), transposedOf(asMatrix(up))),
        isEmbedding: down.name.includes('lora_embedding_'),
        magnitude,
        factors,
        hasStatedScale: isStated || alpha !== undefined,
      };
    },
  );
});
