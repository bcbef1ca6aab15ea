// What the torsh and ipfrs records, and distributed checkpoints, say beside tensors and graphs.
import type { Exact } from './measurements';

export interface Device {
  readonly rack: Exact;
  readonly node: Exact;
  readonly local: Exact;
}

export interface Rank {
  readonly rank: number;
  /** Whether its files are among those open. */
  readonly present: boolean;
  readonly files: readonly string[];
}

/** Who wrote a checkpoint: devices with a place in a cluster, or only numbered ranks. */
export type Writers =
  | { readonly kind: 'devices'; readonly devices: readonly Device[] }
  | {
      readonly kind: 'ranks';
      readonly ranks: readonly Rank[];
      /** Where the ranks are devices and their hosts wrote for them. A piece's rank is then its host's. */
      readonly hosts?: readonly Rank[];
    };

export interface Decision {
  readonly name: string;
  /** Its variant with its data, as text: `UnrollLoop(4)`. */
  readonly type: string;
  /** The graph's nodes that it names. */
  readonly nodes: readonly number[];
  readonly probability: number;
  readonly gradient: number;
  readonly impact: number;
}

export interface TapeOperation {
  readonly name: string;
  readonly inputs: readonly string[];
  readonly output: string;
  readonly forward: number;
  readonly gradientFunction: string;
}

export interface Tape {
  readonly operations: readonly TapeOperation[];
  readonly gradients: ReadonlyMap<string, number>;
  readonly poisoned: boolean;
}

export interface Compilation {
  readonly decisions: readonly Decision[];
  readonly estimates: {
    readonly execTimeMicroseconds: number;
    readonly memoryBytes: number;
    readonly flops: number;
    readonly cacheEfficiency: number;
  };
  readonly tape: Tape | 'locked';
}

/** A checkpoint manager's entry, whose version is its checkpoint's step. It holds no values. */
export interface VersionEntry {
  readonly timestampSeconds: Exact;
  readonly tensorNames: readonly string[];
  readonly fullBytes: Exact;
  readonly tags: readonly string[];
  readonly deltaFrom: Exact | null;
}

/** A `CheckpointDelta` as its file states it. */
export interface RecordedDelta {
  readonly fromVersion: Exact;
  readonly toVersion: Exact;
  readonly changedTensors: readonly string[];
  readonly deltaBytes: Exact;
  /** The name of the run that it lies with, where several are open and one is nearest. */
  readonly run?: string;
}

/** A delta's share of the full size of the version that it leads to; undefined without that entry. */
export const compressionOf = (
  { deltaBytes }: RecordedDelta,
  entry: VersionEntry | undefined,
): number | undefined => entry && Number(deltaBytes) / Math.max(Number(entry.fullBytes), 1);
