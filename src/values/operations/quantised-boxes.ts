import { byteSizeOf, type Box } from '../../model/tensor';
import type { Derived } from './operation';

/** The same box, but from `from` up to `to` along one axis. */
export const withRange = ({ start, shape }: Box, axis: number, from: number, to: number): Box => ({
  start: start.with(axis, from),
  shape: shape.with(axis, to - from),
});

/** Codes are unpacked from a multiple of this many on, which always begins a word of 32 bits. */
export const ALIGNMENT = 32;

/** The words that hold a box's codes. */
export function packedBox({ inputs, params: { bits, axis } }: Derived<'unpack'>, box: Box): Box {
  const packed = inputs[0]!;
  const wordBits = 8 * byteSizeOf({ dtype: packed.dtype, shape: [] });
  const [start, size] = [box.start.at(axis)!, box.shape.at(axis)!];
  const from = Math.floor(((start - (start % ALIGNMENT)) * bits) / wordBits);
  const to = Math.ceil((Math.ceil((start + size) / 8) * 8 * bits) / wordBits);
  return withRange(box, axis, from, Math.min(to, packed.shape.at(axis)!));
}

/** The scales that a box may use: along an axis whose groups are listed, all of them. */
export function scalesBox(
  { inputs, params: { block, groupAxis } }: Derived<'scale'>,
  box: Box,
): Box {
  let found = box;
  for (const axis of [-2, -1]) {
    const [start, size, step] = [box.start.at(axis)!, box.shape.at(axis)!, block.at(axis)!];
    found =
      axis === groupAxis
        ? withRange(found, axis, 0, inputs[1]!.shape.at(axis)!)
        : withRange(found, axis, Math.floor(start / step), Math.ceil((start + size) / step));
  }
  return found;
}
