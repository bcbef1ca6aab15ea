import type { DetailMap } from './detail';
import type { ErrorKind } from './errors';
import type { Diagnosis } from './finding';
import type { Execution, Graph } from './graph';
import type { Incident } from './incident';
import type { Exact } from './measurements';
import { memoisedLately } from './memo';
import type { Origin } from './origin';
import type { Compilation, RecordedDelta, VersionEntry, Writers } from './records';
import type { Series, StepUnit } from './series';
import type { Tensor } from './tensor';
import type { InputFile } from './origin';
import type { Checksum } from './checksums';

/** Damage seen on opening, which becomes a finding. */
export interface Problem {
  readonly kind: 'truncated' | 'missing-shard' | 'extra-bytes';
  readonly message: string;
  readonly tensor?: string;
  /** The files allow another reading, in which nothing is wrong. */
  readonly isDoubtful?: boolean;
}

/** Something in a file that may hold values and is not among its tensors. It is no damage, and was not checked. */
export interface Unread {
  /** Its path, as a tensor's name is. */
  readonly name: string;
  /** For people: `a list of 500 numbers`. */
  readonly what: string;
  /** Its bytes, by which it can still be told from another. */
  readonly origin?: Origin;
}

export interface Replica {
  readonly rank: number;
  readonly tensors: readonly Tensor[];
}

export interface Checkpoint {
  /** Unique among all that is open, and the same whenever the same files are opened: links hold it. */
  readonly id: string;
  readonly label: string;
  readonly files: readonly string[];
  /** That of its files, as in `InputFile`. */
  readonly batch?: string;
  /** For people: `safetensors`, `ExecutionCheckpoint (Debug text)`. */
  readonly format: string;
  readonly bytes: number;
  readonly step: Exact | null;
  /** What `step` counts: steps, unless this says otherwise. */
  readonly stepUnit?: StepUnit;
  /** Whether the files state `step`, or only their name or their folder's does. */
  readonly stepSource?: 'stored' | 'named';
  readonly loss: number | null;
  /** A stored evaluation loss, or a loss in its name. */
  readonly sideLoss?: {
    readonly of: 'training' | 'evaluation' | 'unknown';
    readonly value: number;
  };
  /** Their names are unique. They follow the graph or the model, as far as the file tells. */
  readonly tensors: readonly Tensor[];
  /** The copies that further ranks hold of tensors that every rank holds whole, under the same names. */
  readonly replicas?: readonly Replica[];
  /** Its files were deleted while the run was watched. Its measurements stay. */
  readonly gone?: boolean;
  /** A tokenizer's file, or the GGUF file that lists the tokens. */
  readonly tokenizer?: InputFile;
  readonly graph?: Graph;
  readonly execution?: Execution;
  /** It is a training step that the flight recorder caught. */
  readonly incident?: Incident;
  readonly writers?: Writers;
  readonly compilation?: Compilation;
  readonly entry?: VersionEntry;
  readonly details: DetailMap;
  readonly problems: readonly Problem[];
  /** What its files can be held against. */
  readonly checksums?: readonly Checksum[];
  /** What each of `files` is, for people. */
  readonly fileKinds?: readonly string[];
  /** Where its weights lie in several files: each one's name, and those of its tensors. */
  readonly shards?: readonly { readonly file: string; readonly tensors: readonly string[] }[];
  /** Shards in its folder that belong to no whole save. */
  readonly leftovers?: readonly string[];
  readonly unread?: readonly Unread[];
}

export interface DamagedLogFile {
  readonly file: string;
  /** What was left out, for people: `2 damaged records`. */
  readonly damage: string;
}

export interface Run {
  readonly name: string;
  /** In timeline order. */
  readonly checkpoints: readonly Checkpoint[];
  /** What its logs hold. */
  readonly series?: readonly Series[];
  readonly damagedLogs?: readonly DamagedLogFile[];
}

export interface RefusedFile {
  readonly file: string;
  readonly batch?: string;
  readonly kind: ErrorKind;
  readonly message: string;
}

/** A file that merely lies beside checkpoints. */
export interface SkippedFile {
  readonly file: string;
  readonly batch?: string;
  readonly reason: string;
}

/** All that is open, as the headers describe it. */
export interface Catalog {
  readonly runs: readonly Run[];
  readonly recordedDeltas: readonly RecordedDelta[];
  readonly errors: readonly RefusedFile[];
  readonly skipped: readonly SkippedFile[];
  /** Where a summary is all that is open: what was found in its files, whose values it may lack. */
  readonly diagnosis?: Diagnosis;
}

export const EMPTY_CATALOG: Catalog = { runs: [], recordedDeltas: [], errors: [], skipped: [] };

export const checkpointsOf = (catalog: Catalog): Checkpoint[] =>
  catalog.runs.flatMap((run) => run.checkpoints);

/** With the copies that further ranks hold. */
export const everyTensorOf = <Item>(checkpoint: {
  readonly tensors: readonly Item[];
  readonly replicas?: readonly { readonly tensors: readonly Item[] }[];
}): Item[] => [checkpoint, ...(checkpoint.replicas ?? [])].flatMap(({ tensors }) => tensors);

const byName = memoisedLately(
  (tensors: readonly Tensor[]) =>
    new Map(
      [...tensors.flatMap(({ quantised }) => quantised?.parts ?? []), ...tensors].map((tensor) => [
        tensor.name,
        tensor,
      ]),
    ),
);

/** The stored parts of a quantised weight are found too. */
export const tensorNamed = ({ tensors }: Checkpoint, name: string): Tensor | undefined =>
  byName(tensors).get(name);
