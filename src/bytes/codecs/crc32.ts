// The checksums of zip and gzip, and of TensorFlow. The scan takes one of every byte, and this is
// several times faster than the table-driven kind that libraries for the web have.
import type { CrcKind } from '../../model/checksums';
import { pointerTo, sharedWasm } from '../wasm';
import binary from './assembly/crc32?wasm';

interface Kernels {
  prepare(tables: number, polynomial: number): void;
  update(
    tables: number,
    scratch: number,
    crc: number,
    at: number,
    length: number,
    isCastagnoli: boolean,
  ): number;
}

const POLYNOMIALS = { crc32: 0xedb88320, crc32c: 0x82f63b78 };
const TABLES = { crc32: 0, crc32c: 8 * 1024 };
const [SCRATCH, INPUT] = [16 * 1024, 40 * 1024];
const INPUT_BYTES = 256 * 1024;

const kernels = sharedWasm<Kernels>(binary, INPUT + INPUT_BYTES);
const prepared = new Set<CrcKind>();

/** Of these bytes after others whose checksum is `before`. */
export function crc32(bytes: Uint8Array, before = 0, kind: CrcKind = 'crc32'): number {
  const { exports, room } = kernels();
  const tables = room + TABLES[kind];
  if (!prepared.has(kind)) exports.prepare(tables, POLYNOMIALS[kind]);
  prepared.add(kind);
  let crc = ~before;
  for (let at = 0; at < bytes.length; at += INPUT_BYTES) {
    const part = bytes.subarray(at, at + INPUT_BYTES);
    const start = pointerTo(part, room + INPUT);
    crc = exports.update(tables, room + SCRATCH, crc, start, part.length, kind === 'crc32c');
  }
  return ~crc >>> 0;
}

/** The product of two polynomials, whose highest bit is the constant term, modulo the CRC's. */
function product(a: number, b: number, modulus: number): number {
  let sum = 0;
  for (; a !== 0; a <<= 1, b = (b >>> 1) ^ (b & 1 ? modulus : 0)) if (a < 0) sum ^= b;
  return sum;
}

/** The checksum of two runs of bytes together, from that of each and the length of the second. */
export function joinCrc32(
  first: number,
  second: number,
  length: number,
  kind: CrcKind = 'crc32',
): number {
  const modulus = POLYNOMIALS[kind] | 0;
  for (let shift = 1 << 23; length > 0; length = Math.floor(length / 2)) {
    if (length % 2 === 1) first = product(shift, first, modulus);
    shift = product(shift, shift, modulus);
  }
  return (first ^ second) >>> 0;
}
