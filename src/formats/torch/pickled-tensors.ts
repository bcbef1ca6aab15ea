// The calls by which PyTorch and NumPy rebuild a tensor, read as descriptions of one.
import { blobOrigin } from '../../bytes/blob';
import {
  fieldOf,
  listOf,
  nameOf,
  PERSISTENT_ID,
  PyBytes,
  PyObject,
  type Py,
} from '../../encodings/pickle-values';
import { bytesFor, isDType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import type { Span } from '../../model/origin';
import { countOf, rowMajorStrides, type Shape } from '../../model/tensor';
import type { Share } from '../format';
import { fortranStrides, numpyType, typeNamed } from '../numpy-dtypes';
import { scalarFrom } from '../progress';
import { checkedShape, isSize } from '../stored';
import { torchType } from './dtypes';
import type { OperationParams } from '../../model/operations';

const SCALAR_BYTES = 8;
const MOST_SPARSE = { values: 2 ** 30, entries: 2 ** 23 };
const BYTES = /^(_codecs\.encode|builtins\.byte(s|array))$/;

type SparseLayout = OperationParams['scatter']['layout'];

export interface PickledTensor {
  readonly dtype: string;
  readonly shape: Shape;
  /** The key of a storage, bytes within the pickle, or nothing, on the meta device. */
  readonly storage?: string | Span;
  /** Its bytes were decoded from text. */
  readonly isCopy?: boolean;
  /** In values, and not yet checked. */
  readonly offset?: Py;
  readonly strides?: Py;
  readonly bigEndian?: boolean;
  readonly quantiser?: readonly Py[];
  /** A view whose values are the stored ones negated, or conjugated. */
  readonly negated?: boolean;
  readonly conjugated?: boolean;
  /** Of a masked array: a byte for each value, in the same order. */
  readonly mask?: Span;
  /** In place of a storage: its values, and then its indices. */
  readonly sparse?: { readonly layout: SparseLayout; readonly parts: readonly PickledTensor[] };
}

export interface Storage {
  readonly key: string;
  readonly dtype: string;
  readonly count: number;
  /** In values. Before PyTorch 0.4, a storage could be a view of another. */
  readonly offset: number;
}

export function storageOf(value: Py | undefined): Storage | undefined {
  if (!(value instanceof PyObject) || value.name !== PERSISTENT_ID) return undefined;
  const [tag, type, key, , count, view] = listOf(value.args?.[0]);
  if (tag !== 'storage' || typeof key === 'object' || typeof count !== 'number') return undefined;
  const dtype = nameOf(type).endsWith('UntypedStorage') ? 'u8' : torchType(nameOf(type));
  const offset = listOf(view)[1];
  return { key: String(key), dtype, count, offset: typeof offset === 'number' ? offset : 0 };
}

/** Protocol 2 spells bytes as text that is to be encoded. */
function textBytesOf(value: Py | undefined, most = Infinity): Uint8Array<ArrayBuffer> | undefined {
  if (value instanceof PyObject && BYTES.test(value.name)) {
    const [inner = ''] = value.args ?? [];
    const text = nameOf(inner) === '_codecs.encode' ? (inner as PyObject).args?.[0] : inner;
    return typeof text === 'string' ? textBytesOf(text, most) : undefined;
  }
  if (typeof value !== 'string' || value.length > most) return undefined;
  const bytes = new Uint8Array(value.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = value.charCodeAt(at);
  return bytes;
}

/** How many bytes a value spells, where it is bytes. */
export function byteCountOf(value: Py): number | undefined {
  if (value instanceof PyBytes) return value.span.length;
  if (!(value instanceof PyObject) || !BYTES.test(value.name)) return undefined;
  const [inner = ''] = value.args ?? [];
  const text = nameOf(inner) === '_codecs.encode' ? (inner as PyObject).args?.[0] : inner;
  return typeof text === 'string' ? text.length : undefined;
}

export function spanOf(value: Py | undefined): Span | undefined {
  if (value instanceof PyBytes) return value.span;
  const bytes = textBytesOf(value);
  return bytes && { origin: blobOrigin(new Blob([bytes])), offset: 0, length: bytes.length };
}

function numpyTypeOf(type: Py | undefined): ReturnType<typeof numpyType> {
  const { args = [], state = null } = type instanceof PyObject ? type : {};
  const [[descr], [, order]] = [args, listOf(state)];
  const [, extension] = /^ml_dtypes\.(?:\w+\.)*(\w+)$/.exec(nameOf(descr)) ?? [];
  if (extension) return { dtype: typeNamed(extension), bigEndian: false };
  return numpyType(
    (order === '>' ? '>' : '') + (typeof descr === 'string' ? descr : nameOf(descr)),
  );
}

export function numpyScalarOf({ name, args = [] }: PyObject): Exact | boolean | undefined {
  if (!/^numpy\._?core\.multiarray\.scalar$/.test(name)) return undefined;
  const { dtype, bigEndian } = numpyTypeOf(args[0]);
  const bytes = args[1] instanceof PyBytes ? args[1].content : textBytesOf(args[1], SCALAR_BYTES);
  if (!bytes || !isDType(dtype)) return undefined;
  return dtype === 'bool' ? bytes[0] !== 0 : scalarFrom(bytes, dtype, bigEndian);
}

function numpyArray(
  name: string,
  [sizes, type, isFortran, data, mask]: (Py | undefined)[],
): PickledTensor | undefined {
  const storage = spanOf(data);
  const shape = checkedShape(sizes, name);
  const strides = isFortran ? fortranStrides(shape) : undefined;
  return (
    storage && {
      ...numpyTypeOf(type),
      shape,
      storage,
      strides,
      mask: spanOf(mask),
      isCopy: !(data instanceof PyBytes),
    }
  );
}

function torchTensor(
  name: string,
  args: readonly Py[],
  dtype?: Py,
  flags?: Py,
): PickledTensor | undefined {
  const [id, offset, sizes, strides] = args;
  const storage = storageOf(id);
  if (!storage) return undefined;
  return {
    dtype: dtype ? torchType(nameOf(dtype)) : storage.dtype,
    shape: checkedShape(sizes, name),
    storage: storage.key,
    offset: typeof offset === 'number' ? offset + storage.offset : null,
    strides,
    negated: fieldOf(flags, 'neg') === true,
    conjugated: fieldOf(flags, 'conj') === true,
  };
}

export function sparseLayoutOf(layout: Py | undefined): SparseLayout {
  const text = layout instanceof PyObject ? layout.args?.[0] : layout;
  return (/sparse_(coo|[cb]s[rc])/.exec(typeof text === 'string' ? text : nameOf(layout))?.[1] ??
    'coo') as SparseLayout;
}

/** Undefined for one too large to be gone through as a dense tensor, whose parts are listed instead. */
function sparseTensor(name: string, [kind, data]: readonly Py[]): PickledTensor | undefined {
  const layout = sparseLayoutOf(kind);
  const [items, indexCount] = [listOf(data), layout === 'coo' ? 1 : 2];
  const parts = [items[indexCount], ...items.slice(0, indexCount)].map((part) =>
    part instanceof PyObject && !part.name.includes('sparse')
      ? pickledTensorOf(part, name)
      : undefined,
  );
  const stated = items[indexCount + 1];
  const sizes = stated instanceof PyObject ? stated.args?.[0] : stated;
  const isModest =
    Array.isArray(sizes) &&
    sizes.every(isSize) &&
    countOf(sizes) <= MOST_SPARSE.values &&
    parts.every(
      (part) => part && !part.dtype.startsWith('c') && countOf(part.shape) <= MOST_SPARSE.entries,
    );
  if (!isModest) return undefined;
  return {
    dtype: parts[0]!.dtype,
    shape: checkedShape(sizes, name),
    sparse: { layout, parts: parts as PickledTensor[] },
  };
}

/** The tensor inside a parameter or a subclass; any other object as it is. */
export function unwrapped(object: PyObject): Py {
  const [first, type, args, state = null] = object.args ?? [];
  // Such a subclass, as DTensor is, has no storage: its tensors are its attributes.
  if (nameOf(first) === 'torch._utils._rebuild_wrapper_subclass')
    return Object.assign(new PyObject(nameOf(type), []), { state });
  if (/^torch\._tensor\._rebuild_from_type(_v2)?$/.test(object.name))
    return new PyObject(nameOf(first), listOf(args));
  // JAX pickles the call and the state that make a NumPy array of it.
  if (/^jax\..*\.(_reconstruct_array|reconstruct_device_array)$/.test(object.name))
    return Object.assign(new PyObject(nameOf(first), listOf(type)), { state: args ?? null });
  const isWrapper =
    /^torch\.(_utils\._rebuild_(parameter(_with_state)?|device_tensor_from_(cpu_tensor|numpy))|nn\.parameter\.Parameter)$/;
  return first && isWrapper.test(object.name) ? first : object;
}

/** `name` is for messages. */
export function pickledTensorOf(object: PyObject, name: string): PickledTensor | undefined {
  const { args = [], state } = object;
  switch (object.name.replace('numpy._core', 'numpy.core')) {
    case 'torch._utils._rebuild_tensor':
    case 'torch._utils._rebuild_tensor_v2':
      return torchTensor(name, args, null, args[6]);
    case 'torch._utils._rebuild_tensor_v3':
      return torchTensor(name, args, args[6], args[7]);
    case 'torch._utils._rebuild_qtensor': {
      const tensor = torchTensor(name, args);
      return tensor && { ...tensor, quantiser: listOf(args[4]) };
    }
    case 'torch._utils._rebuild_sparse_tensor':
      return sparseTensor(name, args);
    case 'torch._utils._rebuild_meta_tensor_no_storage':
      return { dtype: torchType(nameOf(args[0])), shape: checkedShape(args[1], name) };
    case 'numpy.ma.core._mareconstruct':
    case 'numpy.core.multiarray._reconstruct':
      return Array.isArray(state) ? numpyArray(name, state.slice(1)) : undefined;
    case 'numpy.core.numeric._frombuffer': {
      const array = numpyArray(name, [args[2], args[1], args[3] === 'F', args[0]]);
      return array && args[3] === 'K' ? withAxisOrder(array, listOf(args[4])) : array;
    }
    default:
      return /^torch(\.cuda)?\.\w+Tensor$/.test(object.name)
        ? torchTensor(name, listOf(state))
        : bareStorage(object, name);
  }
}

/** NumPy 2.3 pickles a transposed array in the order of its memory, with the way back. */
function withAxisOrder(array: PickledTensor, order: readonly Py[]): PickledTensor {
  const strides = rowMajorStrides(array.shape);
  const pick = (from: Shape): number[] =>
    order.map((axis) => (typeof axis === 'number' ? (from[axis] ?? 0) : 0));
  return { ...array, shape: pick(array.shape), strides: pick(strides) };
}

function bareStorage(object: PyObject, name: string): PickledTensor | undefined {
  const storage = storageOf(object);
  if (!storage) return undefined;
  const { dtype, key, count, offset } = storage;
  return offset === 0 ? { dtype, shape: checkedShape([count], name), storage: key } : undefined;
}

export const storageBytes = ({ dtype, count }: Storage): number | undefined =>
  isDType(dtype) ? bytesFor(dtype, count) : undefined;

export interface NamedTensor extends PickledTensor {
  readonly share?: Share;
  readonly name: string;
}
