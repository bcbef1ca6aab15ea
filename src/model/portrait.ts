/** How many finite values a cast would take out of range, and how many others to zero. */
export type CastLoss = readonly [overflow: number, flush: number];

export interface Bins {
  /** The outer edges of `counts`, whose bins are equally wide. */
  readonly min: number;
  readonly max: number;
  /** Empty where no value is finite. */
  readonly counts: readonly number[];
}

/** Finer bins around nearly all the values. */
export interface Bulk extends Bins {
  readonly tails: readonly [below: number, above: number];
}

/** Exact counts of a tensor's finite values. */
export interface Histogram extends Bins {
  /** Only of a large difference in a summary: it counts a part of the values. */
  readonly isSampled?: boolean;
  /** Only where outliers squeeze the rest into a few bins. */
  readonly bulk?: Bulk;
  /** `octaves[i]` counts the magnitudes from 2^(firstOctave + i) up to twice that. */
  readonly firstOctave: number;
  readonly octaves: readonly number[];
  readonly f16: CastLoss;
  readonly f8e4m3: CastLoss;
  readonly f8e5m2: CastLoss;
}

/** A small picture of all values. `measure/tiles/overview.ts` writes and reads its codes. */
export interface Overview {
  /** The axes that run down and across a panel, or -1, and the panels in a row. */
  readonly layout: readonly [down: number, across: number, panelsAcross: number];
  /** The cells that one code covers. */
  readonly bin: readonly [rows: number, columns: number];
  /** Codes are spaced evenly between `low` and `high`, on an asinh scale of `unit` about `centre`. */
  readonly scale: readonly [low: number, high: number, centre: number, unit: number];
  /** One for each bin, row by row. An overview that does not fit its tensor is left unused. */
  readonly codes: Uint8Array;
}

/** What stands in for a tensor's values where they are absent or far away. Summaries store it. */
export interface Portrait {
  readonly histogram?: Histogram;
  readonly overview?: Overview;
  /** Each of the difference from the tensor with the id `before`. */
  readonly changes?: readonly { readonly before: string; readonly portrait: Portrait }[];
}
