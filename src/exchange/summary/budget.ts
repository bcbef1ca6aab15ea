import { storedTypeOf } from '../../values/read';
import { clamp } from '../../model/clamp';
import { byteSizeOf, countOf, type Tensor } from '../../model/tensor';

const SHARE_OF_RUN = 1 / 1000;
/** A summary this small is no burden, so a small run keeps most of its values. */
const LEAST_BYTES = 2 ** 20;
const MOST_BYTES = 128 * 2 ** 20;
/** A tensor's description, statistics and delta, without its name. */
const RECORD_BYTES = 320;
const LEAST_PORTRAIT_BYTES = 512;
const MOST_PORTRAIT_BYTES = 64 * 2 ** 10;

/** Values that are computed, as quantised ones are, are kept as f64. */
export const keptBytesOf = (tensor: Tensor): number =>
  storedTypeOf(tensor) ? byteSizeOf(tensor) : countOf(tensor.shape) * 8;

export interface Allowance {
  /** A tensor up to this size keeps its values. */
  readonly keptBytes: number;
  /** Each larger one gets a portrait of this size, and another of its change. */
  readonly portraitBytes: number;
}

/** The largest even allowance under which the summary stays at its share of the run. */
export function allowanceFor(
  runBytes: number,
  tensors: readonly { readonly tensor: Tensor; readonly changes: number }[],
  withValues: boolean,
): Allowance {
  const target = clamp(runBytes * SHARE_OF_RUN, LEAST_BYTES, MOST_BYTES);
  const costs = tensors.map(({ tensor, changes }) => ({
    record: RECORD_BYTES + tensor.name.length,
    kept: keptBytesOf(tensor),
    portraits: 1 + changes,
  }));
  const allowance = (bytes: number): Allowance => ({
    keptBytes: withValues ? bytes : -1,
    portraitBytes: Math.min(bytes, MOST_PORTRAIT_BYTES),
  });
  const sizeAt = ({ keptBytes, portraitBytes }: Allowance): number =>
    costs.reduce(
      (sum, { record, kept, portraits }) =>
        sum + record + (kept <= keptBytes ? kept : portraits * portraitBytes),
      0,
    );
  let [low, high] = [LEAST_PORTRAIT_BYTES, Math.ceil(target)];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (sizeAt(allowance(middle)) <= target) low = middle;
    else high = middle;
  }
  return allowance(low);
}
