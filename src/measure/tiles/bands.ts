// The fixed grid of tiles at one zoom. Tiles that lie side by side in the file form a band, which
// one worker reads in one stream.
import { clamp } from '../../model/clamp';
import { countOf, type Tensor } from '../../model/tensor';
import { storageStrides } from '../../values/layout';
import { otherOf, pairOf, type Area, type Direction, type Pair, type Sheet } from './sheet';

const TILE_BINS = 256;
/** Long enough to stream at the disk's speed, short enough to share out and to cancel. */
const BAND_CELLS = 2 ** 25;

/** The direction on the sheet in which the file is read slowest. */
function majorOf(tensor: Tensor, { size, axes, panel }: Sheet): Direction {
  if (size[0] === 1) return 1;
  const strides = storageStrides(tensor);
  return countOf(panel) > TILE_BINS && strides[axes[0]]! < strides[axes[1]]! ? 1 : 0;
}

export interface Grid {
  readonly major: Direction;
  readonly tileBins: Pair;
  /** The areas of the tiles that touch the view, band by band. */
  readonly bands: readonly (readonly Area[])[];
}

export function gridOf(tensor: Tensor, sheet: Sheet, view: Area, bin: Pair): Grid {
  const major = majorOf(tensor, sheet);
  const minor = otherOf(major);
  const cellsInLine = bin[major] * Math.min(sheet.size[minor], 2 * TILE_BINS * bin[minor]);
  const thickness = 2 ** Math.floor(Math.log2(BAND_CELLS / cellsInLine));
  const tileBins = pairOf((d) => (d === major ? clamp(thickness, 1, TILE_BINS) : TILE_BINS));
  const cells = pairOf((d) => tileBins[d] * bin[d]);
  function startsAlong(d: Direction): number[] {
    const first = Math.floor(view.start[d] / cells[d]);
    const length = Math.ceil(view.end[d] / cells[d]) - first;
    return Array.from({ length }, (_, at) => (first + at) * cells[d]);
  }
  const bands = startsAlong(major).map((line) =>
    startsAlong(minor).map((along) => {
      const start = pairOf((d) => (d === major ? line : along));
      return { start, end: pairOf((d) => Math.min(sheet.size[d], start[d] + cells[d])) };
    }),
  );
  return { major, tileBins, bands };
}
