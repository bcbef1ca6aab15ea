import { binsOf, inWholeGroups, type Tile } from './tile';
import {
  cellOf,
  nearestIndex,
  otherOf,
  pairOf,
  spanOf,
  type Area,
  type Direction,
  type Pair,
} from './sheet';
import { tilesOf, type TileRequest, type Work } from './tiles';

const MAX_READS = 32;
const MAX_READ_CELLS = 16_384;
const BINS_ALONG = 72;
const READS_AT_ONCE = 8;

export interface SampleRequest extends Omit<TileRequest, 'bin' | 'tileBins'> {
  /** The direction in which the file is read slowest: lines across it are cheap to read. */
  readonly major: Direction;
}

/** A quick, coarse picture of an area: each of its tiles shows one short line of the values in it. */
export async function sampleOf(
  { tensor, sheet, area, major: slowest }: SampleRequest,
  work: Work,
): Promise<Tile[]> {
  const span = spanOf(area);
  // A sheet only a few cells wide is sampled along its length.
  const major = span[otherOf(slowest)] < BINS_ALONG ? otherOf(slowest) : slowest;
  const minor = otherOf(major);
  const oriented = (lines: number, along: number): Pair =>
    pairOf((d) => (d === major ? lines : along));
  const pieces = Math.min(
    Math.ceil(span[minor] / MAX_READ_CELLS),
    Math.max(4, Math.floor(MAX_READS / span[major])),
  );
  const lines = Math.min(
    span[major],
    Math.floor(MAX_READS / Math.sqrt(pieces)),
    Math.floor((2 * MAX_READS) / pieces),
  );
  const counts = oriented(lines, pieces);
  const edge = (d: Direction, at: number): number =>
    area.start[d] + Math.floor((at * span[d]) / counts[d]);

  async function sample(place: Pair): Promise<Tile> {
    const shown: Area = {
      start: pairOf((d) => edge(d, place[d])),
      end: pairOf((d) => edge(d, place[d] + 1)),
    };
    const length = Math.min(spanOf(shown)[minor], MAX_READ_CELLS);
    const line = cellOf(sheet, nearestIndex(sheet, shown.start))[major];
    const start = oriented(line, shown.start[minor]);
    const read = { start, end: oriented(line + 1, start[minor] + length) };
    const bin = oriented(1, inWholeGroups(Math.ceil((length * pieces) / BINS_ALONG)));
    const [tile] = await tilesOf({ tensor, sheet, area: read, bin }, work);
    const bins = binsOf(tile!);
    return {
      ...tile!,
      peaks: undefined,
      area: shown,
      bin: pairOf((d) => Math.ceil(spanOf(shown)[d] / bins[d])),
    };
  }

  const places = Array.from({ length: lines * pieces }, (_, at) =>
    oriented(Math.floor(at / pieces), at % pieces),
  );
  const tiles: Tile[] = [];
  for (let at = 0; at < places.length; at += READS_AT_ONCE)
    tiles.push(...(await Promise.all(places.slice(at, at + READS_AT_ONCE).map(sample))));
  return tiles;
}
