// The checksum of zip and gzip. The scan takes it of every byte, and this is several times faster
// than the table-driven kind that libraries for the web have.
import { pointerTo, sharedWasm } from '../wasm';
import binary from './assembly/crc32?wasm';

interface Kernels {
  prepare(tables: number): void;
  update(tables: number, scratch: number, crc: number, at: number, length: number): number;
}

const [SCRATCH, INPUT] = [8 * 1024, 32 * 1024];
const INPUT_BYTES = 256 * 1024;
const POLYNOMIAL = 0xedb88320;

const kernels = sharedWasm<Kernels>(binary, INPUT + INPUT_BYTES);
let isPrepared = false;

/** Of these bytes after others whose checksum is `before`. */
export function crc32(bytes: Uint8Array, before = 0): number {
  const { exports, room } = kernels();
  if (!isPrepared) exports.prepare(room);
  isPrepared = true;
  let crc = ~before;
  for (let at = 0; at < bytes.length; at += INPUT_BYTES) {
    const part = bytes.subarray(at, at + INPUT_BYTES);
    crc = exports.update(room, room + SCRATCH, crc, pointerTo(part, room + INPUT), part.length);
  }
  return ~crc >>> 0;
}

/** The product of two polynomials, whose highest bit is the constant term, modulo the CRC's. */
function product(a: number, b: number): number {
  let sum = 0;
  for (; a !== 0; a <<= 1, b = (b >>> 1) ^ (b & 1 ? POLYNOMIAL : 0)) if (a < 0) sum ^= b;
  return sum;
}

/** The checksum of two runs of bytes together, from that of each and the length of the second. */
export function joinCrc32(first: number, second: number, length: number): number {
  for (let shift = 1 << 23; length > 0; length = Math.floor(length / 2)) {
    if (length % 2 === 1) first = product(shift, first);
    shift = product(shift, shift);
  }
  return (first ^ second) >>> 0;
}
