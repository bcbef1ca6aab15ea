// A DTensor or a ShardedTensor, as one rank pickles it: its own part, and where that lies in the whole.
import { fieldOf, listOf, nameOf, PyObject, type Py } from '../../encodings/pickle-values';
import { countOf, type Shape } from '../../model/tensor';
import type { Share } from '../format';
import { checkedShape, isSize } from '../stored';
import { torchType } from './dtypes';
import { pickledTensorOf } from './pickled-tensors';

const DISTRIBUTED = /^torch\.distributed\..*\.(DTensor|ShardedTensor)$/;

/** A `torch.Size` is a call with one tuple. */
const sizesOf = (size: Py | undefined): Py | undefined =>
  size instanceof PyObject ? size.args?.[0] : size;

/** An axis of a mesh may be made of several. */
const productOf = (size: Py | undefined): number =>
  Array.isArray(size)
    ? size.reduce<number>((product, part) => product * (isSize(part) ? part : NaN), 1)
    : isSize(size)
      ? size
      : NaN;

function meshShapeOf(mesh: Py | undefined, name: string): Shape {
  const layout = fieldOf(mesh, '_layout');
  const axes = fieldOf(layout, 'axes');
  if (axes) return listOf(axes).map((axis) => productOf(fieldOf(axis, 'shape')));
  if (layout) return listOf(fieldOf(layout, 'shape')).map(productOf);
  const ranks = fieldOf(mesh, 'mesh');
  return (ranks instanceof PyObject && pickledTensorOf(ranks, name)?.shape) || [];
}

/** Newer versions define placements in C++, and pickle their fields as a tuple. */
function axisOf(placement: Py): Py | undefined {
  if (!(placement instanceof PyObject)) return undefined;
  return (
    fieldOf(placement, 'dim') ??
    listOf(placement.state)[0] ??
    placement.state ??
    placement.args?.[0]
  );
}

function boxOf(
  spec: Py | undefined,
  shape: Shape,
  name: string,
): Pick<Share, 'box' | 'obstacle' | 'ranks'> {
  const mesh = fieldOf(spec, 'mesh');
  const [ranks, place] = [meshShapeOf(mesh, name), listOf(fieldOf(mesh, '_coordinate_on_dim'))];
  const placements = listOf(fieldOf(spec, 'placements'));
  const [start, sizes] = [shape.map(() => 0), [...shape]];
  if (placements.length === 0)
    return { obstacle: 'It does not say how it is cut among the ranks.' };
  for (const [at, placement] of placements.entries()) {
    const kind = nameOf(placement).replace(/^.*\./, '');
    if (kind === 'Replicate') continue;
    if (kind !== 'Shard')
      return {
        obstacle: `It is placed as ${kind}, and only Shard and Replicate are put together.`,
      };
    const [stated, own, count = NaN] = [axisOf(placement), place[at], ranks[at]];
    const axis = typeof stated === 'number' ? stated + (stated < 0 ? shape.length : 0) : NaN;
    if (sizes[axis] === undefined || !isSize(own) || !(own < count))
      return { obstacle: 'It does not say which part this rank holds.' };
    const chunk = Math.ceil(sizes[axis] / count);
    const from = Math.min(own * chunk, sizes[axis]);
    start[axis]! += from;
    sizes[axis] = Math.min(chunk, sizes[axis] - from);
  }
  return { box: { start, shape: sizes }, ranks: countOf(ranks) || undefined };
}

/** `local` is the rank's own tensor, where there is just one. */
export function distributedTensorOf(
  object: PyObject,
  name: string,
): { share: Share; local?: Py } | undefined {
  const [rebuild, type, args, state = null] = object.args ?? [];
  const kind =
    nameOf(rebuild) === 'torch._utils._rebuild_wrapper_subclass' &&
    DISTRIBUTED.exec(nameOf(type))?.[1];
  if (!kind) return undefined;
  const [, dtype, size] = listOf(args);
  const whole = { name, dtype: torchType(nameOf(dtype)), shape: checkedShape(sizesOf(size), name) };
  if (kind === 'ShardedTensor')
    return {
      share: {
        ...whole,
        obstacle: 'It is a ShardedTensor of FSDP1, whose parts are not put together.',
      },
    };
  const held = Object.assign(new PyObject(kind, []), { state });
  return {
    share: { ...whole, ...boxOf(fieldOf(held, '_spec'), whole.shape, name) },
    local: fieldOf(held, '_local_tensor'),
  };
}
