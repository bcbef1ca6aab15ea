// What the scanner asks of a worker, and what comes back. Kept flat, as there may be millions.
import type { DType } from '../../model/dtypes';
import type { Delta, Exact, Statistics } from '../../model/measurements';
import type { Origin } from '../../model/origin';
import type { Readable } from '../../values/pieces';
import type { Moments } from './moments';
import type { Movement } from './movement';
import type { Peaks } from './outliers';
import type { Region } from './region';
import type { Rounded } from './rounding';
import type { RowSums } from './rows';
import type { PartZeros } from './zero-runs';
import type { CrcKind, PlaceCrc } from '../../model/checksums';

export const HEAD_VALUES = 8;

/** Little-endian values that lie one after another. */
export interface Contiguous {
  readonly origin: Origin;
  readonly offset: number;
  readonly dtype: DType;
}

/** Where one tensor's values for a part are read: its own bytes, or the part's box of `tensor`. */
export type PartInput = (Contiguous | { readonly tensor: Readable }) & {
  /** Whether its statistics are wanted, or only its values, for the deltas. */
  readonly measured: boolean;
  /** The kind of CRC that is wanted of its bytes, with them. */
  readonly crc?: CrcKind;
  /** True where the tensor's head is this input's first values; else a tensor to read it from. */
  readonly head: boolean | Readable;
  /** How the input before and this one were rounded, where their types differ. */
  readonly rounding?: readonly Rounded[];
};

/** The same positions of tensors that follow one another in a run. */
export interface Part extends Region {
  readonly count: number;
  /** Whether sums are taken for each slice along the tensor's first axis. */
  readonly hasRows: boolean;
  /** What its values take while they are kept from one input to the next. */
  readonly heldBytes: number;
  readonly inputs: readonly PartInput[];
  /** Each input is all of a tensor as it is stored, so the worker can finish its measurements. */
  readonly isWhole: boolean;
}

/** What one part adds to a tensor's statistics. */
export interface PartStatistics {
  readonly moments: Moments;
  readonly head?: readonly Exact[];
  /** Zero at the positions that lie in other parts. */
  readonly sample: Float32Array;
  readonly zeros: PartZeros;
  readonly peaks: Peaks;
  readonly crcs?: readonly PlaceCrc[];
}

export interface Finished {
  readonly statistics?: Statistics;
  readonly delta?: Delta;
}

export interface Reading {
  readonly part: number;
  readonly input: number;
  readonly statistics?: PartStatistics;
  /** From the input before, where that could be read. */
  readonly movement?: Movement;
  readonly rows?: RowSums;
  readonly failure?: string;
  /** In place of all the rest, for a part that is whole. */
  readonly finished?: Finished;
}
