// Tensors cut out of flat buffers that lie end to end.
import { bisectRight } from 'd3';
import type { TensorDraft } from '../../formats/format';
import { unreadable } from '../../formats/stored';
import { bytesFor, isDType } from '../../model/dtypes';
import { countOf, type Holding, type Piece, type Shape, type Values } from '../../model/tensor';
import { boxesOfRange } from '../../values/boxes';
import { withHolders } from '../tiling';

/** Some values of one rank's buffer, which is absent where its file is. */
export interface Stretch {
  readonly rank: number;
  readonly buffer?: TensorDraft;
  readonly from: number;
  readonly length: number;
}

export const wholeStretch = (
  rank: number,
  buffer: TensorDraft | undefined,
  length = 0,
): Stretch => ({
  rank,
  buffer,
  from: 0,
  length: buffer ? countOf(buffer.shape) : length,
});

/** Buffers end to end. */
export class Flat {
  private readonly starts: number[] = [0];

  constructor(private readonly buffers: readonly Stretch[]) {
    for (const { length } of buffers) this.starts.push(this.length + length);
  }

  get length(): number {
    return this.starts.at(-1)!;
  }

  slice(from: number, length: number): Stretch[] {
    const stretches: Stretch[] = [];
    const end = Math.min(from + length, this.length);
    for (let at = from, place = bisectRight(this.starts, from) - 1; at < end; place++) {
      const taken = Math.min(end, this.starts[place + 1]!) - at;
      stretches.push({ ...this.buffers[place]!, from: at - this.starts[place]!, length: taken });
      at += taken;
    }
    return stretches;
  }
}

/** The stretches fill it in row-major order. What lies beyond its end is padding, and is never read. */
export function tensorFrom(
  name: string,
  shape: Shape,
  stretches: readonly Stretch[],
  fallbackType: string,
): TensorDraft {
  const dtype = stretches.find(({ buffer }) => buffer)?.buffer?.dtype ?? fallbackType;
  const pieces: Piece[] = [];
  const holders: Holding[] = [];
  let failure: Values | undefined;
  let filled = 0;
  for (const { rank, buffer, from, length } of stretches) {
    const end = Math.min(filled + length, countOf(shape));
    const values =
      buffer?.values ??
      unreadable(`Part of it is in a file of rank ${rank}, which is missing or cut.`);
    const [stored] = values.kind === 'dense' ? values.pieces : [];
    let at = from;
    for (const box of boxesOfRange(shape, filled, end)) {
      holders.push({ ...box, rank });
      if (values.kind !== 'dense') failure ??= values;
      else if (!stored || stored.strides || values.dtype !== dtype || values.bigEndian)
        failure ??= unreadable('Its parts do not fit together.');
      else
        pieces.push({
          ...box,
          rank,
          origin: stored.origin,
          offset: stored.offset + bytesFor(values.dtype, at),
        });
      at += countOf(box.shape);
    }
    filled = end;
  }
  if (filled < countOf(shape))
    failure ??= unreadable('The ranks’ files hold fewer values than its shape takes.');
  if (failure || !isDType(dtype))
    return {
      name,
      dtype,
      shape,
      values: withHolders(
        failure ?? unreadable(`Values of type ${dtype} are not decoded.`),
        holders,
      ),
    };
  return { name, dtype, shape, values: { kind: 'dense', dtype, pieces } };
}
