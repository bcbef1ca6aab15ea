// The bins that are easy to miss: a NaN, an Inf or an outlier with few of its kind about it.
import { binsOf, FINITE, NAN, NEG_INF, POS_INF, type Tile } from '../../../../measure/tiles/tile';

export type SpotKind = 'nan' | 'posInf' | 'negInf' | 'outlier';

/** The worst first. */
const FLAGGED = [
  ['nan', NAN],
  ['posInf', POS_INF],
  ['negInf', NEG_INF],
] as const;

export const kindsIn = (flags: number): Exclude<SpotKind, 'outlier'>[] =>
  FLAGGED.flatMap(([kind, flag]) => (flags & flag ? kind : []));

/** Of a bin that holds something not finite. */
export const kindOf = (flags: number): Exclude<SpotKind, 'outlier'> =>
  flags & NAN ? 'nan' : flags & POS_INF ? 'posInf' : 'negInf';

export interface Spots {
  /** For each kind, bins by their place in the tile. A crowd shows by itself, and is left out. */
  readonly lonely: Readonly<Record<SpotKind, readonly number[]>>;
  /** The largest outlier, in a crowd or not; -1 for none. */
  readonly peak: number;
  /** All that the bins hold, as bits. */
  readonly flags: number;
}

const BLOCK_BINS = 16;
const MAX_IN_BLOCK = 3;

export function spotsOf(tile: Tile, outlierAbove: number): Spots {
  const { flags, min, max } = tile;
  const columns = binsOf(tile)[1];
  const blocks: Record<SpotKind, number[][]> = { nan: [], posInf: [], negInf: [], outlier: [] };
  const blocksAcross = Math.ceil(columns / BLOCK_BINS);
  let all = 0;
  let peak = -1;
  let peakSize = 0;
  for (let at = 0; at < flags.length; at++) {
    const own = flags[at]!;
    all |= own;
    if (own <= FINITE) {
      if (!(max[at]! > outlierAbove || min[at]! < -outlierAbove)) continue;
      const size = Math.max(max[at]!, -min[at]!);
      if (size > peakSize) peak = at;
      peakSize = Math.max(peakSize, size);
    }
    const block =
      Math.floor(at / columns / BLOCK_BINS) * blocksAcross +
      Math.floor((at % columns) / BLOCK_BINS);
    const members = (blocks[own > FINITE ? kindOf(own) : 'outlier'][block] ??= []);
    if (members.length <= MAX_IN_BLOCK) members.push(at);
  }
  const lonelyOf = (kind: SpotKind): number[] =>
    blocks[kind].filter(({ length }) => length <= MAX_IN_BLOCK).flat();
  const lonely = {
    nan: lonelyOf('nan'),
    posInf: lonelyOf('posInf'),
    negInf: lonelyOf('negInf'),
    outlier: lonelyOf('outlier'),
  };
  return { lonely, peak, flags: all };
}
