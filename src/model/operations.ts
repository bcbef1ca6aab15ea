import type { DType } from './dtypes';

type NoParams = Readonly<Record<string, never>>;

/** The operations that make one tensor from others, with their params. `values/operations` does them. */
export interface OperationParams {
  /** The box of its input that begins at `start`. */
  readonly crop: { readonly start: readonly number[] };
  /** The second input less the first, of equal shapes. Of complex values, the magnitude of that. */
  readonly difference: NoParams;
  /** The rows of its first input, each at the place of the row of the second that it is nearest. */
  readonly matchRows: NoParams;
  /** `scale` × left · right. A third input scales the terms further, with one value for each or one for all. */
  readonly product: { readonly scale: number };
  /** Its input's first axis, read as four of these sizes, with the middle two swapped. */
  readonly regroup: { readonly groups: readonly [number, number, number, number] };
  /** The rows of a matrix, brought to the norms that the second input lists. */
  readonly rescaleRows: NoParams;
  /** Its inputs and a constant, added in float32. */
  readonly sum: { readonly constant: number };
  /** The first values of its input in row-major order, under another shape. */
  readonly reshape: NoParams;
  /**
   * `(value − zero point) × scale × factor + offset`. The inputs are the values, a scale for each
   * `block` of their last two axes, perhaps a zero point for each, and perhaps a list of groups.
   */
  readonly scale: {
    readonly block: readonly [rows: number, columns: number];
    readonly hasZeroPoints: boolean;
    /** Along this axis, the last input says which scale each index takes. */
    readonly groupAxis?: -2 | -1;
    readonly factor?: number;
    readonly offset?: number;
    /** Quantising moved a value by at most `step` scales, plus a `relative` share of itself. */
    readonly rounding?: { readonly step: number; readonly relative: number };
    /** In place of the values, that many scales. */
    readonly givesSteps?: boolean;
  };
  /**
   * Codes of a few bits, which fill its input's words along an axis from the lowest bit up. Along the
   * last axis, a code may stand for a level: its place in a second input, or its value in a type.
   */
  readonly unpack: {
    readonly bits: number;
    readonly axis: -2 | -1;
    /** `even-first` is 0, 2, 4, 6, 1, 3, 5, 7 in each word. */
    readonly order?: 'high-first' | 'even-first';
    readonly levels?: DType | 'fp4';
    readonly offset?: number;
  };
  /** Its first input, with NaN where the second is true. */
  readonly mask: NoParams;
  /** Zeros, but for the values of its first input at the indices that the others give, as PyTorch lays them out. */
  readonly scatter: { readonly layout: 'coo' | 'csr' | 'csc' | 'bsr' | 'bsc' };
  /** Axis `i` is axis `axes[i]` of its input. */
  readonly transpose: { readonly axes: readonly number[] };
}

export type OperationName = keyof OperationParams;
