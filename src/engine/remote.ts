import type { Catalog } from '../model/checkpoint';
import type { Chain } from '../model/measurements';
import type { CommandStatus, Progress } from './snapshot';

/** Files that lie beside a command, which lists and measures them so that their values need not travel. */
export interface Remote {
  readonly status: CommandStatus;
  readonly catalog: Catalog;
  readonly progress: Progress | null;
  /** What the command's scan would itself have to fetch, where it was given URLs. */
  readonly unfetchedBytes: number;
  /** Whether the command has all the bytes. */
  holds(chain: Chain): boolean;
  /** These two resolve when the results are in the session's store, or when aborted. */
  scan(signal: AbortSignal): Promise<void>;
  measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void>;
  close(): void;
}
