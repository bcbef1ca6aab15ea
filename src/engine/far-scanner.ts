import type { Chain, Measurements, MeasurementTables } from '../model/measurements';
import type { Progress } from './snapshot';

export interface FarOptions {
  /** The user is looking at these, so they go before the background scan. */
  readonly urgent: boolean;
  readonly signal?: AbortSignal;
  /** What need not be sent again. */
  readonly known: Measurements;
  readonly onResults: (found: MeasurementTables, progress: Progress | null) => void;
}

/** Measures beside the files, so that their values need not travel. */
export interface FarScanner {
  /** What the command would itself have to fetch, where it was given URLs. */
  readonly remoteBytes: number;
  covers(chain: Chain): boolean;
  /** Never rejects. Gives whether all was measured. */
  measure(chains: readonly Chain[], options: FarOptions): Promise<boolean>;
}
