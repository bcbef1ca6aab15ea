// A torn write or an unfinished download leaves zeros that pay no heed to where rows and tensors end.
import { sum } from 'd3';
import { classOf, isParameter, isTrained } from '../../model/classes';
import { statisticsOf, type Statistics } from '../../model/measurements';
import { byteSizeOf, countOf, type Tensor } from '../../model/tensor';
import type { Detector } from '../detector';

export interface ZeroedRange {
  readonly kind: 'zeroed-range';
  readonly index: number;
  readonly bytes: number;
  /** Those that it touches, in the order of their file. */
  readonly tensors: readonly Tensor[];
  readonly endsFile: boolean;
}

/** Zeros within one tensor, from one stored position up to another. */
interface Stretch {
  readonly tensor: Tensor;
  readonly statistics: Statistics;
  readonly from: number;
  readonly to: number;
}

/** Half a page of a file system. */
const LEAST_BYTES = 2048;
/** Padding or a zip member's header may lie between two tensors. */
const GAP_BYTES = 256;
const STARTS_AT_ZERO = /adapter|zero|controlnet|adaLN|modulation/i;

/** The tensors that lie whole in one place, file by file, in their order there. */
function filesOf(tensors: readonly Tensor[]) {
  const files = new Map<string, { tensor: Tensor; start: number; size: number }[]>();
  for (const tensor of tensors) {
    if (tensor.values.kind !== 'dense' || tensor.values.pieces.length !== 1) continue;
    let { origin, offset } = tensor.values.pieces[0]!;
    while (origin.kind === 'joined' && origin.spans.length === 1) {
      offset += origin.spans[0]!.offset;
      origin = origin.spans[0]!.origin;
    }
    const place = { tensor, start: offset, size: origin.size };
    if (!files.get(origin.id)?.push(place)) files.set(origin.id, [place]);
  }
  return [...files.values()].map((places) => places.sort((a, b) => a.start - b.start));
}

function stretchesIn(tensor: Tensor, statistics: Statistics): Stretch[] {
  const count = countOf(tensor.shape);
  const at = (from: number, to: number): Stretch => ({ tensor, statistics, from, to });
  if (statistics.zeros === count) return [at(0, count)];
  if (!statistics.zeroRuns) return [];
  const { leading, trailing, longest, longestAt } = statistics.zeroRuns;
  const isInner = longestAt > 0 && longestAt + longest < count;
  return [
    at(0, leading),
    at(longestAt, isInner ? longestAt + longest : longestAt),
    at(count - trailing, count),
  ].filter(({ from, to }) => to > from);
}

const isMatrix = (tensor: Tensor): boolean =>
  isTrained(tensor) && tensor.shape.filter((size) => size > 1).length > 1;

/** Pruning and padding take whole rows, or leave zeros all over. A tear stops inside a dense row. */
function isRagged({ tensor, statistics, from, to }: Stretch): boolean {
  const [count, length] = [countOf(tensor.shape), to - from];
  if (!isMatrix(tensor) || length === count || !statistics.zeroRuns) return false;
  const share = (statistics.zeros - length) / (count - length);
  if (share > 0.25 || statistics.zeroRuns.inLongRuns > 1.5 * length) return false;
  const row = countOf(tensor.shape.slice(1));
  // The first row of a table of sines and cosines is half zeros.
  if (from === 0 && length < row && /pos/i.test(tensor.name)) return false;
  // So many zeros beside a whole row would come by chance once in a million times.
  const margin = Math.log(1e-6) / Math.log(share);
  return (row - (from % row)) % row > margin || to % row > margin;
}

const bytesOf = ({ tensor, from, to }: Stretch): number =>
  (byteSizeOf(tensor) * (to - from)) / (countOf(tensor.shape) || 1);

export const zeroedRange: Detector<ZeroedRange> = function* ({ run, study, history }) {
  const { measurements } = study;
  /** In a series, a matrix that is zero throughout was left so on purpose. */
  const earlier = new Set<string>();
  for (const [index, { tensors, step }] of run.checkpoints.entries()) {
    const isWiped = ({ tensor, from, to }: Stretch): boolean =>
      to - from === countOf(tensor.shape) &&
      isMatrix(tensor) &&
      isParameter(tensor) &&
      classOf(tensor).kind === 'weight' &&
      !STARTS_AT_ZERO.test(tensor.name) &&
      (index === 0 ? step !== 0 : !earlier.has(tensor.name));
    const zero = tensors.filter((tensor) => {
      const statistics = statisticsOf(measurements, tensor);
      return statistics?.zeroRuns?.longest || statistics?.zeros === countOf(tensor.shape);
    });
    const isSuspect = history.totals[index]!.nonZero > 0 && zero.some(isMatrix);
    for (const places of isSuspect ? filesOf(tensors) : []) {
      const ranges: { stretches: Stretch[]; endsFile: boolean }[] = [];
      let openAt = -Infinity;
      for (const { tensor, start, size } of places) {
        const statistics = statisticsOf(measurements, tensor);
        const [count, end] = [countOf(tensor.shape), start + byteSizeOf(tensor)];
        const stretches = statistics ? stretchesIn(tensor, statistics) : [];
        for (const stretch of stretches) {
          const goesOn = stretch.from === 0 && start >= openAt && start - openAt <= GAP_BYTES;
          if (!goesOn) ranges.push({ stretches: [], endsFile: false });
          ranges.at(-1)!.stretches.push(stretch);
          ranges.at(-1)!.endsFile = stretch.to === count && size - end <= GAP_BYTES;
        }
        openAt = stretches.at(-1)?.to === count ? end : -Infinity;
      }
      for (const { stretches, endsFile } of ranges) {
        const bytes = Math.round(sum(stretches, bytesOf));
        const isTorn = bytes >= LEAST_BYTES && stretches.some(isRagged);
        // One matrix may start at zero, as a last layer often does.
        if (!isTorn && stretches.filter(isWiped).length < 2) continue;
        const touched = stretches.map(({ tensor }) => tensor);
        yield { kind: 'zeroed-range', index, bytes, tensors: touched, endsFile };
      }
    }
    for (const tensor of zero)
      if (statisticsOf(measurements, tensor)!.zeros === countOf(tensor.shape))
        earlier.add(tensor.name);
  }
};
