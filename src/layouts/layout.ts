// A layout is a format whose unit is a set of files: it claims them by their paths, and opens them together.
import type { ByteSource } from '../bytes/source';
import type { CheckpointDraft, OpenContext } from '../formats/format';
import type { Log } from '../formats/logs/log';
import type { TrainerState } from '../formats/logs/trainer-state';
import type { SavedCrcs } from '../model/checksums';

export interface Claim {
  /** What a refusal names: its folder, or the file that leads it. */
  readonly path: string;
  readonly files: readonly string[];
}

/** A file that opened by its own format, as one checkpoint. */
export interface Part {
  readonly path: string;
  readonly format: string;
  readonly draft: CheckpointDraft;
}

export interface LayoutContext extends Pick<OpenContext, 'signal' | 'progress'> {
  /** Only files that the user opened are found. One that is asked for in vain is waited for. */
  source(path: string): ByteSource | undefined;
  /** The same for a small file that is read whole, and may have been compressed. */
  unpacked(path: string): Promise<ByteSource | undefined>;
  /** Gives nothing for a file that is missing or refused. */
  open(path: string): Promise<Part | undefined>;
}

/** A checkpoint, or what lies with others in one. */
export interface Save {
  readonly kind: 'save';
  /** Of its folder, or of the one file that its parts stand for. Its label and its step are read from this. */
  readonly path: string;
  readonly isFolder?: boolean;
  /** The claimed files that it accounts for; at least one. */
  readonly files: readonly string[];
  /** For people: `DeepSpeed ZeRO-3`. */
  readonly format: string;
  readonly draft: CheckpointDraft;
  /** By the paths of its files. */
  readonly crcs?: ReadonlyMap<string, SavedCrcs>;
}

/** A file which says that its folder is one save, and how far training had got. */
export interface FolderState {
  readonly kind: 'state';
  readonly path: string;
  readonly state: TrainerState;
  readonly log?: Log;
}

/** A save's own row of a log, such as its metrics. */
export interface LogOfSave {
  readonly kind: 'log';
  readonly path: string;
  readonly log: Log;
}

export type Found = Save | FolderState | LogOfSave;

export interface Layout {
  /** By paths alone, among those that no earlier layout took. No two claims share a file. */
  claim(paths: readonly string[]): Claim[];
  /**
   * A `ScopeError` refuses all of the claim's files at once. Those that the answer does not
   * account for are opened one by one, so a part that is cut gets its own message.
   */
  open(claim: Claim, context: LayoutContext): Promise<readonly Found[]>;
}
