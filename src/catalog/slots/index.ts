// Which weight each slot of an optimizer belongs to.
import { groupBy } from '../../formats/paths';
import { classOf } from '../../model/classes';
import type { DetailMap } from '../../model/detail';
import { sameShape, type Tensor } from '../../model/tensor';
import { NUMBERED_SLOT, ownersOfNumbered, slotKey } from './numbered';

/** Each holds its weight's name: optax, TensorFlow, and PyTorch's state dicts by name. */
const NAMED_SLOTS = [
  /\/(?:mu|nu|trace|ema|v|v_row|v_col|sum_of_squares)\/(.+)$/,
  /^(.+?)\/\.OPTIMIZER_SLOT\//,
  /(?:^|[./])state[./](.+)[./]\w+$/,
];
const WRAPPERS = /^((module|_orig_mod|_fsdp_wrapped_module)\.)+/;
/** A weight's name may stand under so many keys that its optimizer leaves out. */
const MOST_PREFIXES = 3;

type Label = Pick<Tensor, 'alias' | 'slotOf'> | undefined;

/** A tied weight counts once, under its first name. */
function parametersAmong(tensors: readonly Tensor[]): Tensor[] {
  const candidates = tensors.filter((tensor) => {
    const found = classOf(tensor);
    // A scalar, such as a temperature, looks like a counter until its type is seen.
    const isScalar =
      found.kind === 'counter' && tensor.dtype.includes('f') && tensor.name.includes('.');
    const isTrained = found.kind === 'adapter' || (found.kind === 'weight' && !found.isAverage);
    return (isTrained || isScalar) && !NUMBERED_SLOT.test(tensor.name);
  });
  const byPlace = groupBy(candidates, ({ name, shape, values }) => {
    const piece = values.kind === 'dense' ? values.pieces[0] : undefined;
    return piece ? `${piece.origin.id}@${piece.offset}:${shape.join()}` : name;
  });
  return [...byPlace.values()].map(([first]) => first!);
}

function finderOf(parameters: readonly Tensor[]): (name: string) => Tensor | undefined {
  const levels: Map<string, Tensor[]>[] = [];
  const level = (depth: number): Map<string, Tensor[]> =>
    (levels[depth] ??= groupBy(parameters, ({ name }) =>
      name
        .split(/(?<=[./])/)
        .slice(depth)
        .join(''),
    ));
  return (name) => {
    for (let depth = 0; name && depth <= MOST_PREFIXES; depth++) {
      const [only, another] =
        level(depth).get(name) ?? level(depth).get(name.replace(WRAPPERS, '')) ?? [];
      if (only) return another ? undefined : only;
    }
    return undefined;
  };
}

function labelsOf(
  tensors: readonly Tensor[],
  details: DetailMap,
  isInModelOrder: boolean,
): Label[] {
  if (!tensors.some(({ role, name }) => role === 'optimizer' || NUMBERED_SLOT.test(name)))
    return [];
  const parameters = parametersAmong(tensors);
  const weightNamed = finderOf(parameters);
  const owners = ownersOfNumbered(tensors, details, parameters, isInModelOrder, weightNamed);
  return tensors.map(({ name, role }): Label => {
    const [, prefix, slot, key] = NUMBERED_SLOT.exec(name) ?? [];
    if (prefix !== undefined) {
      const owner = owners.get(slotKey(prefix, slot!));
      return (
        owner && {
          slotOf: owner.name,
          alias: `${prefix}state/${owner.name.replace(/^.*\//, '')}/${key}`,
        }
      );
    }
    if (role !== 'optimizer') return undefined;
    const [owner] = NAMED_SLOTS.flatMap(
      (pattern) => weightNamed(pattern.exec(name)?.[1] ?? '') ?? [],
    );
    return owner && { slotOf: owner.name };
  });
}

/** So that a tensor stays the same object from one assembly to the next. */
const labelled = new WeakMap<Tensor, Tensor>();

function withLabel(tensor: Tensor, label: Label): Tensor {
  if (!label || tensor.slotOf) return tensor;
  if (labelled.get(tensor)?.slotOf !== label.slotOf) labelled.set(tensor, { ...tensor, ...label });
  return labelled.get(tensor)!;
}

/** Gives slots their `slotOf`, and numbered ones an `alias`. Checkpoints with the same tensors share the work. */
export function slotLabeller(): (
  tensors: readonly Tensor[],
  details: DetailMap,
  isInModelOrder: boolean,
) => readonly Tensor[] {
  let known: readonly Tensor[] = [];
  let labels: Label[] = [];
  const isKnown = ({ name, shape }: Tensor, at: number): boolean =>
    name === known[at]!.name && sameShape(shape, known[at]!.shape);
  return (tensors, details, isInModelOrder) => {
    if (tensors.length !== known.length || !tensors.every(isKnown))
      [known, labels] = [tensors, labelsOf(tensors, details, isInModelOrder)];
    return labels.length === 0
      ? tensors
      : tensors.map((tensor, at) => withLabel(tensor, labels[at]));
  };
}
