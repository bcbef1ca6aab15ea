export interface DTypeInfo {
  /** `affine` is an integer with a scale and a zero point; `block` is a GGUF quantisation. */
  readonly kind: 'bool' | 'int' | 'float' | 'complex' | 'affine' | 'block';
  readonly blockBytes: number;
  /** How many values share `blockBytes`: 1 for all but the GGUF quantisations. */
  readonly blockValues: number;
  /** Of those: the most that quantising moves a value, as a share of the largest in its block. */
  readonly blockError?: number;
}

const plain = (kind: DTypeInfo['kind'], blockBytes: number): DTypeInfo => ({
  kind,
  blockBytes,
  blockValues: 1,
});
const block = (
  blockValues: number,
  blockBytes: number,
  blockError: number,
): DTypeInfo & { kind: 'block' } => ({
  kind: 'block',
  blockBytes,
  blockValues,
  blockError,
});

export const DTYPES = {
  bool: plain('bool', 1),
  u8: plain('int', 1),
  u16: plain('int', 2),
  u32: plain('int', 4),
  u64: plain('int', 8),
  i8: plain('int', 1),
  i16: plain('int', 2),
  i32: plain('int', 4),
  i64: plain('int', 8),
  f8e4m3: plain('float', 1),
  f8e5m2: plain('float', 1),
  f8e4m3fnuz: plain('float', 1),
  f8e5m2fnuz: plain('float', 1),
  f8e8m0: plain('float', 1),
  f16: plain('float', 2),
  bf16: plain('float', 2),
  f32: plain('float', 4),
  f64: plain('float', 8),
  c64: plain('complex', 8),
  c128: plain('complex', 16),
  qint8: plain('affine', 1),
  quint8: plain('affine', 1),
  qint32: plain('affine', 4),
  q4_0: block(32, 18, 0.14),
  q4_1: block(32, 20, 0.1),
  q5_0: block(32, 22, 0.07),
  q5_1: block(32, 24, 0.05),
  q8_0: block(32, 34, 0.005),
  q2_k: block(256, 84, 0.6),
  q3_k: block(256, 110, 0.35),
  q4_k: block(256, 144, 0.15),
  q5_k: block(256, 176, 0.08),
  q6_k: block(256, 210, 0.04),
  iq1_s: block(256, 50, 0.9),
  iq1_m: block(256, 56, 0.9),
  iq2_xxs: block(256, 66, 0.75),
  iq2_xs: block(256, 74, 0.75),
  iq2_s: block(256, 82, 0.75),
  iq3_xxs: block(256, 98, 0.45),
  iq3_s: block(256, 110, 0.45),
  iq4_nl: block(32, 18, 0.25),
  iq4_xs: block(256, 136, 0.25),
  tq1_0: block(256, 54, 0.51),
  tq2_0: block(256, 66, 0.51),
  mxfp4: block(32, 17, 0.26),
} as const satisfies Record<string, DTypeInfo>;

export type DType = keyof typeof DTYPES;

export type BlockType = {
  [Name in DType]: (typeof DTYPES)[Name]['kind'] extends 'block' ? Name : never;
}[DType];

export function isDType(name: string): name is DType {
  return Object.hasOwn(DTYPES, name);
}

export function isFloating(name: string): boolean {
  return isDType(name) && DTYPES[name].kind === 'float';
}

/** Rounding to a type moves a value by at most `relative` of the power of two below it, or `absolute`. */
export interface Precision {
  readonly relative: number;
  readonly absolute: number;
}

const float = (significandBits: number, leastExponent: number): Precision => ({
  relative: 2 ** -significandBits,
  absolute: 2 ** (leastExponent - significandBits),
});

const PRECISIONS: Partial<Record<DType, Precision>> = {
  f8e4m3: float(4, -6),
  f8e5m2: float(3, -14),
  f8e4m3fnuz: float(4, -7),
  f8e5m2fnuz: float(3, -15),
  f16: float(11, -14),
  bf16: float(8, -126),
  f32: float(24, -126),
  f64: float(53, -1022),
  c64: float(24, -126),
  c128: float(53, -1022),
};

/** Nought for types that are not floating. */
export const precisionOf = (dtype: string): Precision =>
  (isDType(dtype) && PRECISIONS[dtype]) || { relative: 0, absolute: 0 };

export function bytesFor(dtype: DType, values: number): number {
  const { blockValues, blockBytes } = DTYPES[dtype];
  return Math.ceil(values / blockValues) * blockBytes;
}
