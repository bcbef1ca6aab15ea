type NoParams = Readonly<Record<string, never>>;

/** The operations that make one tensor from others, with their params. `values/operations` does them. */
export interface OperationParams {
  /** The box of its input that begins at `start`. */
  readonly crop: { readonly start: readonly number[] };
  /** The second input less the first, of equal shapes. Of complex values, the magnitude of that. */
  readonly difference: NoParams;
  /** The first values of its input in row-major order, under another shape. */
  readonly reshape: NoParams;
  /** Axis `i` is axis `axes[i]` of its input. */
  readonly transpose: { readonly axes: readonly number[] };
}

export type OperationName = keyof OperationParams;
