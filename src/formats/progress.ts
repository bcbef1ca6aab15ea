// How far training had got, by what a file stores at its top level.
import { viewOf } from '../bytes/view';
import { fieldAt, isDetailList, type Detail, type DetailMap } from '../model/detail';
import { bytesFor, type DType } from '../model/dtypes';
import type { Exact } from '../model/measurements';
import { countOf, hasValues } from '../model/tensor';
import type { CheckpointDraft, TensorDraft } from './format';

const STEP_KEYS = ['step', 'global_step'];
const lossKeys = (kinds: readonly string[]): string[] =>
  ['', 'metrics/', 'history/'].flatMap((place) =>
    kinds.flatMap((kind) => ['loss', 'losses', 'loss_history'].map((name) => place + kind + name)),
  );
/** Neither has a best so far, which never rises. */
const LOSS_KEYS = lossKeys(['', 'train_', 'training_', 'avg_', 'epoch_', 'total_']);
const EVALUATION_KEYS = lossKeys(['val_', 'valid_', 'validation_', 'eval_', 'dev_', 'test_']);
const KEYS = new Set([...STEP_KEYS, 'epoch', ...LOSS_KEYS, ...EVALUATION_KEYS]);

export const exact = (value: bigint): Exact =>
  Number.isSafeInteger(Number(value)) ? Number(value) : value;

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}

const SCALARS: Partial<Record<DType, (view: DataView, little: boolean) => Exact>> = {
  u8: (view) => view.getUint8(0),
  i8: (view) => view.getInt8(0),
  u16: (view, little) => view.getUint16(0, little),
  i16: (view, little) => view.getInt16(0, little),
  u32: (view, little) => view.getUint32(0, little),
  i32: (view, little) => view.getInt32(0, little),
  u64: (view, little) => exact(view.getBigUint64(0, little)),
  i64: (view, little) => exact(view.getBigInt64(0, little)),
  f16: (view, little) => fromHalf(view.getUint16(0, little)),
  bf16: (view, little) =>
    new Float32Array(Uint32Array.of(view.getUint16(0, little) << 16).buffer)[0] ?? NaN,
  f32: (view, little) => view.getFloat32(0, little),
  f64: (view, little) => view.getFloat64(0, little),
};

export function scalarFrom(bytes: Uint8Array, dtype: DType, bigEndian = false): Exact | undefined {
  if (bytes.length !== bytesFor(dtype, 1)) return undefined;
  return SCALARS[dtype]?.(viewOf(bytes), !bigEndian);
}

async function scalarOf(tensor: TensorDraft, signal: AbortSignal): Promise<Exact | undefined> {
  if (countOf(tensor.shape) !== 1 || !hasValues(tensor)) return undefined;
  const { readExact } = await import('../values/read');
  const value = await readExact(
    tensor,
    tensor.shape.map(() => 0),
    signal,
  );
  return typeof value === 'object' ? undefined : value;
}

/** Metadata maps hold their numbers as text. */
export function numberIn(detail: Detail | undefined): Exact | undefined {
  if (typeof detail === 'number' || typeof detail === 'bigint') return detail;
  if (typeof detail !== 'string' || detail.length > 40) return undefined;
  if (/^-?\d+$/.test(detail)) return exact(BigInt(detail));
  if (/^nan$/i.test(detail)) return NaN;
  const value = Number(detail.replace(/inf$/i, 'Infinity'));
  return detail.trim() === '' || Number.isNaN(value) ? undefined : value;
}

function storedAt(details: DetailMap, key: string): Exact | undefined {
  const found = fieldAt(details, ...key.split('/'));
  return numberIn(isDetailList(found) && key.includes('loss') ? found.at(-1) : found);
}

export async function progressFrom(
  details: DetailMap,
  tensors: readonly TensorDraft[],
  signal: AbortSignal,
): Promise<Pick<CheckpointDraft, 'step' | 'epoch' | 'loss' | 'sideLoss'>> {
  const stored = new Map([...KEYS].map((key) => [key, storedAt(details, key)]));
  for (const tensor of tensors)
    if (KEYS.has(tensor.name)) stored.set(tensor.name, await scalarOf(tensor, signal));
  const isCount = (value: Exact | undefined): boolean => Number.isFinite(Number(value));
  const epoch = stored.get('epoch');
  const [loss, evaluated] = [LOSS_KEYS, EVALUATION_KEYS].map((keys) =>
    keys.map((key) => stored.get(key)).find((value) => value !== undefined),
  );
  return {
    step: STEP_KEYS.map((key) => stored.get(key)).find(isCount),
    epoch: isCount(epoch) ? Number(epoch) : undefined,
    loss: loss === undefined ? undefined : Number(loss),
    ...(evaluated !== undefined && { sideLoss: { of: 'evaluation', value: Number(evaluated) } }),
  };
}

/** `0.00001`, not `0.000009999999747378752`. */
export function shortestF32(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
