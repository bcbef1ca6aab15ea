import type { ByteSource } from '../bytes/source';
import type { Catalog, Checkpoint } from '../model/checkpoint';
import type { MeasurementTables, Statistics } from '../model/measurements';
import type { InputFile } from '../model/origin';
import type { RecordedDelta } from '../model/records';
import type { Box, Role, Tensor } from '../model/tensor';

/** The whole tensor that one rank's is a part of. */
export interface Share extends Pick<Tensor, 'name' | 'dtype' | 'shape'> {
  /** Where the part lies in it, or else why that is not known. */
  readonly box?: Box;
  readonly obstacle?: string;
  /** Among how many it is cut or copied. */
  readonly ranks?: number;
}

/** The id comes on opening, and the role from the name where the format gives none. */
export interface TensorDraft extends Omit<Tensor, 'id' | 'role'> {
  readonly role?: Role;
  readonly share?: Share;
  /** What the file's writer measured, for where it left the values out. */
  readonly statistics?: Statistics;
}

/** What one file says of one checkpoint. Its neighbours and its path supply the rest. */
export interface CheckpointDraft extends Partial<
  Omit<Checkpoint, 'id' | 'files' | 'tensors' | 'replicas' | 'format'>
> {
  readonly tensors: readonly TensorDraft[];
  readonly replicas?: readonly {
    readonly rank: number;
    readonly tensors: readonly TensorDraft[];
  }[];
  /** Where one file holds records of several types. */
  readonly format?: string;
  /** Its writer lists tensors as the model declares them, unless it was given them sorted. */
  readonly isInModelOrder?: boolean;
  /** Beside a model's own file, these weights are only its optimizer's copy. */
  readonly holdsMasterWeights?: boolean;
  /** A stored epoch, which stands in for a step that neither the file nor its path gives. */
  readonly epoch?: number;
  /** One rank's share: the ranks of a step make one checkpoint. */
  readonly part?: { readonly rank: number; readonly worldSize: number };
  /** The names of the values that each node makes and each edge carries, by which stored ones join the graph. */
  readonly flow?: {
    readonly made: readonly (readonly string[])[];
    readonly carried: readonly string[];
  };
}

/** What a summary holds: runs that are already put together and measured. */
export interface Restored {
  readonly catalog: Catalog;
  readonly measurements: Omit<MeasurementTables, 'checksums'>;
}

export interface Contents {
  /** For people: `safetensors`, `ExecutionCheckpoint (Debug text)`. */
  readonly format: string;
  readonly checkpoints: readonly CheckpointDraft[];
  readonly recordedDeltas?: readonly RecordedDelta[];
  /** A document that fits no schema: a checkpoint alone, a sidecar or clutter beside real ones. */
  readonly generic?: boolean;
  /** Faults that spoiled one record of a file whose others opened. */
  readonly errors?: readonly string[];
  readonly restored?: Restored;
  /** The files in an archive, by their paths within it. They are opened in its stead. */
  readonly members?: readonly InputFile[];
}

export interface OpenContext {
  readonly path: string;
  readonly signal: AbortSignal;
  /** A file that this one names, relative to its folder. Only files that the user opened are found. */
  sibling(relativePath: string): ByteSource | undefined;
  /** Await this about once a megabyte in long work: it shows progress and lets a cancel through. */
  progress(doneBytes: number): Promise<void>;
}

/** Throws a `ScopeError` for a bad file, and gives null for one that is not of its kind after all. */
export type Opener = (source: ByteSource, context: OpenContext) => Promise<Contents | null>;
