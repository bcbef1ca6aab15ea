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

function hasUntrainedRows(tensor: Tensor | undefined, statistics: Statistics | undefined): boolean {
  if (!tensor || !statistics?.oddRows || !isVocabulary(tensor)) return false;
  const { zero, tiny, repeated } = statistics.oddRows;
  const odd = zero.count + tiny.count + repeated.count;
  const rows = tensor.shape[0]!;
  // One row may be the padding token's, and among thousands two reserved ones may drift together.
  const isLone = odd === 1 || (odd === 2 && repeated.count === 2 && rows > 4096);
  return odd > 0 && odd < rows && !isLone;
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
