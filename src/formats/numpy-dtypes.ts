import { isDType } from '../model/dtypes';
import { rowMajorStrides, type Shape } from '../model/tensor';

/** `descr` is such as `<f4`. A type that is not read keeps NumPy's word for it. */
export function numpyType(descr: string): { dtype: string; bigEndian: boolean } {
  const [, order, kind = '', bytes] = /^([<>|=]?)([bfiuc])(\d+)$/.exec(descr) ?? [];
  const dtype = kind === 'b' && bytes === '1' ? 'bool' : `${kind}${Number(bytes) * 8}`;
  return { dtype: isDType(dtype) ? dtype : `numpy ${descr}`, bigEndian: order === '>' };
}

/** The bytes of one value, of any type that is no record. */
export function itemBytes(descr: string): number | undefined {
  const [, kind, size] = /^[<>|=]?([a-zA-Z])(\d+)/.exec(descr) ?? [];
  return kind ? Number(size) * (kind === 'U' ? 4 : 1) : undefined;
}

/** From a name as NumPy and ml_dtypes print it: `float32`, `bfloat16`, `float8_e4m3fn`. */
export const typeNamed = (name: string): string =>
  name
    .replace(/^bfloat16$/, 'bf16')
    .replace(/^float8_e4m3fn$/, 'f8e4m3')
    .replace(/^float8_e8m0fnu$/, 'f8e8m0')
    .replace(/^float8_(e5m2|e5m2fnuz|e4m3fnuz)$/, 'f8$1')
    .replace(/^(?=(.))(?:float|u?int|complex)(8|16|32|64|128)$/, '$1$2');

export const fortranStrides = (shape: Shape): number[] =>
  rowMajorStrides(shape.toReversed()).reverse();
