import type { Pool } from '../engine/pool';
import type { OpenOptions } from '../engine/session';
import type { Settings, Snapshot } from '../engine/snapshot';
import type { Chain } from '../model/measurements';
import type { InputFile } from '../model/origin';

/** All that the page knows of the engine. When a call resolves, `snapshot` shows its outcome. */
export interface Backend {
  readonly snapshot: Snapshot;
  /** For the jobs of views: tiles, histograms, layouts. The scan gives way to them. */
  readonly pool: Pool;
  subscribe(listener: (snapshot: Snapshot) => void): () => void;
  /** Resolves once the files are listed, with their scan begun. */
  open(files: readonly InputFile[], options?: OpenOptions): Promise<void>;
  /** Takes paths of files, in the first batch unless another is named. */
  close(paths: readonly string[], batch?: string): Promise<void>;
  closeCheckpoint(id: string): Promise<void>;
  closeAll(): Promise<void>;
  /** Stops opening and scanning. What is listed and measured stays. */
  cancel(): void;
  /** Starts or resumes the scan, and resolves when all is measured or the user has cancelled. */
  scan(): Promise<Snapshot>;
  /** Holds all that was recalled from the cache against the bytes. */
  readAgain(): Promise<void>;
  /** Measures these now: what the user looks at, or a comparison that the scan does not make. */
  measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void>;
  configure(settings: Partial<Settings>): void;
  /** Ends its workers. */
  dispose(): void;
}

/** Carries a request to a command that serves files, and brings its answer. */
export interface Transport {
  /** What the addresses of its files are relative to. */
  readonly baseUrl: string;
  /** Null where the command refuses, for want of its secret. Rejects where it does not answer. */
  send(request: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<Uint8Array | null>;
}
