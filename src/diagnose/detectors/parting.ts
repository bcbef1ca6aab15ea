// Where two runs part: at the first common step at which any value of their weights differs.
import { changeOf, furthestFirst, ofKind, type Change } from '../../compare/change';
import { gridOf, type Interval } from '../../compare/grid';
import { overallRelL2 } from '../../compare/summary';
import type { Run } from '../../model/checkpoint';
import { isTrained } from '../../model/classes';
import { statisticsOf } from '../../model/measurements';
import { sameShape, type Tensor } from '../../model/tensor';
import { wanted, type Detector, type Subject } from '../detector';
import { mayBeEqual } from '../signals/samples';

export type Parting = { readonly kind: 'parting'; readonly index?: number; readonly other: Run } & (
  | { readonly course: 'no-common-step' | 'no-common-weights' }
  /** `index` is their last common checkpoint. */
  | { readonly course: 'identical'; readonly index: number }
  | {
      readonly course: 'parted';
      readonly index: number;
      /** The last checkpoint at which they agree; absent where they differ from the start. */
      readonly agreed?: number;
      readonly tensor: Tensor;
      readonly relL2: number | null;
    }
);

export function* parting({ study, run }: Subject, other: Run): ReturnType<Detector<Parting>> {
  const { measurements } = study;
  const grid = gridOf(study.tracks, run, { kind: 'run', run: other });
  const changesAt = ({ fromIndex, toIndex }: Interval): Change[] =>
    grid.tracks.flatMap(({ before: { [fromIndex]: a }, after: { [toIndex]: b } }) =>
      a && b && isTrained(b) && sameShape(a.shape, b.shape) ? changeOf(a, b, measurements)! : [],
    );
  const found = { kind: 'parting', other } as const;
  if (grid.intervals.length === 0) return yield { ...found, course: 'no-common-step' };
  let agreed: number | undefined;
  let isWaiting = false;
  for (const interval of grid.intervals) {
    const changes = changesAt(interval).filter(({ kind }) => kind !== 'unknown');
    if (changes.length === 0) continue;
    const pending = ofKind(changes, 'pending');
    yield* pending.map(({ before, after }) => wanted(before!, after!));
    isWaiting ||= pending.length > 0;
    // Once the statistics differ the values do, so later steps need no reading.
    const mayAgree = ({ before, after }: Change): boolean => {
      const [a, b] = [before!, after!].map((tensor) => statisticsOf(measurements, tensor));
      return !a || !b || mayBeEqual(a, b);
    };
    if (isWaiting && !changes.every(mayAgree)) return;
    const [furthest] = furthestFirst(ofKind(changes, 'changed'));
    if (furthest && isWaiting) return;
    if (furthest)
      return yield {
        ...found,
        course: 'parted',
        index: interval.toIndex,
        agreed,
        tensor: furthest.after!,
        relL2: overallRelL2(changes),
      };
    agreed = interval.toIndex;
  }
  if (isWaiting) return;
  yield agreed === undefined
    ? { ...found, course: 'no-common-weights' }
    : { ...found, course: 'identical', index: agreed };
}
