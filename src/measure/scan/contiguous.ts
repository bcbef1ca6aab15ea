// Where a tensor's values lie as plain runs of bytes, which the scan reads in the order of their files.
import { bytesFor, DTYPES } from '../../model/dtypes';
import { countOf, rowMajorStrides, type Piece, type Shape } from '../../model/tensor';
import { dot } from '../../values/boxes';
import { isRowMajor, type Readable } from '../../values/pieces';
import type { Contiguous } from './batch';

/** The values at the row-major positions `from` up to `to`. */
export interface Run extends Contiguous {
  readonly from: number;
  to: number;
}

type Start = Pick<Contiguous, 'origin' | 'offset'>;

/** A zip member's place is given in the whole archive, unless it reaches beyond the member. */
function inFile({ origin, offset }: Start, length: number): Start {
  while (origin.kind === 'joined' && origin.spans.length === 1) {
    if (offset < 0 || offset + length > origin.size) break;
    offset += origin.spans[0]!.offset;
    origin = origin.spans[0]!.origin;
  }
  return { origin, offset };
}

/** Whether a piece's values follow one another in the tensor, as whole rows do. */
function isUnbroken(piece: Piece, shape: Shape): boolean {
  const cut = piece.shape.findLastIndex((size, axis) => size !== shape[axis]);
  return isRowMajor(piece) && piece.shape.every((size, axis) => axis >= cut || size === 1);
}

/** All of a tensor in order, or nothing where it is not stored so. */
export function runsOf({ shape, values }: Readable): Run[] {
  if (values.kind !== 'dense' || values.quantiser || values.bigEndian) return [];
  const { dtype, pieces } = values;
  const { blockValues } = DTYPES[dtype];
  const fits = (piece: Piece): boolean =>
    isUnbroken(piece, shape) && (piece.shape.at(-1) ?? 1) % blockValues === 0;
  if (!pieces.every(fits)) return [];
  const strides = pieces.length > 1 ? rowMajorStrides(shape) : shape;
  const stretches = pieces.map((piece): Run => {
    const [from, count] = [dot(piece.start, strides), countOf(piece.shape)];
    const { origin, offset } = inFile(piece, bytesFor(dtype, count));
    return { origin, offset, dtype, from, to: from + count };
  });
  const runs: Run[] = [];
  for (const run of stretches.sort((a, b) => a.from - b.from)) {
    const last = runs.at(-1);
    if (run.to === run.from) continue;
    if (run.from !== (last?.to ?? 0)) return [];
    if (last?.origin.id === run.origin.id && offsetOf(last, run.from) === run.offset)
      last.to = run.to;
    else runs.push(run);
  }
  return runs.at(-1)?.to === countOf(shape) ? runs : [];
}

export const offsetOf = (run: Run, position: number): number =>
  run.offset + bytesFor(run.dtype, position - run.from);

/** Where a tensor lies, if in one plain run. */
export function contiguousOf(tensor: Readable): Contiguous | null {
  const [run, other] = runsOf(tensor);
  return run && !other ? run : null;
}

/** Where a tensor's first stored values lie, however it is stored. */
export function startOf({ values }: Readable): Start | undefined {
  if (values.kind === 'derived') return startOf(values.inputs[0]!);
  if ('reason' in values) return undefined;
  const first = values.kind === 'dense' ? values.pieces[0] : values.chunks.find(Boolean);
  return first ? inFile(first, 0) : undefined;
}

export const samePlace = (a: Contiguous | null, b: Contiguous | null): boolean =>
  a !== null && a.offset === b?.offset && a.dtype === b.dtype && a.origin.id === b.origin.id;
