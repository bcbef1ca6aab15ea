import { DTYPES, type DType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import { Decoder, viewOf, type Floats } from '../../values/decode';
import { exactAt } from '../../values/read';
import { carefulMoments, carefulMovement } from './careful';
import type { Moments } from './moments';
import type { Movement } from './movement';
import { simdMoments, simdMovement, type Narrow } from './simd';

export const HEAD_VALUES = 8;

/** At most `BLOCK_VALUES` values, as aligned little-endian bytes. Never GGUF blocks. */
export interface Sample {
  readonly dtype: DType;
  readonly bytes: Uint8Array;
}

const [first, second, unpacker] = [new Decoder(), new Decoder(), new Decoder()];

export const sampleOfFloats = (values: Floats): Sample => ({
  dtype: values instanceof Float32Array ? 'f32' : 'f64',
  bytes: new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
});

/** Valid until the next. */
export const sampleOfBytes = (dtype: DType, bytes: Uint8Array): Sample =>
  DTYPES[dtype].kind === 'block'
    ? sampleOfFloats(unpacker.decode(dtype, bytes).values)
    : { dtype, bytes };

const fitsF32 = ({ dtype }: Sample): boolean => dtype === 'f32' || DTYPES[dtype].blockBytes <= 2;

function narrowOf({ dtype, bytes }: Sample, decoder: Decoder): Narrow {
  if (dtype === 'f32' || dtype === 'f16' || dtype === 'bf16') return { dtype, bytes };
  return { dtype: 'f32', bytes: sampleOfFloats(decoder.decode(dtype, bytes).values).bytes };
}

export function headOf({ dtype, bytes }: Sample): Exact[] {
  const decoded = first.decode(dtype, bytes.subarray(0, HEAD_VALUES * DTYPES[dtype].blockBytes));
  return Array.from(decoded.values, (_, at) => exactAt(decoded, at));
}

export function momentsOf(sample: Sample): Moments {
  if (fitsF32(sample)) return simdMoments(narrowOf(sample, first));
  return carefulMoments(first.decode(sample.dtype, sample.bytes).values);
}

/** A complex value has changed when either part has, even if its magnitude has not. */
function changedComplex(before: Sample, after: Sample): number {
  const partsOf = ({ dtype, bytes }: Sample): Floats =>
    viewOf<Floats>(dtype === 'c64' ? Float32Array : Float64Array, bytes);
  const [a, b] = [partsOf(before), partsOf(after)];
  const differs = (at: number): boolean => a[at] !== b[at] && !Object.is(a[at], b[at]);
  let changed = 0;
  for (let at = 0; at < a.length; at += 2) if (differs(at) || differs(at + 1)) changed++;
  return changed;
}

export function movementOf(before: Sample, after: Sample): Movement {
  if (fitsF32(before) && fitsF32(after)) {
    return simdMovement(narrowOf(before, first), narrowOf(after, second));
  }
  const movement = carefulMovement(
    first.decode(before.dtype, before.bytes),
    second.decode(after.dtype, after.bytes),
  );
  const areComplex = [before, after].every(({ dtype }) => DTYPES[dtype].kind === 'complex');
  return areComplex ? { ...movement, changed: changedComplex(before, after) } : movement;
}
