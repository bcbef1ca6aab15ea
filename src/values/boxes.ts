import { countOf, rowMajorStrides, unravel, type Box, type Shape } from '../model/tensor';

export const wholeOf = (shape: Shape): Box => ({ start: shape.map(() => 0), shape });

export const shifted = ({ start, shape }: Box, by: readonly number[]): Box => ({
  start: start.map((index, axis) => index + by[axis]!),
  shape,
});

export const dot = (index: readonly number[], strides: readonly number[]): number =>
  index.reduce((sum, at, axis) => sum + at * strides[axis]!, 0);

export function intersect(a: Box, b: Box): Box | null {
  const start = a.start.map((index, axis) => Math.max(index, b.start[axis]!));
  const shape = start.map(
    (index, axis) =>
      Math.min(a.start[axis]! + a.shape[axis]!, b.start[axis]! + b.shape[axis]!) - index,
  );
  return shape.every((size) => size > 0) ? { start, shape } : null;
}

/** The row-major positions `from` up to `to` of a shape, as boxes in order, of at most `most` values. */
export function* boxesOfRange(
  shape: Shape,
  from: number,
  to: number,
  most = Infinity,
): Generator<Box> {
  if (shape.length === 0) {
    if (from < to) yield wholeOf(shape);
    return;
  }
  const strides = rowMajorStrides(shape);
  for (let at = from; at < to;) {
    const room = Math.min(to - at, most);
    const start = unravel(at, shape);
    const cut = strides.findIndex((stride) => stride <= room && at % stride === 0);
    const taken = Math.min(Math.floor(room / strides[cut]!), shape[cut]! - start[cut]!);
    yield { start, shape: shape.map((size, axis) => (axis < cut ? 1 : axis > cut ? size : taken)) };
    at += taken * strides[cut]!;
  }
}

/** A box cut into boxes of at most `most` values that follow one another in row-major order. */
export function* windowsOf(box: Box, most: number): Generator<Box> {
  for (const window of boxesOfRange(box.shape, 0, countOf(box.shape), most)) {
    yield shifted(window, box.start);
  }
}

/** The unbroken stretches `[from, to)` of row-major positions that a box takes up in a shape. */
export function* stretchesOf(box: Box, shape: Shape): Generator<[number, number], void> {
  const strides = rowMajorStrides(shape);
  const cut = Math.max(
    0,
    shape.findLastIndex((size, axis) => size !== box.shape[axis]),
  );
  const length = countOf(box.shape.slice(cut));
  const first = dot(box.start, strides);
  const stretches = countOf(box.shape.slice(0, cut));
  for (let stretch = 0; stretch < stretches; stretch++) {
    let from = first;
    for (let axis = cut - 1, rest = stretch; axis >= 0; axis--) {
      from += (rest % box.shape[axis]!) * strides[axis]!;
      rest = Math.floor(rest / box.shape[axis]!);
    }
    yield [from, from + length];
  }
}
