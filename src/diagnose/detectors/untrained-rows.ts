import { isVocabulary } from '../../model/classes';
import type { OddRows, Statistics } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import type { Detector } from '../detector';

export interface UntrainedRows {
  readonly kind: 'untrained-rows';
  readonly index: number;
  readonly tensor: Tensor;
  readonly rows: OddRows;
}

/** Tokens are added at the end of a vocabulary, before whatever pads it. */
const LAST_ROWS = 1024;

function hasUntrainedRows(tensor: Tensor | undefined, statistics: Statistics | undefined): boolean {
  if (!tensor || !statistics?.oddRows || !isVocabulary(tensor)) return false;
  const { zero, tiny, repeated } = statistics.oddRows;
  const odd = zero.count + tiny.count + repeated.count;
  const rows = tensor.shape[0]!;
  // A few tokens that no text holds, such as invalid bytes, end up alike in any long training.
  const isDrift =
    repeated.count <= rows / 1000 && !repeated.first.some((row) => row >= rows - LAST_ROWS);
  // One row may be the padding token's.
  return odd - (isDrift ? repeated.count : 0) > 1 && odd < rows;
}

/** Rows that went on to train are no trouble, so it judges the last checkpoint and looks back. */
export const untrainedRows: Detector<UntrainedRows> = function* ({ history }) {
  for (const { track, statistics } of history.tracks) {
    let index = statistics.length;
    while (hasUntrainedRows(track.tensors[index - 1], statistics[index - 1])) index--;
    const [tensor, rows] = [track.tensors[index], statistics[index]?.oddRows];
    if (tensor && rows) yield { kind: 'untrained-rows', index, tensor, rows };
  }
};
