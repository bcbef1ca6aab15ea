import type { Log } from '../formats/logs/log';
import type { Detail } from '../model/detail';
import type { ErrorKind } from '../model/errors';
import type { Exact, Statistics } from '../model/measurements';
import type { Tensor } from '../model/tensor';
import type { CheckpointDraft, Contents, Restored } from '../formats/format';

export interface OpenedCheckpoint extends CheckpointDraft {
  readonly tensors: readonly Tensor[];
}

export interface OpenedContents extends Omit<Contents, 'restored' | 'members'> {
  readonly checkpoints: readonly OpenedCheckpoint[];
  /** Those that the file itself states, by tensor id. */
  readonly statistics?: ReadonlyMap<string, Statistics>;
}

/** A file that tells of the checkpoint beside it: a config, a Trainer's state, an index of shards. */
export interface Sidecar {
  readonly details: Detail;
  readonly step?: Exact;
  readonly loss?: number;
  /** It is a Trainer's state, which tells of one save. */
  readonly isTrainers?: boolean;
  /** The names of the tensors in each shard, by the shard's path from the index. */
  readonly shards?: ReadonlyMap<string, readonly string[]>;
}

export interface Refusal {
  readonly kind: ErrorKind;
  readonly message: string;
}

/** The outcome of opening one file, before files are grouped into checkpoints. */
export interface OpenedFile {
  readonly path: string;
  /** The path of the input that it came from: its own, or that of the archive that holds it. */
  readonly input: string;
  readonly bytes: number;
  /** Begins the id of each of its tensors. It follows from the version of all that was read for it. */
  readonly key: string;
  /** The paths that it asked for, found or not. It is opened again when one comes or goes. */
  readonly references: readonly string[];
  readonly contents?: OpenedContents;
  readonly sidecar?: Sidecar;
  readonly log?: Log;
  readonly restored?: Restored;
  /** What it is, where it may lie beside checkpoints unremarked. Alone, it gets its `refusal`. */
  readonly clutter?: string;
  readonly refusal?: Refusal;
  /** One of many files of a kind, whose folder gets their refusal once. */
  readonly isPiece?: boolean;
}

export type Outcome = Omit<OpenedFile, 'path' | 'input' | 'bytes' | 'key' | 'references'>;
