import { countOf, unravel, type Box, type Tensor } from '../../model/tensor';
import type { Floats } from '../../values/decode';
import { readBlocks } from '../../values/read';
import { Bins, type Course } from './bins';
import { boxesOf } from './boxes';
import { cellOf, type Area, type Pair, type Sheet } from './sheet';
import type { Tile } from './tile';

/** What long reads need of their job. */
export interface Work {
  readonly signal?: AbortSignal;
  yieldIfDue(): Promise<void>;
}

/** The shown axis along which values follow one another; -1 for a single value. */
const fastestOf = ({ axes, spread }: Sheet): number => Math.max(...axes, ...spread);

function courseOf(sheet: Sheet): Course {
  const fastest = fastestOf(sheet);
  if (sheet.spread.includes(fastest)) return { direction: 1, step: sheet.pitch[1] };
  return { direction: fastest === sheet.axes[1] ? 1 : 0, step: 1 };
}

/** Lays a block of a box on the sheet, one run along the fastest axis at a time. */
function lay(bins: Bins, sheet: Sheet, box: Box, start: number, values: Floats): void {
  const fastest = fastestOf(sheet);
  const isAcrossPanels = sheet.spread.includes(fastest);
  const ends = box.start.map((from, axis) => from + box.shape[axis]!);
  const index = unravel(start, box.shape).map((at, axis) => at + box.start[axis]!);
  for (let from = 0; from < values.length;) {
    const cell = cellOf(sheet, index);
    const leftInRow = isAcrossPanels
      ? sheet.across - Math.floor(cell[1] / sheet.pitch[1])
      : Infinity;
    const leftInRun = fastest < 0 ? 1 : ends[fastest]! - index[fastest]!;
    const length = Math.min(values.length - from, leftInRow, leftInRun);
    bins.add(values, from, from + length, cell);
    from += length;
    if (fastest < 0) return;
    index[fastest]! += length;
    for (let axis = fastest; axis > 0 && index[axis] === ends[axis]; axis--) {
      index[axis] = box.start[axis]!;
      index[axis - 1]!++;
    }
  }
}

/** Rounding such a difference to float32 moves it by a part in ten million, and never to zero. */
const isNarrowDifference = ({ differenceIn = 'f64' }: Tensor): boolean => differenceIn !== 'f64';

export interface TileRequest {
  readonly tensor: Tensor;
  readonly sheet: Sheet;
  readonly area: Area;
  readonly bin: Pair;
  /** The bins in a tile; without it, the area is one tile. */
  readonly tileBins?: Pair;
}

/** Gathers blocks of values into the exact tiles of an area. */
export class Tiler {
  private readonly bins: Bins;

  constructor(private readonly request: TileRequest) {
    const { tensor, sheet, area, bin } = request;
    this.bins = new Bins(area, bin, courseOf(sheet), isNarrowDifference(tensor));
  }

  add(box: Box, start: number, values: Floats): void {
    lay(this.bins, this.request.sheet, box, start, values);
  }

  /** Row by row. */
  finish(): Tile[] {
    return this.bins.finish(this.request.tileBins);
  }
}

/** Reads each value of the area once. */
export async function tilesOf(request: TileRequest, work: Work): Promise<Tile[]> {
  const { tensor, sheet, area } = request;
  const tiler = new Tiler(request);
  for (const box of countOf(tensor.shape) > 0 ? boxesOf(sheet, area) : []) {
    for await (const { start, values } of readBlocks(tensor, { box, signal: work.signal })) {
      tiler.add(box, start, values);
      await work.yieldIfDue();
    }
  }
  return tiler.finish();
}
