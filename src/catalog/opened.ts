import type { CheckpointDraft, Contents, Restored } from '../formats/format';
import type { Log } from '../formats/logs/log';
import type { TrainerState } from '../formats/logs/trainer-state';
import type { Save } from '../layouts/layout';
import type { Replica } from '../model/checkpoint';
import type { SavedCrcs } from '../model/checksums';
import type { Detail } from '../model/detail';
import type { ErrorKind } from '../model/errors';
import type { Statistics } from '../model/measurements';
import type { Tensor } from '../model/tensor';
import type { InputFile, Origin } from '../model/origin';

export interface OpenedCheckpoint extends CheckpointDraft {
  readonly tensors: readonly Tensor[];
  readonly replicas?: readonly Replica[];
}

export interface OpenedContents extends Omit<Contents, 'restored' | 'members'> {
  readonly checkpoints: readonly OpenedCheckpoint[];
  /** Those that the file itself states, by tensor id. */
  readonly statistics?: ReadonlyMap<string, Statistics>;
}

export interface Refusal {
  readonly kind: ErrorKind;
  readonly message: string;
}

/** What a file turned out to be. */
export type Outcome<Held = OpenedContents> =
  /** With `save`, the file stands for all that a layout opened with it. */
  | {
      readonly kind: 'checkpoints';
      readonly contents: Held;
      readonly save?: Omit<Save, 'kind' | 'draft' | 'format' | 'crcs'>;
    }
  /** A layout accounts for it under another file. */
  | { readonly kind: 'part'; readonly format?: string }
  /** It fits no schema: alone it is a checkpoint, and beside one its `settings`, or else clutter. */
  | { readonly kind: 'document'; readonly contents: Held; readonly settings?: Detail }
  | { readonly kind: 'state'; readonly state: TrainerState; readonly log?: Log }
  | { readonly kind: 'log'; readonly log: Log }
  | { readonly kind: 'summary'; readonly restored: Restored }
  /** It may lie beside checkpoints unremarked. Alone, it gets its `refusal`. */
  | {
      readonly kind: 'clutter';
      readonly what: string;
      readonly refusal?: Refusal;
      readonly sums?: readonly { readonly name: string; readonly sha256: string }[];
    }
  /** With `isPiece`, it is one of many of a kind, whose folder gets their refusal once. */
  | { readonly kind: 'refused'; readonly refusal: Refusal; readonly isPiece?: boolean };

interface Opened {
  readonly path: string;
  /** The path of the input that it came from: its own, or that of the archive that holds it. */
  readonly input: string;
  readonly bytes: number;
  readonly origin?: Origin;
  /** The compressed file and the archives that it lies in, which may have checksums of their own. */
  readonly stored?: readonly InputFile[];
  /** It is a zip, or has the name of one, so its members have CRCs. */
  readonly isZip?: boolean;
  readonly crcs?: SavedCrcs;
  /** The paths that it asked for, found or not. It is opened again when one comes or goes. */
  readonly references: readonly string[];
}

/** One file, before files are grouped into checkpoints. */
export type OpenedFile = Opened & Outcome;

/** Refused, unless it has a name under which it may be passed over. */
export const clutterOrRefused = (what: string | undefined, refusal: Refusal): Outcome<never> =>
  what ? { kind: 'clutter', what, refusal } : { kind: 'refused', refusal };

/** What a file says of the checkpoint beside it, as a config or a Trainer's state does. */
export function settingsIn(file: OpenedFile): Detail | undefined {
  if (file.kind === 'state') return file.state.details;
  return file.kind === 'document' ? file.settings : undefined;
}

export const contentsOf = (file: OpenedFile): OpenedContents | undefined =>
  file.kind === 'checkpoints' || file.kind === 'document' ? file.contents : undefined;
