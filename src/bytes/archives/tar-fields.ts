import { textOf, viewOf } from '../view';

export const BLOCK_BYTES = 512;

export const field = (block: Uint8Array, at: number, length: number): string =>
  textOf(block.subarray(at, at + length)).split('\0', 1)[0] ?? '';

/** A size or an offset, of twelve bytes. */
export function numberIn(block: Uint8Array, at: number): number {
  // From 8 GiB, GNU tar writes a binary number.
  if (block[at] === 0x80) return Number(viewOf(block).getBigUint64(at + 4));
  return parseInt(field(block, at, 12).trim() || '0', 8);
}
