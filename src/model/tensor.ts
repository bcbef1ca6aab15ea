import { bytesFor, isDType, type DType } from './dtypes';
import type { OperationName, OperationParams } from './operations';
import type { Compression, Origin, Span } from './origin';
import type { Portrait } from './portrait';

export type Shape = readonly number[];

/** A rectangular part of a tensor. */
export interface Box {
  readonly start: readonly number[];
  readonly shape: Shape;
}

/** One stored run of bytes, and the box of the tensor that it fills. */
export interface Piece extends Box {
  readonly origin: Origin;
  /** In bytes, to the piece's first value. */
  readonly offset: number;
  /** In values; absent for row-major order. A stride may be 0, and strides may overlap. */
  readonly strides?: readonly number[];
  /** The rank that wrote it, in a distributed checkpoint. */
  readonly rank?: number;
}

export type Holding = Pick<Piece, 'start' | 'shape' | 'rank'>;

/** value = (stored − zero point) × scale, with one pair for each index of `axis`, or one in all. */
export interface Quantiser {
  readonly scales: readonly number[];
  readonly zeroPoints: readonly number[];
  readonly axis?: number;
}

export interface DenseValues {
  readonly kind: 'dense';
  readonly dtype: DType;
  /** They cover the tensor and do not overlap. */
  readonly pieces: readonly Piece[];
  readonly bigEndian?: boolean;
  readonly quantiser?: Quantiser;
}

export interface Chunk extends Span {
  /** The rank that wrote it, in a distributed checkpoint. */
  readonly rank?: number;
}

/** A regular grid of row-major chunks. Those at the edges are stored at full size too. */
export interface ChunkedValues {
  readonly kind: 'chunked';
  readonly dtype: DType;
  readonly chunkShape: Shape;
  /** In row-major order of the grid. Null for one that is all `fill`. */
  readonly chunks: readonly (Chunk | null)[];
  readonly codec: 'raw' | Compression;
  /** The stored bytes of one value; zeros where absent. */
  readonly fill?: readonly number[];
  readonly bigEndian?: boolean;
}

/** Computed from other tensors. Only `values/` asks which operation it is. */
export type DerivedValues = {
  [Name in OperationName]: {
    readonly kind: 'derived';
    readonly op: Name;
    readonly inputs: readonly Tensor[];
    readonly params: OperationParams[Name];
  };
}[OperationName];

export type Values =
  | DenseValues
  | ChunkedValues
  | DerivedValues
  /** Lost to a truncated file or a missing shard, or of a type that has no decoder. */
  | {
      readonly kind: 'unreadable';
      readonly reason: string;
      /** Which rank wrote which box, as far as that is known. */
      readonly pieces?: readonly Holding[];
      /** Its shape was lost with it, and `shape` is empty. */
      readonly isUnshaped?: boolean;
    }
  /** Values left out on purpose: by a summary, a recorder's budget, the meta device. */
  | {
      readonly kind: 'absent';
      readonly reason: string;
      /** The checkpoint holds them, and only its summary does not. */
      readonly summarised?: boolean;
      /** There never were any: it lay on the `meta` device, or was `unwritten` memory. */
      readonly cause?: 'meta' | 'unwritten';
      /** Which rank wrote which box, where that is still known. */
      readonly pieces?: readonly Holding[];
    };

/** `weight` where nothing says otherwise. `state` is bookkeeping: generators, counters, callbacks. */
export type Role = 'weight' | 'optimizer' | 'input' | 'result' | 'state';

/** Says where a tensor's values lie, and holds none of them. */
export interface Tensor {
  /** Unique among all that is open, and the same whenever the same unchanged file is opened. */
  readonly id: string;
  readonly name: string;
  /** A `DType`, the kind of a dequantised weight's codes, or the file's own word for an unknown type. */
  readonly dtype: string;
  readonly shape: Shape;
  readonly values: Values;
  readonly role: Role;
  /** A name for people where `name` is only a number: the parameter of an optimizer's slot. */
  readonly alias?: string;
  /** For an optimizer's slot: the name of the weight that it belongs to, where that is settled. */
  readonly slotOf?: string;
  /** From a summary, where its bytes no longer tell: the name of an earlier weight whose bytes it had. */
  readonly sharesWith?: string;
  /** The file stores a flat list, so the user may give it a shape. */
  readonly shapeless?: boolean;
  /** Only on a difference, which is computed in f64: the dtype whose digits its values deserve. */
  readonly differenceIn?: string;
  /** How many of its values a mask hides. They read as NaN, and its statistics leave them out. */
  readonly masked?: number;
  /** A weight that several stored tensors make together. They are not listed beside it. */
  readonly quantised?: { readonly scheme: string; readonly parts: readonly Tensor[] };
  /** Its values as JSON, where it is one of the tiny tensors that describe such a weight. */
  readonly descriptor?: string;
  readonly portrait?: Portrait;
}

export const shownName = ({ name, alias }: Tensor): string => alias ?? name;

export const hasShape = ({ values }: Pick<Tensor, 'values'>): boolean =>
  values.kind !== 'unreadable' || !values.isUnshaped;

export const countOf = (shape: Shape): number =>
  shape.includes(0) ? 0 : shape.reduce((count, size) => count * size, 1);

export const sameShape = (a: Shape, b: Shape): boolean =>
  a.length === b.length && a.every((size, axis) => size === b[axis]);

export function byteSizeOf({
  dtype,
  shape,
  quantised,
}: Pick<Tensor, 'dtype' | 'shape' | 'quantised'>): number {
  if (quantised) return quantised.parts.reduce((bytes, part) => bytes + byteSizeOf(part), 0);
  return isDType(dtype) ? bytesFor(dtype, countOf(shape)) : 0;
}

export function hasValues({ values }: Pick<Tensor, 'values'>): boolean {
  return values.kind === 'derived' ? values.inputs.every(hasValues) : !('reason' in values);
}

/** Also where only a summary lacks them, which holds what was measured of them. */
export const hadValues = (tensor: Tensor): boolean =>
  hasValues(tensor) || (tensor.values.kind === 'absent' && tensor.values.summarised === true);

export function rowMajorStrides(shape: Shape): number[] {
  return shape.map((_, axis) => countOf(shape.slice(axis + 1)));
}

/** The index, one number an axis, of a row-major position. */
export function unravel(position: number, shape: Shape): number[] {
  return rowMajorStrides(shape).map(
    (stride, axis) => Math.floor(position / stride) % (shape[axis] ?? 1),
  );
}

/** Values that lie in one place, in row-major order unless `strides` says otherwise. */
export function denseValues(
  dtype: DType,
  shape: Shape,
  { origin, offset, strides }: Pick<Piece, 'origin' | 'offset' | 'strides'>,
): DenseValues {
  const start = shape.map(() => 0);
  const piece = { origin, offset, start, shape };
  return { kind: 'dense', dtype, pieces: [strides ? { ...piece, strides } : piece] };
}
