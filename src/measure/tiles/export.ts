import type { DType } from '../../model/dtypes';
import { ScopeError } from '../../model/errors';
import { countOf, type Box, type Shape, type Tensor } from '../../model/tensor';
import { formatBytes, formatCount } from '../../model/wording';
import { exactAt, readBlocks, readStored, storedTypeOf } from '../../values/read';
import type { Work } from './tiles';
import { float32Text } from './value-text';

export interface ExportRequest {
  readonly tensor: Tensor;
  readonly box: Box;
}

/** Beyond these, browsers fail to hold the file before it is saved. */
const MAX_CSV_VALUES = 2 ** 24;
const MAX_NPY_BYTES = 2 ** 31;

const NUMPY_TYPES: Partial<Record<DType, string>> = {
  bool: '|b1',
  u8: '|u1',
  u16: '<u2',
  u32: '<u4',
  u64: '<u8',
  i8: '|i1',
  i16: '<i2',
  i32: '<i4',
  i64: '<i8',
  f16: '<f2',
  f32: '<f4',
  f64: '<f8',
  c64: '<c8',
  c128: '<c16',
};

/** Version 1.0: the magic, the header's length, and a Python literal padded to 64 bytes. */
function npyHeader(type: string, shape: Shape): Uint8Array<ArrayBuffer> {
  const sizes = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const text = `{'descr': '${type}', 'fortran_order': False, 'shape': (${sizes}), }`;
  const length = Math.ceil((text.length + 11) / 64) * 64 - 10;
  const literal = new TextEncoder().encode(`NUMPY\x01\x00..${text.padEnd(length - 1)}\n`);
  const header = Uint8Array.of(0x93, ...literal);
  new DataView(header.buffer).setUint16(8, length, true);
  return header;
}

function checkNpySize(type: string, shape: Shape): void {
  if (countOf(shape) * Number(type.slice(2)) <= MAX_NPY_BYTES) return;
  throw new ScopeError(
    'limit',
    `An npy file is saved up to ${formatBytes(MAX_NPY_BYTES)}. Select a part.`,
  );
}

/** In the stored dtype where NumPy has it; else as floats that hold each value exactly. */
export async function npyOf({ tensor, box }: ExportRequest, work: Work): Promise<Blob> {
  const stored = storedTypeOf(tensor);
  let type = stored ? NUMPY_TYPES[stored] : undefined;
  const options = { box, signal: work.signal };
  const parts: Blob[] = [];
  for await (const block of type ? readStored(tensor, options) : readBlocks(tensor, options)) {
    const data = 'bytes' in block ? block.bytes : block.values;
    type ??= `<f${data.BYTES_PER_ELEMENT}`;
    checkNpySize(type, box.shape);
    parts.push(new Blob([data as BufferSource]));
    await work.yieldIfDue();
  }
  return new Blob([npyHeader(type ?? '<f4', box.shape), ...parts]);
}

/** A line for each run along the last axis; a vector is one column. */
export async function csvOf({ tensor, box }: ExportRequest, work: Work): Promise<Blob> {
  if (countOf(box.shape) > MAX_CSV_VALUES) {
    throw new ScopeError(
      'limit',
      `A CSV file is saved up to ${formatCount(MAX_CSV_VALUES)} values. Select a part, or save as npy.`,
    );
  }
  const columns = box.shape.length > 1 ? box.shape.at(-1)! : 1;
  const parts: Blob[] = [];
  for await (const block of readBlocks(tensor, { box, signal: work.signal })) {
    const isNarrow = block.values instanceof Float32Array;
    const cells = Array.from(block.values, (value, at) => {
      const text = isNarrow ? float32Text(value) : String(exactAt(block, at));
      return text + ((block.start + at + 1) % columns === 0 ? '\n' : ',');
    });
    parts.push(new Blob([cells.join('')]));
    await work.yieldIfDue();
  }
  return new Blob(parts, { type: 'text/csv' });
}
