// Where two runs part. The scan measures no delta between runs, so this goes by their statistics.
import type { Run } from '../../model/checkpoint';
import type { Sentence } from '../../model/finding';
import {
  nonFiniteCount,
  statisticsOf,
  type Measurements,
  type Statistics,
} from '../../model/measurements';
import type { Study } from '../../model/study';
import type { Tensor } from '../../model/tensor';
import type { Track } from '../../model/track';
import { formatShare } from '../../model/wording';
import { againstRun, gridOf, type Grid, type Interval } from '../../compare/grid';
import { historyOf } from '../../compare/history';
import { isWeight } from '../../model/classes';
import { placeLink, say, strong, tensorLink } from './telling';

/** Sums taken in another order differ by less than this. */
const NOISE = 1e-9;
const WIDENING = 10;

interface Gap {
  readonly interval: Interval;
  /** The weight that differs most, and the least relative L2 that its statistics allow. */
  readonly tensor?: Tensor;
  readonly size: number;
}

function gapBetween(a: Statistics, b: Statistics): number {
  if (nonFiniteCount(a) !== nonFiniteCount(b)) return Infinity;
  const [meanA, meanB, stdA, stdB] = [a.mean ?? 0, b.mean ?? 0, a.std ?? 0, b.std ?? 0];
  return (
    Math.hypot(meanA - meanB, stdA - stdB) / (Math.hypot(meanA, stdA) || Math.hypot(meanB, stdB)) ||
    0
  );
}

/** Null where the two have no weight in common. */
function gapAt({ tracks }: Grid, interval: Interval, measurements: Measurements): Gap | null {
  let gap: Gap | null = null;
  for (const track of tracks) {
    const [before, tensor] = [track.before[interval.fromIndex], track.after[interval.toIndex]];
    if (!before || !tensor || !isWeight(tensor)) continue;
    const size = gapBetween(
      statisticsOf(measurements, before)!,
      statisticsOf(measurements, tensor)!,
    );
    if (!gap || size > gap.size) gap = { interval, tensor, size };
  }
  return gap;
}

const known = new WeakMap<
  readonly Track[],
  { other: Run; grid: Grid; gaps: Map<Interval, Gap | null> }
>();

/** At the steps that both runs have, as far as they are read. */
function gapsOf(study: Study, run: Run, other: Run): Gap[] {
  const tracks = study.tracks.get(run)!;
  let cached = known.get(tracks);
  if (cached?.other !== other) {
    cached = {
      other,
      grid: gridOf(study.tracks, run, { kind: 'run', run: other }),
      gaps: new Map(),
    };
    known.set(tracks, cached);
  }
  const { grid, gaps } = cached;
  const [own, others] = [historyOf(study, run), historyOf(study, other)];
  return grid.intervals.flatMap((interval) => {
    if (!own.isRead(interval.toIndex) || !others.isRead(interval.fromIndex)) return [];
    if (!gaps.has(interval)) gaps.set(interval, gapAt(grid, interval, study.measurements));
    return gaps.get(interval) ?? [];
  });
}

export function partingSentence(study: Study, run: Run, other: Run): Sentence {
  const gaps = gapsOf(study, run, other);
  if (!gaps[0]) return [];
  const targetOf = ({ interval, tensor }: Gap) => ({
    checkpoint: interval.to.id,
    tensor: tensor?.name,
    tab: 'changes',
    against: againstRun(other),
  });
  const link = (gap: Gap) => placeLink(run, gap.interval.toIndex, targetOf(gap));
  const first = gaps.findIndex(({ size }) => size > NOISE);
  if (first < 0)
    return say`Its weights have the same statistics as those of ${other.name} at every step that both have, up to ${link(gaps.at(-1)!)}.`;
  const widening = gaps.findIndex(
    ({ size }, at) => at > 0 && size > NOISE && size >= WIDENING * gaps[at - 1]!.size,
  );
  const parting = gaps[widening];
  if (!parting)
    return say`It differs from ${other.name} from their first common checkpoint, ${link(gaps[0])}, with no sudden parting.`;
  const previous = gaps[widening - 1]!;
  const until = previous.size > NOISE ? `differ by ${formatShare(previous.size)} at most` : 'agree';
  return say`${strong(say`It parts from ${other.name} at ${link(parting)}`)}, most in ${tensorLink(parting.tensor!, targetOf(parting))}. At ${link(previous)} the statistics of their weights ${until}.`;
}
