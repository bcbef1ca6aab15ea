import { ScopeError } from '../../model/errors';

export interface Step {
  /** How much of the input it took. The rest must be given again. */
  readonly consumed: number;
  /** In memory that every decompressor uses, so copy it before anything else runs. */
  readonly output: Uint8Array;
}

/** The most that one step gives. */
export const STEP_BYTES = 257 * 1024;

export interface Decompressor {
  /** Takes and gives nothing where it needs more input than that. Throws where the data is damaged. */
  step(input: Uint8Array): Step;
  /** Whether the data could end here, with its checksum, if it has one, found right. */
  readonly isAtEnd: boolean;
  readonly heldBytes: number;
  /** Another that goes on from the same place, where that is cheap. */
  copy?(): Decompressor;
  close?(): void;
}

export const damaged = (): ScopeError =>
  new ScopeError('malformed', 'Its compressed data is damaged. Get it again.');
