// From a pickled tensor to where its bytes lie.
import { blobOrigin } from '../../bytes/blob';
import { mapConcurrently } from '../../bytes/concurrently';
import { sourceOf } from '../../bytes/sources';
import { nameOf, PyObject, type Py } from '../../encodings/pickle-values';
import { bytesFor, DTYPES, isDType, type DType } from '../../model/dtypes';
import { checkLimit } from '../../model/limits';
import type { Span } from '../../model/origin';
import {
  countOf,
  denseValues,
  rowMajorStrides,
  type Quantiser,
  type Tensor,
  type Values,
} from '../../model/tensor';
import type { TensorDraft } from '../format';
import { scalarFrom } from '../progress';
import { cutOff, isSize, unknownType, unreadable } from '../stored';
import { pickledTensorOf, type NamedTensor, type PickledTensor } from './pickled-tensors';
import { stableId } from '../../bytes/stable-id';
import { derive } from '../../model/derived';
import type { OperationParams } from '../../model/operations';

export interface Storages {
  /** The span may reach past the end of a file that is cut. */
  locate(key: string): Promise<Span | undefined>;
  readonly bigEndian: boolean;
  readonly signal: AbortSignal;
}

/** Many tensors may name one storage, so what is copied out of it counts as the pickle's expansion. */
interface Reading extends Storages {
  spend(objects: number): void;
}

const READS_AT_ONCE = 8;
const BYTES_PER_OBJECT = 32;

function bytesOf({ origin, offset, length }: Span, storages: Reading): Promise<Uint8Array> {
  storages.spend(length / BYTES_PER_OBJECT);
  return sourceOf(origin).read(offset, length, storages.signal);
}

async function numbersOf(vector: Py | undefined, storages: Reading): Promise<number[]> {
  const tensor = vector instanceof PyObject ? pickledTensorOf(vector, 'a scale') : undefined;
  const values = tensor && (await valuesOf({ ...tensor, quantiser: undefined }, storages));
  if (values?.kind !== 'dense' || values.pieces[0]?.shape.length !== 1) return [];
  const { origin, offset, shape, strides: [stride = 1] = [] } = values.pieces[0];
  const [width, count] = [bytesFor(values.dtype, 1), countOf(shape)];
  storages.spend(count);
  const length = count && ((count - 1) * stride + 1) * width;
  const bytes = await bytesOf({ origin, offset, length }, storages);
  return Array.from({ length: count }, (_, index) => {
    const at = index * stride * width;
    return Number(scalarFrom(bytes.subarray(at, at + width), values.dtype, values.bigEndian));
  });
}

async function quantiserOf(
  { quantiser: [scheme, scale, zeroPoint, axis] = [], shape }: PickledTensor,
  storages: Reading,
): Promise<Quantiser | undefined> {
  if (typeof scale === 'number' && typeof zeroPoint === 'number')
    return { scales: [scale], zeroPoints: [zeroPoint] };
  if (!nameOf(scheme).startsWith('torch.per_channel') || !isSize(axis)) return undefined;
  const [scales, zeroPoints] = await Promise.all([
    numbersOf(scale, storages),
    numbersOf(zeroPoint, storages),
  ]);
  const fits = scales.length === shape[axis] && zeroPoints.length === shape[axis];
  return fits ? { scales, zeroPoints, axis } : undefined;
}

/** The bytes with their signs as the view has them. Such views are rare, so a copy will do. */
async function resigned(
  span: Span,
  dtype: DType,
  { negated = false, conjugated = false, bigEndian }: PickledTensor,
  storages: Reading,
): Promise<Span> {
  const bytes = new Uint8Array(await bytesOf(span, storages));
  const parts = DTYPES[dtype].kind === 'complex' ? [negated, negated !== conjugated] : [negated];
  const width = bytesFor(dtype, 1) / parts.length;
  for (let part = 0; part * width < bytes.length; part++) {
    const at = part * width + (bigEndian ? 0 : width - 1);
    if (parts[part % parts.length]) bytes[at] = (bytes[at] ?? 0) ^ 0x80;
  }
  return { origin: blobOrigin(new Blob([bytes])), offset: 0, length: bytes.length };
}

