import { EMPTY_CATALOG } from '../model/checkpoint';
import { NO_DIAGNOSIS, type Diagnosis } from '../model/finding';
import { NO_MEASUREMENTS } from '../model/measurements';
import type { Move } from '../model/moves';
import type { InputFile } from '../model/origin';
import type { Study } from '../model/study';
import type { RenameRule } from '../model/track';

/** More than this is fetched only when the user asks. */
export const UNASKED_FETCH_BYTES = 32 * 2 ** 20;

export interface Progress {
  readonly doneBytes: number;
  readonly totalBytes: number;
}

export interface Activity extends Progress {
  readonly kind: 'opening' | 'scanning';
  /** An estimate, from the pace so far. */
  readonly secondsLeft: number | null;
}

/** The user's choices that change what is compared with what. */
export interface Settings {
  readonly renames: readonly RenameRule[];
  readonly moves: readonly Move[];
}

/** Of the command that serves the page. It refuses a page that lacks its secret. */
export interface CommandStatus {
  readonly connection: 'connecting' | 'connected' | 'lost' | 'refused';
  readonly paths: readonly string[];
}

/** A host's version of a file is `trusted`. Only its bytes can confirm a dropped one. */
export type Recalled = 'trusted' | 'unconfirmed';

/** A session at one moment. A field that changed is a new object, so views compare by identity. */
export interface Snapshot extends Study {
  /** The files that were opened here, and not by a command. */
  readonly inputs: readonly InputFile[];
  readonly command?: CommandStatus;
  readonly settings: Settings;
  readonly diagnosis: Diagnosis;
  readonly activity: Activity | null;
  /** Some measurements come from the cache. While any is unconfirmed, the scan is not complete. */
  readonly recalled?: Recalled;
  readonly fetchedBytes: number;
  /** What a scan would fetch from other hosts, by itself or through the command. */
  readonly unfetchedBytes: number;
  /** That is so much that the scan starts only when the user asks. */
  readonly needsConsent: boolean;
}

export const EMPTY_SNAPSHOT: Snapshot = {
  inputs: [],
  settings: { renames: [], moves: [] },
  catalog: EMPTY_CATALOG,
  tracks: new Map(),
  measurements: NO_MEASUREMENTS,
  complete: true,
  diagnosis: NO_DIAGNOSIS,
  activity: null,
  fetchedBytes: 0,
  unfetchedBytes: 0,
  needsConsent: false,
};

export function isEmpty({ inputs, catalog }: Pick<Snapshot, 'inputs' | 'catalog'>): boolean {
  const { runs, recordedDeltas, errors } = catalog;
  return inputs.length + runs.length + recordedDeltas.length + errors.length === 0;
}

/** The verdict rests on all that there is to measure, if only as it was recalled. */
export const hasFullVerdict = ({ complete, recalled, diagnosis }: Snapshot): boolean =>
  complete || (recalled === 'unconfirmed' && diagnosis.verdict?.provisional === false);

export function activityOf(
  kind: Activity['kind'],
  progress: Progress,
  startedMs: number,
): Activity {
  const { doneBytes, totalBytes } = progress;
  const seconds = (performance.now() - startedMs) / 1000;
  const secondsLeft =
    seconds > 1 && doneBytes > 0 ? (seconds * (totalBytes - doneBytes)) / doneBytes : null;
  return { kind, doneBytes, totalBytes, secondsLeft };
}
