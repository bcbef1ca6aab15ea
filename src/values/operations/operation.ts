import type { OperationName, OperationParams } from '../../model/operations';
import type { Box, Shape, Tensor } from '../../model/tensor';
import type { Block } from '../blocks';
import type { StoredBlock } from '../dense';
import type { Readable } from '../pieces';

export interface Derived<Name extends OperationName> {
  readonly shape: Shape;
  readonly inputs: readonly Tensor[];
  readonly params: OperationParams[Name];
}

/** The reader, for an operation's inputs. */
export interface InputReader {
  readonly signal?: AbortSignal;
  blocks(input: Readable, box: Box): AsyncIterable<Block>;
  /** Undefined where the input's values are not stored one by one. */
  stored(input: Readable, box: Box): AsyncIterable<StoredBlock> | undefined;
}

export interface Operation<Name extends OperationName> {
  /** The values of a box, which is not empty, in row-major order. */
  read(tensor: Derived<Name>, box: Box, reader: InputReader): AsyncIterable<Block>;
  /** The box of each input that reading this box takes, from which its cost follows. */
  needs(tensor: Derived<Name>, box: Box): readonly Box[];
  /** How many values one of an input's can hold, where that is more than one. */
  readonly expansion?: number;
  /** The same values with one operation less, where they can be described so. */
  resolve?(tensor: Derived<Name>, box: Box): [Readable, Box] | null;
  /**
   * Only where the inputs have the tensor's axes, and a value comes from theirs at one index: the
   * params once the axes of all have been picked anew. It can then be read as its inputs are stored.
   */
  withAxes?(
    params: OperationParams[Name],
    pick: (numbers: readonly number[]) => number[],
  ): OperationParams[Name];
}
