import type { Tensor } from './tensor';
import type { PlaceCrc, Verification } from './checksums';

/** An integer or a float as stored: a bigint only beyond 2^53. */
export type Exact = number | bigint;

/** Some slices along a tensor's first axis. */
export interface RowSet {
  readonly count: number;
  /** The indices of up to eight, in order. */
  readonly first: readonly number[];
}

/** No row is in two of these. */
export interface OddRows {
  readonly zero: RowSet;
  /** Not zero, but under a thousandth of the norm of the median row that is not zero. */
  readonly tiny: RowSet;
  /** Of a matrix: all the rows that have the norm and the first 16 values of another. */
  readonly repeated: RowSet;
}

/** Counted in values, in the order in which they are stored. */
export interface ZeroRuns {
  /** Both are the whole length where every value is zero. */
  readonly leading: number;
  readonly trailing: number;
  /** The rest cover the runs of 32 or more, and are 0 where there is none. */
  readonly longest: number;
  readonly longestAt: number;
  readonly inLongRuns: number;
}

/** Finite values of a million times the typical magnitude, or more. */
export interface Outliers {
  readonly count: number;
  /** False where there are too many to count, and `count` is the least that there are. */
  readonly isExact: boolean;
  /** The row-major position of the largest; absent where it is one among very many. */
  readonly position?: number;
}

export interface Statistics {
  readonly nan: number;
  readonly posInf: number;
  readonly negInf: number;
  readonly zeros: number;
  /** These five cover the finite values, and are null where there are none. */
  readonly min: number | null;
  readonly max: number | null;
  readonly mean: number | null;
  readonly std: number | null;
  readonly l2: number | null;
  /** Up to eight values, from row-major position 0 on. */
  readonly head: readonly Exact[];
  /**
   * Up to 64 values, from positions that depend on the count of values alone. Two samples of one
   * tensor estimate how far apart any two checkpoints are, without another read.
   */
  readonly sample?: Float32Array;
  /** From a summary, of tokens or of so few values that the five figures would give them away: these are null. */
  readonly withheld?: boolean;
  /** The median magnitude of the finite values in `sample` that are not zero. */
  readonly typical?: number;
  /** These three are absent where there are none. Rows are judged only where all values are finite. */
  readonly outliers?: Outliers;
  readonly zeroRuns?: ZeroRuns;
  readonly oddRows?: OddRows;
  /** Of the bytes that were read for it, where they lie in a zip. */
  readonly crcs?: readonly PlaceCrc[];
}

/** `rounding`: no single value moved further than the coarser type's rounding can move it. */
export type Relation = 'rounding' | 'changed';

/** How `b` differs from `a`. All but the count cover the positions where both are finite. */
export interface Delta {
  readonly changedElements: number;
  readonly maxAbs: number | null;
  readonly relL2: number | null;
  readonly cosine: number | null;
  /** ‖b − a‖ and ‖a‖, from which the relative L2 of many tensors together follows. */
  readonly distance: number;
  readonly normBefore: number;
  /**
   * With two or more axes: how many slices along the first did not turn, beside others that did.
   * Such a row stayed as it was, or only shrank as weight decay makes it.
   */
  readonly stillRows?: number;
  /** Absent where no value changed. */
  readonly relation?: Relation;
  /** From a summary, which has no samples to tell it by: `b` is `a` times this. */
  readonly factor?: number;
}

export interface MeasurementTables {
  /** By tensor id. */
  readonly statistics: ReadonlyMap<string, Statistics>;
  /** By `pairKey`. */
  readonly deltas: ReadonlyMap<string, Delta>;
  /** Why a tensor's values could not be read after all, by tensor id. */
  readonly failures: ReadonlyMap<string, string>;
  /** By the checksum's id. */
  readonly checksums: ReadonlyMap<string, Verification>;
}

export type Measure = keyof MeasurementTables;

/** An entry that was set or taken away. */
export interface Change {
  readonly kind: Measure;
  readonly key: string;
}

/** The store at one revision. Each revision has its own object, and all share the tables. */
export interface Measurements extends MeasurementTables {
  /** Counts the changes. */
  readonly revision: number;
  /** In order. Undefined where the feed no longer reaches that far back: read the tables again. */
  changesSince(revision: number, most?: number): readonly Change[] | undefined;
}

/** Tensors of one shape, each to be measured and compared with the one before it. */
export type Chain = readonly Tensor[];

export const NO_MEASUREMENTS: Measurements = {
  statistics: new Map(),
  deltas: new Map(),
  failures: new Map(),
  checksums: new Map(),
  revision: 0,
  changesSince: () => [],
};

export const pairKey = (before: Tensor, after: Tensor): string => `${before.id}>${after.id}`;

export function statisticsOf(
  measurements: MeasurementTables,
  tensor: Tensor,
): Statistics | undefined {
  return measurements.statistics.get(tensor.id);
}

/** Why its values cannot be read; undefined where nothing stands in the way. */
export function obstacleOf(
  { failures }: MeasurementTables,
  { id, values }: Tensor,
): string | undefined {
  return 'reason' in values ? values.reason : failures.get(id);
}

export function deltaOf(
  measurements: MeasurementTables,
  before: Tensor,
  after: Tensor,
): Delta | undefined {
  return measurements.deltas.get(pairKey(before, after));
}

export const nonFiniteCount = ({ nan, posInf, negInf }: Statistics): number =>
  nan + posInf + negInf;
