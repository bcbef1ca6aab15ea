// From chains to tasks: the parts of them that need reading, laid out to be read well.
import { deltaOf, statisticsOf, type Chain, type Measurements } from '../../model/measurements';
import { memoised } from '../../model/memo';
import {
  byteSizeOf,
  countOf,
  hasValues,
  sameShape,
  type Shape,
  type Tensor,
} from '../../model/tensor';
import { repeats, storageOrder, storedCount, withAxes } from '../../values/layout';
import type { Readable } from '../../values/pieces';
import type { Contiguous } from './batch';
import { samePlace, contiguousOf } from './contiguous';

/** Overlapping strides can describe more values than could ever be visited. */
const MOST_REPEATS = 2 ** 30;

export const TOO_MANY_REPEATS = `Its strides repeat its stored values past the limit of ${MOST_REPEATS.toLocaleString('en-US')} repeats.`;

/** Tensors that are each compared with the one before. */
export interface ScanTask {
  /** One chain, and then any that are tied to it: the same bytes under other names. */
  readonly chains: [Chain, ...Chain[]];
  /** The tensors as they are read: perhaps with their axes in another order, or fewer. */
  readonly sources: readonly Readable[];
  /** The tensors' axes that `sources` have, in their order. */
  readonly axes: readonly number[];
  /** How often each value that is read occurs in its tensor. */
  readonly times: number;
  /** Whether the tensors lie in different orders, so that no one order suits them all. */
  readonly isMixed: boolean;
  /** False where the statistics are left to other tasks. */
  readonly measured: boolean;
  readonly bytes: number;
  readonly place: Contiguous | null;
}

/** What is computed from tensors of no stated size counts for a byte. */
const bytesPerValue = (tensor: Tensor): number => byteSizeOf(tensor) / countOf(tensor.shape) || 1;

const hasStrides = ({ values }: Tensor): boolean =>
  values.kind !== 'dense' || values.pieces.some((piece) => piece.strides);

const axesOf = memoised((shape: Shape) => shape.map((_, axis) => axis));

function layOut(chain: Chain): Pick<ScanTask, 'sources' | 'axes' | 'times' | 'isMixed'> {
  const last = chain.at(-1)!;
  const plain = {
    sources: chain,
    axes: axesOf(last.shape),
    times: 1,
    isMixed: false,
  };
  if (countOf(last.shape) === 0 || !chain.some(hasStrides)) return plain;
  const repeated = last.shape.map((_, axis) => chain.every((tensor) => repeats(tensor, axis)));
  const orderOf = (tensor: Tensor): number[] =>
    storageOrder(tensor).filter((axis) => !repeated[axis]);
  const axes = orderOf(last);
  const long = (order: number[]): number[] => order.filter((axis) => last.shape[axis]! > 1);
  const isMixed = chain.some((tensor) => !sameShape(long(orderOf(tensor)), long(axes)));
  const sources = chain.map((tensor) => withAxes(tensor, axes));
  if (!sources.every((source) => source !== null)) return { ...plain, isMixed };
  return { sources, axes, isMixed, times: countOf(last.shape.filter((_, axis) => repeated[axis])) };
}

function* tasksOf(
  chain: Chain,
  measured: boolean,
  refuse: (tensor: Tensor) => void,
): Generator<ScanTask> {
  const layout = layOut(chain);
  const last = layout.sources.at(-1)!;
  const count = countOf(last.shape);
  if (
    count <= MOST_REPEATS ||
    chain.some((tensor) => count - storedCount(tensor) <= MOST_REPEATS)
  ) {
    const bytes = count * chain.reduce((sum, tensor) => sum + bytesPerValue(tensor), 0);
    yield { chains: [chain], ...layout, measured, bytes, place: contiguousOf(last) };
  } else if (chain.length === 1 || !measured) refuse(chain.at(-1)!);
  else {
    for (const [at, tensor] of chain.entries()) {
      yield* tasksOf([tensor], true, refuse);
      if (at > 0) yield* tasksOf([chain[at - 1]!, tensor], false, refuse);
    }
  }
}

/** The tasks for all of a chain that `known` lacks. A tensor that has failed is passed over. */
export function* unknownTasks(
  chain: Chain,
  known: Measurements,
  refuse: (tensor: Tensor) => void,
): Generator<ScanTask> {
  const isReadable = (tensor: Tensor): boolean =>
    hasValues(tensor) && !known.failures.has(tensor.id);
  let from = 0;
  for (const [at, tensor] of chain.entries()) {
    const next = chain[at + 1];
    const readable = isReadable(tensor);
    const comparable = readable && next && isReadable(next) && sameShape(tensor.shape, next.shape);
    if (comparable && !deltaOf(known, tensor, next)) continue;
    if (from < at || (readable && !statisticsOf(known, tensor))) {
      yield* tasksOf(chain.slice(from, at + 1), true, refuse);
    }
    from = at + 1;
  }
}

/** Whether two tasks read the same bytes in the same way. */
export function areTied(a: ScanTask, b: ScanTask): boolean {
  if (!samePlace(a.place, b.place) || a.sources.length !== b.sources.length) return false;
  const isPlain = ({ sources, chains, measured }: ScanTask): boolean =>
    measured && sources.every((source, at) => source === chains[0][at]);
  return (
    isPlain(a) &&
    isPlain(b) &&
    sameShape(a.sources[0]!.shape, b.sources[0]!.shape) &&
    a.sources.every((source, at) => samePlace(contiguousOf(source), contiguousOf(b.sources[at]!)))
  );
}
