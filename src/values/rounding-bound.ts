import type { Readable } from './pieces';

/** Quantising moved each value by at most that of `step` at its index, plus this share of itself. */
export interface RoundingBound {
  readonly step: Readable;
  readonly relative: number;
}

/** Of a dequantised weight, also where it was cropped, reshaped or reordered since. */
export function roundingBoundOf({ shape, values }: Readable): RoundingBound | undefined {
  if (values.kind !== 'derived') return undefined;
  if (values.op === 'scale') {
    const { rounding } = values.params;
    const params = { ...values.params, givesSteps: true };
    return (
      rounding && { step: { shape, values: { ...values, params } }, relative: rounding.relative }
    );
  }
  const [input, other] = values.inputs;
  const bound = other ? undefined : roundingBoundOf(input!);
  const inputs = bound && [{ ...input!, ...bound.step }];
  return inputs && { ...bound, step: { shape, values: { ...values, inputs } } };
}
