// What the page's thread and the engine's worker ask of each other.
import type { Update } from '../engine/feed';
import type { OpenOptions } from '../engine/session';
import { EMPTY_SNAPSHOT, type Settings, type Snapshot } from '../engine/snapshot';
import type { Chain } from '../model/measurements';
import type { InputFile } from '../model/origin';

/** Measurements travel as changes, and tracks are quicker to make again than to send. */
export type Shown = Omit<Snapshot, 'tracks' | 'measurements'>;

export function shownOf(snapshot: Snapshot): Shown {
  const { tracks: _tracks, measurements: _measurements, ...shown } = snapshot;
  return shown;
}

export const NOTHING_SHOWN = shownOf(EMPTY_SNAPSHOT);

/** Gives a worker its part. A `token` may come at any time, and is answered on its port. */
export type Role =
  | { readonly role: 'token'; readonly port: MessagePort; readonly hubToken: string }
  | { readonly role: 'jobs'; readonly port: MessagePort }
  | {
      readonly role: 'engine';
      readonly port: MessagePort;
      readonly width: number;
      /** The `baseUrl` of a transport. */
      readonly command?: string;
    };

export interface EngineCalls {
  open(input: { files: readonly InputFile[]; options?: OpenOptions }): Promise<void>;
  close(input: { paths: readonly string[]; batch?: string }): Promise<void>;
  closeCheckpoint(id: string): Promise<void>;
  closeAll(): Promise<void>;
  cancel(): void;
  scan(): Promise<void>;
  readAgain(): Promise<void>;
  measure(chains: readonly Chain[], signal: AbortSignal): Promise<void>;
  configure(settings: Partial<Settings>): void;
  /** While the page's own pool is busy. */
  holdScan(isHeld: boolean): void;
}

export interface PageCalls {
  take(update: Update): void;
  /** All that was taken makes a snapshot. */
  show(): Promise<void>;
  /** Lends the engine a worker until the call is aborted. Gives the reason if it dies before. */
  lendWorker(port: MessagePort, signal: AbortSignal): Promise<string | undefined>;
  askCommand(request: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<Uint8Array | null>;
}
