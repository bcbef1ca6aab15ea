// What the scanner asks of a worker, and what comes back. Kept flat, as there may be millions.
import type { DType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import type { Origin } from '../../model/origin';
import type { Box } from '../../model/tensor';
import type { Readable } from '../../values/layout';
import type { Moments } from './moments';
import type { Movement } from './movement';

/** Little-endian values that lie one after another. */
export interface Stretch {
  readonly origin: Origin;
  readonly offset: number;
  readonly dtype: DType;
}

/** One tensor's share of a part. */
export type Link = (Stretch | { readonly tensor: Readable; readonly box: Box }) & {
  /** Whether its statistics are wanted, or only its values, for the deltas. */
  readonly measured: boolean;
  /** True where the tensor's head is this link's first values; else a tensor to read it from. */
  readonly head: boolean | Readable;
};

/** The same `count` positions of tensors that follow one another in a run. */
export interface Part {
  readonly count: number;
  readonly links: readonly Link[];
}

export interface Reading {
  readonly part: number;
  readonly link: number;
  readonly moments?: Moments;
  readonly head?: readonly Exact[];
  /** From the link before, where that could be read. */
  readonly movement?: Movement;
  readonly failure?: string;
}
