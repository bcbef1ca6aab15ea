import type { Portrait } from '../../model/portrait';
import { countOf, hasValues, type Tensor } from '../../model/tensor';
import { merged, shownBins } from './bulk';
import { costOf } from './cost';
import { histogramOf, histogramWithBulk } from './histogram';
import { overviewOf } from './overview';
import { sheetOf, wholeOf, type Sheet } from './sheet';
import { binFor, extentOf, type Tile } from './tile';
import { tilesOf, type Work } from './tiles';

/** In MessagePack: the keys, the scale, the octaves and the casts. */
const FIXED_BYTES = 290;
const BYTES_PER_COUNT = 3;
const FEWEST_BINS = 64;

/** All of a tensor in one exact tile of about this many bins. */
export async function wholeTileOf(
  tensor: Tensor,
  bins: number,
  work: Work,
): Promise<{ sheet: Sheet; tile: Tile }> {
  const sheet = sheetOf(tensor.shape);
  const [tile] = await tilesOf(
    { tensor, sheet, area: wholeOf(sheet), bin: binFor(sheet.size, bins) },
    work,
  );
  return { sheet, tile: tile! };
}

/** A portrait of about `budgetBytes` when stored. The values are read twice, and local ones with outliers once more. */
export async function portraitOf(
  tensor: Tensor,
  { budgetBytes, mostBins = Infinity }: { budgetBytes: number; mostBins?: number },
  work: Work,
): Promise<Portrait> {
  if (!hasValues(tensor) || countOf(tensor.shape) === 0) return tensor.portrait ?? {};
  const bars = budgetBytes < 2000 ? 32 : 64;
  const bins = Math.max(FEWEST_BINS, budgetBytes - FIXED_BYTES - bars * BYTES_PER_COUNT);
  const { sheet, tile } = await wholeTileOf(tensor, Math.min(bins, mostBins), work);
  const range = extentOf([tile]);
  const count = costOf(tensor).remoteBytes > 0 ? histogramOf : histogramWithBulk;
  const { bulk, ...histogram } = await count(
    { tensor, range, bins: bars, fewBins: bars / 5 },
    work,
  );
  return {
    overview: overviewOf(sheet, tile),
    histogram: bulk
      ? { ...histogram, bulk: merged(bulk, shownBins(bulk.counts), bars) }
      : histogram,
  };
}
