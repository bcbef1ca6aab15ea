import { pairOf, spanOf, type Area, type Direction, type Pair } from './sheet';
import { binsOf, FINITE, grainOf, type Numbers, type Tile } from './tile';

// A bin's running figures lie side by side.
const MIN = 0;
const MAX = 1;
const SUM = 2;
const SQUARES = 3;
const COUNT = 4;
const FIELDS = 5;

/** What is known so far of each bin, row and column of an area, from which its tiles are cut. */
export class Figures {
  readonly counts: Pair;
  readonly grain: Pair;
  /** Only the bits for what is not finite. */
  readonly flags: Uint8Array;
  readonly peaks: NonNullable<Tile['peaks']>;
  /** Whether the tiles need float64. */
  isWide = false;
  private readonly running: Float64Array;

  constructor(
    private readonly area: Area,
    private readonly bin: Pair,
  ) {
    this.counts = binsOf({ area, bin });
    this.grain = pairOf((d) => grainOf(bin[d]));
    this.flags = new Uint8Array(this.counts[0] * this.counts[1]);
    this.running = new Float64Array(this.flags.length * FIELDS);
    const peaks = (d: Direction) =>
      new Float32Array(Math.ceil(spanOf(area)[d] / this.grain[d])).fill(-1);
    this.peaks = [peaks(0), peaks(1)];
  }

  merge(bin: number, min: number, max: number, sum: number, squares: number, count: number): void {
    const { running } = this;
    const at = bin * FIELDS;
    const isFirst = running[at + COUNT] === 0;
    if (isFirst || min < running[at + MIN]!) running[at + MIN] = min;
    if (isFirst || max > running[at + MAX]!) running[at + MAX] = max;
    running[at + SUM]! += sum;
    running[at + SQUARES]! += squares;
    running[at + COUNT]! += count;
  }

  /** Each tile covers `tileBins` bins, or the rest of the area. */
  tiles(tileBins: Pair = this.counts): Tile[] {
    const tiles: Tile[] = [];
    for (let row = 0; row < this.counts[0]; row += tileBins[0])
      for (let column = 0; column < this.counts[1]; column += tileBins[1])
        tiles.push(this.cut([row, column], tileBins));
    return tiles;
  }

  private cut(corner: Pair, tileBins: Pair): Tile {
    const { bin, running } = this;
    const start = pairOf((d) => this.area.start[d] + corner[d] * bin[d]);
    const area = {
      start,
      end: pairOf((d) => Math.min(this.area.end[d], start[d] + tileBins[d] * bin[d])),
    };
    const [rows, columns] = binsOf({ area, bin });
    const numbers = (): Numbers => new (this.isWide ? Float64Array : Float32Array)(rows * columns);
    const isSingle = bin[0] * bin[1] === 1;
    const min = numbers();
    const [max, mean, rms] = [isSingle ? min : numbers(), isSingle ? min : numbers(), numbers()];
    const flags = new Uint8Array(rows * columns);
    for (let row = 0, to = 0; row < rows; row++) {
      for (
        let from = (corner[0] + row) * this.counts[1] + corner[1], end = from + columns;
        from < end;
        from++, to++
      ) {
        const at = from * FIELDS;
        const count = running[at + COUNT]!;
        flags[to] = this.flags[from]! | (count > 0 ? FINITE : 0);
        if (count === 0) continue;
        const low = (min[to] = running[at + MIN]!);
        const high = (max[to] = running[at + MAX]!);
        // Sums of float64 extremes overflow or vanish, so each figure is held to its bounds.
        const magnitude = Math.max(high, -low);
        const root = Math.sqrt(running[at + SQUARES]! / count);
        mean[to] = Math.max(low, Math.min(high, running[at + SUM]! / count || 0));
        rms[to] = Math.max(magnitude / Math.sqrt(count), Math.min(magnitude, root));
      }
    }
    const peaks = (d: Direction) => {
      const from = (corner[d] * bin[d]) / this.grain[d];
      return this.peaks[d].slice(from, from + Math.ceil(spanOf(area)[d] / this.grain[d]));
    };
    return { area, bin, flags, min, max, mean, rms, peaks: [peaks(0), peaks(1)] };
  }
}
