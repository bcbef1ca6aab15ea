// Tensors made from others. Their ids follow from their parts, so caches and measurements find them.
import type { OperationName, OperationParams } from './operations';
import { sameShape, type Box, type DerivedValues, type Shape, type Tensor } from './tensor';

/** It takes its name, type and role from its first input. */
export function derive<Name extends OperationName>(
  op: Name,
  inputs: readonly [Tensor, ...Tensor[]],
  params: OperationParams[Name],
  shape: Shape,
): Tensor {
  const [{ name, dtype, role, differenceIn }] = inputs;
  const id = `${op}(${inputs.map((input) => input.id).join()})${JSON.stringify(params)}${shape.join()}`;
  const values = { kind: 'derived', op, inputs, params } as DerivedValues;
  return { id, name, dtype, role, shape, values, differenceIn };
}

export function cropOf(of: Tensor, { start, shape }: Box): Tensor {
  if (sameShape(shape, of.shape)) return of;
  return { ...derive('crop', [of], { start }, shape), shapeless: of.shapeless };
}

export const reshapedOf = (of: Tensor, shape: Shape): Tensor =>
  sameShape(shape, of.shape) ? of : derive('reshape', [of], {}, shape);

/** With its last two axes swapped, unless `axes` says otherwise. */
export function transposedOf(of: Tensor, axes = lastTwoSwapped(of.shape.length)): Tensor {
  const shape = axes.map((axis) => of.shape[axis]!);
  return derive('transpose', [of], { axes }, shape);
}

const lastTwoSwapped = (rank: number): readonly number[] =>
  Array.from({ length: rank }, (_, axis) =>
    rank < 2 || axis < rank - 2 ? axis : 2 * rank - 3 - axis,
  );

/** Both tensors cut to the part that both have; null where their ranks differ. */
export function commonParts(before: Tensor, after: Tensor): [Tensor, Tensor] | null {
  if (before.shape.length !== after.shape.length) return null;
  const shape = after.shape.map((size, axis) => Math.min(size, before.shape[axis] ?? 0));
  const box = { start: shape.map(() => 0), shape };
  return [cropOf(before, box), cropOf(after, box)];
}

/** `after − before` over their common part; null where their ranks differ. */
export function differenceOf(wholeBefore: Tensor, wholeAfter: Tensor): Tensor | null {
  const parts = commonParts(wholeBefore, wholeAfter);
  if (!parts) return null;
  const [before, after] = parts;
  const change = after.portrait?.changes?.find((one) => one.before === before.id);
  return {
    ...derive('difference', parts, {}, after.shape),
    name: after.name,
    role: after.role,
    dtype: 'f64',
    differenceIn: parts.some(({ dtype }) => /^(f64|c\d)/.test(dtype)) ? 'f64' : after.dtype,
    shapeless: after.shapeless,
    portrait: change?.portrait,
  };
}

/** The stored tensors that a tensor's values come from: itself, unless it is derived. */
export const storedPartsOf = (tensor: Tensor): Tensor[] =>
  tensor.values.kind === 'derived' ? tensor.values.inputs.flatMap(storedPartsOf) : [tensor];
