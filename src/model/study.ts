import type { Catalog, Run } from './checkpoint';
import type { Measurements } from './measurements';
import type { RenameRule, Track } from './track';

/** What is open and what has been measured of it: all that findings and the report are made from. */
export interface Study {
  readonly catalog: Catalog;
  readonly tracks: ReadonlyMap<Run, readonly Track[]>;
  /** The rules that `tracks` were paired by. */
  readonly settings?: { readonly renames: readonly RenameRule[] };
  readonly measurements: Measurements;
  /** Whether every statistic and every neighbouring delta is in. */
  readonly complete: boolean;
}
