import { DTYPES } from '../../model/dtypes';
import { byteSizeOf, sameShape } from '../../model/tensor';
import { isRowMajor, type Readable } from '../../values/pieces';
import type { Contiguous } from './batch';

/** Where a tensor lies, if in one plain run. A zip member's place is given in the whole archive. */
export function contiguousOf({ shape, values }: Readable): Contiguous | null {
  if (values.kind !== 'dense' || values.quantiser || values.bigEndian) return null;
  const { dtype, pieces } = values;
  const piece = pieces[0];
  if (!piece || pieces.length > 1 || !isRowMajor(piece)) return null;
  if ((shape.at(-1) ?? 1) % DTYPES[dtype].blockValues !== 0) return null;
  if (!sameShape(piece.shape, shape)) return null;
  let { origin, offset } = piece;
  while (origin.kind === 'joined' && origin.spans.length === 1) {
    if (offset < 0 || offset + byteSizeOf({ dtype, shape }) > origin.size) break;
    offset += origin.spans[0]!.offset;
    origin = origin.spans[0]!.origin;
  }
  return { origin, offset, dtype };
}

export const samePlace = (a: Contiguous | null, b: Contiguous | null): boolean =>
  a !== null && a.offset === b?.offset && a.dtype === b.dtype && a.origin.id === b.origin.id;
