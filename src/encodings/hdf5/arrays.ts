// HDF5's types and shapes, and the datasets and attributes that have them.
import { hasMagic } from '../../bytes/view';
import type { Detail } from '../../model/detail';
import { checkLimit } from '../../model/limits';
import type { Origin } from '../../model/origin';
import { countOf, type Shape } from '../../model/tensor';
import type { ByteReader } from '../byte-reader';
import { isDefined, padded, textUpToZero, type Hdf5File, type Message } from './file';

interface Type {
  /** One of our dtypes, or HDF5's word for its class. */
  readonly dtype: string;
  readonly valueBytes: number;
  readonly bigEndian: boolean;
}

export interface Dataset extends Type {
  readonly shape: Shape;
  /** Where its values lie in one run, or else how they are kept. */
  readonly place: { readonly origin: Origin; readonly offset: number } | string;
}

const [DATASPACE, DATATYPE, EXTERNAL, LAYOUT, ATTRIBUTE] = [0x01, 0x03, 0x07, 0x08, 0x0c];
const CLASSES =
  'integer float time characters bitfield opaque compound reference enum sequence array complex'.split(
    ' ',
  );
const FLOATS = new Map([
  ['2 5', 'f16'],
  ['2 8', 'bf16'],
  ['4 8', 'f32'],
  ['8 11', 'f64'],
]);

function typeIn(body: ByteReader, isInner = false): Type {
  const [first, bits, valueBytes] = [body.u8(), body.unsigned(3), body.u32()];
  const kind = CLASSES[first & 15] ?? 'unknown';
  const as = (dtype: string, bigEndian = (bits & 1) === 1): Type => ({
    dtype,
    valueBytes,
    bigEndian,
  });
  if (kind === 'integer') return as(`${bits & 8 ? 'i' : 'u'}${valueBytes * 8}`);
  // By its size and that of its exponent.
  if (kind === 'float') return as(FLOATS.get(`${valueBytes} ${body.take(6)[5]}`) ?? kind);
  if (kind === 'sequence' && (bits & 15) === 1) return as('string');
  if (isInner) return as(kind);
  // h5py stores a bool as an enum, and a complex number as a pair called r and i.
  if (kind === 'enum') {
    const base = typeIn(body, true);
    return valueBytes === 1 && hasMagic(body.bytes, 'FALSE', body.at + 4)
      ? as('bool', false)
      : base;
  }
  const isPair = kind === 'compound' && bits === 2 && hasMagic(body.bytes, 'r\0', body.at);
  if (!isPair && kind !== 'complex') return as(kind, false);
  if (isPair) body.skip([40, 12][(first >> 4) - 1] ?? 3);
  const part = typeIn(body, true);
  const fits = ['f32', 'f64'].includes(part.dtype) && valueBytes === 2 * part.valueBytes;
  return fits ? as(`c${valueBytes * 8}`, part.bigEndian) : as(kind);
}

function shapeIn(body: ByteReader): Shape {
  const [version, rank, _flags, kind] = [body.u8(), body.u8(), body.u8(), body.u8()];
  checkLimit('axes', rank);
  body.skip(version === 1 ? 4 : 0);
  const isNull = version > 1 && kind === 2;
  return isNull ? [0] : body.list(rank, () => body.u64());
}

function placeIn({ body, address }: Message, origin: Origin, bytes: number): Dataset['place'] {
  if (body.u8() < 3) return 'in a layout from before HDF5 1.6.3';
  const layout = body.u8();
  if (layout > 1) return layout === 2 ? 'in chunks, as compression needs' : 'as a view of others';
  const [offset, length] = layout === 0 ? [address + 4, body.u16()] : [body.u64(), body.u64()];
  if (bytes === 0) return { origin, offset: 0 };
  if (!isDefined(offset)) return 'without values: none were ever written';
  if (length !== bytes) throw body.damaged();
  return { origin, offset };
}

export function datasetOf(file: Hdf5File, messages: readonly Message[]): Dataset | undefined {
  const [space, stored, layout, external] = [DATASPACE, DATATYPE, LAYOUT, EXTERNAL].map((wanted) =>
    messages.find(({ type }) => type === wanted),
  );
  if (!space || !stored || !layout) return undefined;
  if (space.isShared || stored.isShared) {
    const place = 'with a type or a shape that others share';
    return { dtype: 'unknown', valueBytes: 0, bigEndian: false, shape: [], place };
  }
  const [type, shape] = [typeIn(stored.body), shapeIn(space.body)];
  const place = external
    ? 'in another file'
    : placeIn(layout, file.source.origin, type.valueBytes * countOf(shape));
  return { ...type, shape, place };
}

async function valueIn(file: Hdf5File, type: Type, value: ByteReader): Promise<Detail> {
  const { dtype, valueBytes, bigEndian } = type;
  if (dtype === 'characters') return textUpToZero(value.bytes);
  if (dtype === 'string') return value.u32() === 0 ? '' : file.heapText(value.u64(), value.u32());
  if (valueBytes > 8) return `(${dtype})`;
  const bytes = new Uint8Array(8);
  bytes.set(bigEndian ? value.bytes.toReversed() : value.bytes);
  const view = new DataView(bytes.buffer);
  if (dtype === 'bool') return bytes[0] !== 0;
  if (dtype === 'f32') return view.getFloat32(0, true);
  if (dtype === 'f64') return view.getFloat64(0, true);
  const integer = view.getBigUint64(0, true);
  if (/^i\d/.test(dtype)) return Number(BigInt.asIntN(valueBytes * 8, integer));
  return /^u\d/.test(dtype) ? Number(integer) : `(${dtype})`;
}

export async function attributesOf(
  file: Hdf5File,
  messages: readonly Message[],
): Promise<Map<string, Detail>> {
  const attributes = new Map<string, Detail>();
  for (const { type: kind, isShared, body } of messages) {
    if (kind !== ATTRIBUTE || isShared) continue;
    const [version, sharedParts] = [body.u8(), body.u8()];
    if (version > 1 && sharedParts !== 0) continue;
    const sizes = [body.u16(), body.u16(), body.u16()];
    body.skip(version === 3 ? 1 : 0);
    const next = (index: number): ByteReader =>
      body.part(version === 1 ? padded(sizes[index] ?? 0) : (sizes[index] ?? 0));
    const [name, type, shape] = [textUpToZero(next(0).bytes), typeIn(next(1)), shapeIn(next(2))];
    const values: Detail[] = [];
    for (const value of body.list(countOf(shape), () => body.part(type.valueBytes)))
      values.push(await valueIn(file, type, value));
    attributes.set(name, shape.length > 0 ? values : (values[0] ?? null));
  }
  return attributes;
}
