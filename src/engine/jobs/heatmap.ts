import { wholeTileOf } from '../../measure/tiles/portrait';
import { sampleOf, type SampleRequest } from '../../measure/tiles/sample';
import { sheetOf } from '../../measure/tiles/sheet';
import { buffersOf, type Tile } from '../../measure/tiles/tile';
import { tilesOf, type TileRequest } from '../../measure/tiles/tiles';
import { readExact, type Complex } from '../../values/read';
import { blobOrigin } from '../../bytes/blob';
import { isCancelled } from '../../model/errors';
import type { Exact } from '../../model/measurements';
import { countOf, denseValues, type Tensor } from '../../model/tensor';
import type { JobContext } from '../job';

export { csvOf as csv, npyOf as npy } from '../../measure/tiles/export';
export { findValue as find } from '../../measure/tiles/find';
export { histogramOf as histogram, histogramWithBulk } from '../../measure/tiles/histogram';

function handedOver(made: Tile[], context: JobContext): Tile[] {
  context.transfer(...made.flatMap(buffersOf));
  return made;
}

/** Draws a small tensor of zeros, so that the first real picture finds its code compiled. */
export async function warm(_: undefined, context: JobContext): Promise<void> {
  const shape = [64, 4096];
  const origin = blobOrigin(new Blob([new Float32Array(countOf(shape))]));
  const values = denseValues('f32', shape, { origin, offset: 0 });
  const tensor: Tensor = { id: origin.id, name: '', dtype: 'f32', role: 'weight', shape, values };
  const sheet = sheetOf(shape);
  await sampleOf({ tensor, sheet, area: { start: [0, 0], end: sheet.size }, major: 0 }, context);
  await wholeTileOf(tensor, 1024, context);
}

export const tiles = async (request: TileRequest, context: JobContext): Promise<Tile[]> =>
  handedOver(await tilesOf(request, context), context);

export const sample = async (request: SampleRequest, context: JobContext): Promise<Tile[]> =>
  handedOver(await sampleOf(request, context), context);

/** The value at one index of each tensor. */
export async function values(
  { tensors, index }: { tensors: readonly Tensor[]; index: readonly number[] },
  { signal }: JobContext,
): Promise<{ index: readonly number[]; values: (Exact | Complex)[] }> {
  return {
    index,
    values: await Promise.all(tensors.map((tensor) => readExact(tensor, index, signal))),
  };
}

/** Null for a tensor that cannot be read: the scan says why. */
export async function thumbnails(
  { tensors, bins }: { tensors: readonly Tensor[]; bins: number },
  context: JobContext,
): Promise<(Tile | null)[]> {
  const made: (Tile | null)[] = [];
  for (const tensor of tensors) {
    try {
      made.push((await wholeTileOf(tensor, bins, context)).tile);
    } catch (error) {
      if (isCancelled(error)) throw error;
      made.push(null);
    }
  }
  return made;
}
