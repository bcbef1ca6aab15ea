import { Payload } from '../../../encodings/value';
import { bytesFor, isDType } from '../../../model/dtypes';
import { countOf, type Role } from '../../../model/tensor';
import { formatCount, plural } from '../../../model/wording';
import type { TensorDraft } from '../../format';
import { checkedShape, cutOff, unknownType, unreadable } from '../../stored';
import { bytes, flag, list, size, struct, text, type Struct } from '../schema';
import type { ValueStore } from '../value-store';

export const TensorState = struct({
  shape: list(size),
  dtype: text,
  data: bytes,
  device_type: text,
  requires_grad: flag,
});

export type TensorState = ReturnType<typeof TensorState>;

export const isCut = (data: unknown): boolean =>
  data instanceof Payload && data.span.offset + data.span.length > data.span.origin.size;

/** A tensor from its little-endian bytes. `type` is one of ours in any case, as torsh's `BF16` is. */
export function rawTensor(
  name: string,
  { shape: sizes, dtype: type, data }: Pick<TensorState, 'shape' | 'dtype' | 'data'>,
  store: ValueStore,
  role?: Role,
): TensorDraft {
  const shape = checkedShape(sizes, name);
  const dtype = type.toLowerCase();
  if (isCut(data)) return { name, dtype, shape, role, values: cutOff() };
  if (!isDType(dtype)) return { name, dtype, shape, role, values: unknownType(type) };
  const length = data instanceof Payload ? data.span.length : data.count;
  const needed = bytesFor(dtype, countOf(shape));
  const values =
    length === needed
      ? store.raw(data, dtype, shape)
      : unreadable(`Its shape takes ${plural(needed, 'byte')}, and it has ${formatCount(length)}.`);
  return { name, dtype, shape, role, values };
}

/** The fields of each tensor that a tensor of the model has no place for. */
export function tensorNotes(states: ReadonlyMap<string, TensorState>): Map<string, Struct<object>> {
  return new Map(
    [...states].map(([key, { shape: _shape, dtype: _dtype, data: _data, ...rest }]) => [key, rest]),
  );
}
