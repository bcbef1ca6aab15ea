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
  /** Axis `i` is axis `axes[i]` of its input. */
  readonly transpose: { readonly axes: readonly number[] };
}

export type OperationName = keyof OperationParams;
