import { bufferPool, pointerTo } from '../../bytes/wasm';
import { ScopeError } from '../../model/errors';
import type { OperationParams } from '../../model/operations';
import { byteSizeOf, countOf, type Box } from '../../model/tensor';
import { leaseBuffer } from '../block-buffer';
import { BLOCK_VALUES, gatherBlocks, type Block } from '../blocks';
import { wholeOf, windowsOf } from '../boxes';
import { Decoder } from '../decode';
import { fill, forEachRow, kernels, slot } from './kernels';
import type { Derived, InputReader } from './operation';
import { ALIGNMENT, packedBox } from './quantised-boxes';

type Params = OperationParams['unpack'];

/** Writes `length` values of a row of the window, from `column` on. */
type RowWriter = (row: number, column: number, length: number, out: number) => void;

/** The codes of this many values are read at once, to where the kernels take them without a copy. */
const WINDOW_VALUES = 2 ** 22;
const leaseWindow = bufferPool(WINDOW_VALUES, 3);

/** The commonest bytes are worked out, which is twice as quick as looking them up. */
const WIDENERS: Partial<Record<string, 'widenE4m3' | 'widenI8'>> = {
  f8e4m3: 'widenE4m3',
  i8: 'widenI8',
};

const FP4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6];

/** The value of each code. */
async function levelsOf(
  { inputs, params }: Derived<'unpack'>,
  reader: InputReader,
): Promise<Float32Array> {
  const { bits, levels, offset = 0 } = params;
  const [count, table] = [2 ** bits, inputs[1]];
  if (table)
    return Float32Array.from(await gatherBlocks(reader.blocks(table, wholeOf([count])), count));
  if (levels === 'fp4') return Float32Array.from([...FP4, ...FP4.map((level) => -level)]);
  const codes = new Uint8Array(count).map((_, code) => code);
  return Float32Array.from(new Decoder().decode(levels ?? 'u8', codes).values, (level) =>
    offset === 0 ? level : level + offset,
  );
}

/** For each byte, the values of the codes in it. */
function byteTable(levels: Float32Array, { bits, order }: Params): Float32Array {
  const perByte = 8 / bits;
  return new Float32Array(256 * perByte).map((_, at) => {
    const place = order === 'high-first' ? perByte - 1 - (at % perByte) : at % perByte;
    return levels[(Math.floor(at / perByte) >> (place * bits)) % levels.length]!;
  });
}

function alongRows(
  params: Params,
  table: Float32Array,
  window: Box,
  packed: Uint8Array,
): RowWriter {
  const { exports, bytes } = kernels();
  const { bits, order, levels, offset } = params;
  const widen = offset ? undefined : WIDENERS[levels ?? 'u8'];
  const rowBytes = packed.length / countOf(window.shape.slice(0, -1));
  const tableAt = pointerTo(table, slot(1));
  return (row, column, length, out) => {
    const first = (window.start.at(-1)! % ALIGNMENT) + column;
    const skipped = first % 8;
    const count = Math.ceil((skipped + length) / 8) * 8;
    const from = row * rowBytes + ((first - skipped) * bits) / 8;
    const at = pointerTo(packed.subarray(from, from + (count * bits) / 8), slot(0));
    if (widen) exports[widen](at, count, out);
    else if (8 % bits === 0) exports.expand(at, (count * bits) / 8, tableAt, 32 / bits, out);
    else exports.expandBits(at, count, tableAt, bits, out);
    if (order === 'even-first') exports.interleave(out, count);
    if (skipped > 0) bytes.copyWithin(out, out + skipped * 4, out + (skipped + length) * 4);
  };
}

/** Of a matrix, whose words of 32 bits each hold codes of several rows. */
function acrossRows({ bits }: Params, window: Box, packed: Uint8Array): RowWriter {
  const { exports } = kernels();
  const rowBytes = window.shape[1]! * 4;
  return (row, column, length, out) => {
    const bit = ((window.start[0]! % ALIGNMENT) + row) * bits;
    const from = (bit >> 5) * rowBytes + column * 4;
    const wordsAt = (offset: number): Uint8Array => packed.subarray(offset, offset + length * 4);
    const at = pointerTo(wordsAt(from), slot(0));
    const next = (bit & 31) + bits > 32 ? pointerTo(wordsAt(from + rowBytes), slot(1)) : at;
    exports.extract(at, next, length, bit & 31, bits, out);
  };
}

export async function* readUnpacked(
  tensor: Derived<'unpack'>,
  box: Box,
  reader: InputReader,
): AsyncGenerator<Block> {
  const { params } = tensor;
  const input = tensor.inputs[0]!;
  const levels = await levelsOf(tensor, reader);
  const table = 8 % params.bits === 0 ? byteTable(levels, params) : levels;
  const buffer = leaseBuffer();
  const lease = countOf(box.shape) > 4 * BLOCK_VALUES ? leaseWindow() : undefined;
  try {
    let passed = 0;
    let room = lease?.bytes ?? new Uint8Array();
    for (const window of windowsOf(box, WINDOW_VALUES)) {
      const wanted = packedBox(tensor, window);
      const size = byteSizeOf({ dtype: input.dtype, shape: wanted.shape });
      if (room.length < size) room = new Uint8Array(size);
      const [packed, stored] = [room.subarray(0, size), reader.stored(input, wanted)];
      if (!stored) throw new ScopeError('malformed', 'Its packed codes are not stored as bytes.');
      for await (const { start, bytes } of stored)
        packed.set(bytes, (start * size) / countOf(wanted.shape));
      const count = countOf(window.shape);
      for (let start = 0; start < count; start += BLOCK_VALUES) {
        const write =
          params.axis === -1
            ? alongRows(params, table, window, packed)
            : acrossRows(params, window, packed);
        const values = buffer.values.subarray(0, Math.min(BLOCK_VALUES, count - start));
        fill(values, (out) =>
          forEachRow(window, start, values.length, (row, column, length, done) =>
            write(row, column, length, out + done * 4),
          ),
        );
        yield { start: passed + start, values };
      }
      passed += count;
    }
  } finally {
    buffer.release();
    lease?.release();
  }
}
