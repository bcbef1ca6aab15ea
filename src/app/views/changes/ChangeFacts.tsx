import type { ReactNode } from 'react';
import type { Change } from '../../../compare/change';
import { historyOf } from '../../../compare/history';
import { pacesIn, timesUsual, type Jump } from '../../../compare/jumps';
import { formatRatio } from '../../../model/wording';
import { costOf } from '../../../measure/tiles/cost';
import { nonFiniteCount, statisticsOf } from '../../../model/measurements';
import { hasValues, type Tensor } from '../../../model/tensor';
import { describeNonFinite, formatCount, formatShare, formatValue } from '../../../model/wording';
import type { Comparison } from '../../state/comparison';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useJob } from '../../state/use-job';
import { Facts } from '../../kit/panels';
import { comparedCount } from './metrics';
import { arrow } from './wording';
import { namesAt } from '../../../model/axes';
import { useMeanings } from '../structure/use-meanings';

/** The place of the largest change is sought after the scan, where that reads no more than this. */
const SOUGHT_BYTES = 32 * 2 ** 20;

const NOTHING = { name: '', shape: [] };

function useLargestAt(difference: Tensor | null): string {
  const isIdle = useSnapshot(({ activity }) => activity === null);
  const isCheap =
    isIdle &&
    difference &&
    difference.shape.length > 0 &&
    hasValues(difference) &&
    costOf(difference).bytes <= SOUGHT_BYTES;
  const { value } = useJob(
    'heatmap.find',
    difference?.id ?? '',
    isCheap ? { tensor: difference, what: 'largest' } : null,
  );
  const meanings = useMeanings(difference ?? NOTHING);
  return value ? ` at [${value.index.join(', ')}] ${namesAt(meanings, value.index)}`.trimEnd() : '';
}

/** How far the selected tensor moved in the intervals before, where it has a habit. */
function usePace({ reference, interval, track }: Comparison): Jump | undefined {
  const { run } = useSelection();
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  if (reference.kind !== 'previous') return undefined;
  const story = historyOf({ tracks, measurements }, run);
  const deltas = story.tracks.find((history) => history.track.tensors === track?.after)?.deltas;
  return pacesIn(deltas ?? [], story.stepGaps).find(({ index }) => index === interval?.toIndex);
}

interface ChangeFactsProps {
  readonly comparison: Comparison;
  readonly change: Change;
  readonly difference: Tensor | null;
}

export function ChangeFacts({ comparison, change, difference }: ChangeFactsProps): ReactNode {
  const pace = usePace(comparison);
  const largestAt = useLargestAt(difference);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const { before, after, delta } = change;
  const [first, second] = [before, after].map(
    (tensor) => tensor && statisticsOf(measurements, tensor),
  );
  const moved = delta && delta.changedElements > 0 ? delta : undefined;
  const spoiled = [first, second].map(
    (it) => it && (nonFiniteCount(it) > 0 ? describeNonFinite(it) : 'none'),
  );
  return (
    <Facts
      rows={[
        before && after && before.name !== after.name && ['earlier name', before.name],
        moved && ['relative L2', formatValue(moved.relL2, 3)],
        pace && [
          'usually',
          `${formatValue(pace.usual, 3)}${timesUsual(pace) >= 2 ? ` (now ${formatRatio(timesUsual(pace))}×)` : ''}`,
        ],
        moved && ['largest', formatValue(moved.maxAbs, 3) + largestAt],
        moved && ['cosine', formatValue(moved.cosine, 7)],
        moved && [
          'values changed',
          `${formatCount(moved.changedElements)} (${formatShare(moved.changedElements / comparedCount(change))})`,
        ],
        (first ?? second) && [
          'norm',
          arrow(first && formatValue(first.l2), second && formatValue(second.l2)),
        ],
        spoiled.some((text) => text && text !== 'none') && [
          'not finite',
          arrow(spoiled[0], spoiled[1]),
        ],
      ]}
    />
  );
}