async function valuesOf(tensor: PickledTensor, storages: Reading): Promise<Values> {
  const { dtype, shape, storage, offset = 0, strides = rowMajorStrides(shape) } = tensor;
  if (storage === undefined)
    return {
      kind: 'absent',
      cause: 'meta',
      reason: 'It was saved on the meta device, which holds no values.',
    };
  const whole = typeof storage === 'string' ? await storages.locate(storage) : storage;
  if (!whole) return unreadable('Its storage is not in the file.');
  if (!isDType(dtype) || DTYPES[dtype].kind === 'block')
    return whole.offset + whole.length > whole.origin.size ? cutOff() : unknownType(dtype);
  const isStrided =
    Array.isArray(strides) && strides.every(isSize) && strides.length === shape.length;
  if (!isSize(offset) || !isStrided) return unreadable('Its offset or its strides are impossible.');
  if (countOf(shape) === 0) return denseValues(dtype, shape, { origin: whole.origin, offset: 0 });

  const reach = strides.reduce(
    (sum: number, stride, axis) => sum + stride * ((shape[axis] ?? 1) - 1),
    1,
  );
  if (bytesFor(dtype, offset + reach) > whole.length)
    return unreadable('It reaches past the end of its storage.');
  const start = whole.offset + bytesFor(dtype, offset);
  let span: Span = { origin: whole.origin, offset: start, length: bytesFor(dtype, reach) };
  if (span.offset + span.length > span.origin.size) return cutOff();

  const bigEndian = tensor.bigEndian ?? storages.bigEndian;
  if (tensor.negated || tensor.conjugated) {
    if (!['float', 'complex'].includes(DTYPES[dtype].kind)) return unknownType(`negated ${dtype}`);
    span = await resigned(span, dtype, { ...tensor, bigEndian }, storages);
  }
  const quantiser = tensor.quantiser && (await quantiserOf(tensor, storages));
  if (tensor.quantiser && !quantiser) return unreadable('Its scales cannot be read.');
  const isRowMajor = rowMajorStrides(shape).every(
    (stride, axis) => stride === strides[axis] || shape[axis] === 1,
  );
  return {
    ...denseValues(dtype, shape, {
      origin: span.origin,
      offset: span.offset,
      ...(!isRowMajor && { strides }),
    }),
    ...(bigEndian && { bigEndian }),
    ...(quantiser && { quantiser }),
  };
}

/** A stored tensor that only serves as an operation's input. */
async function inputOf(part: PickledTensor, name: string, reading: Reading): Promise<Tensor> {
  const values = await valuesOf(part, reading);
  const piece = values.kind === 'dense' ? values.pieces[0] : undefined;
  const id = stableId(piece?.origin.id, piece?.offset, piece?.strides, part.shape, part.dtype);
  return { id, name, dtype: part.dtype, shape: part.shape, role: 'state', values };
}

async function describe(tensor: NamedTensor, reading: Reading): Promise<TensorDraft> {
  const { name, dtype, shape, share, sparse, mask } = tensor;
  async function computed<Name extends 'mask' | 'scatter'>(
    op: Name,
    parts: readonly PickledTensor[],
    params: OperationParams[Name],
  ): Promise<TensorDraft> {
    const inputs = await Promise.all(parts.map((part) => inputOf(part, name, reading)));
    const lost = inputs.map(({ values }) => values).find((values) => 'reason' in values);
    return {
      name,
      dtype,
      shape,
      values: lost ?? derive(op, inputs as [Tensor], params, shape).values,
    };
  }
  if (sparse) return computed('scatter', sparse.parts, { layout: sparse.layout });
  const flags = mask?.length === countOf(shape) ? await bytesOf(mask, reading) : new Uint8Array();
  const masked = flags.reduce((count, flag) => count + Math.min(flag, 1), 0);
  if (masked === 0)
    return { name, dtype, shape, ...(share && { share }), values: await valuesOf(tensor, reading) };
  return {
    ...(await computed('mask', [tensor, { ...tensor, dtype: 'bool', storage: mask }], {})),
    masked,
  };
}

export function describeAll(
  tensors: readonly NamedTensor[],
  storages: Storages,
): Promise<TensorDraft[]> {
  let spent = 0;
  const reading: Reading = {
    ...storages,
    spend: (objects) => checkLimit('pickleObjects', (spent += objects)),
  };
  return mapConcurrently(tensors, READS_AT_ONCE, (tensor) => describe(tensor, reading));
}
