import { median, minIndex } from 'd3';
import { NOT_EVALUATED } from '../../compare/series';
import type { Series } from '../../model/series';
import type { Detector, Subject } from '../detector';
import { evaluationOf, isAdversarial, lossOf } from '../signals/curves';
import { excursionOf, isDense } from '../signals/excursion';

/** The loss ends no lower than it began, or well above its best, and too little shows that it diverged. */
export interface FlatLoss {
  readonly kind: 'flat-loss';
  readonly index: number;
  readonly log?: Series;
  readonly hasRisen: boolean;
  readonly from: number;
  readonly to: number;
}

/** The levels at which the loss begins and ends. */
export function lossEndsOf(subject: Subject): { from: number; to: number } | undefined {
  const values = Array.from(lossOf(subject)?.values ?? []).filter(Number.isFinite);
  if (values.length < 2) return undefined;
  const few = isDense(values) ? Math.ceil(values.length / 20) : 1;
  return { from: median(values.slice(0, few))!, to: median(values.slice(-few))! };
}

export const flatLoss: Detector<FlatLoss> = function* (subject) {
  const [loss, ends] = [lossOf(subject), lossEndsOf(subject)];
  if (!loss?.mustFall || !ends) return;
  const found = {
    kind: 'flat-loss',
    index: subject.run.checkpoints.length - 1,
    log: loss.log,
  } as const;
  const rise = excursionOf(Array.from(loss.values).filter(Number.isFinite));
  if (rise) yield { ...found, hasRisen: true, from: rise.base, to: rise.end };
  else if (ends.to >= ends.from) yield { ...found, hasRisen: false, ...ends };
};

/** The evaluation loss ends well above its best, and nothing shows that the run diverged. */
export interface Overfit {
  readonly kind: 'overfit';
  /** The checkpoint nearest to its best. */
  readonly index?: number;
  readonly log: Series;
  readonly step: number;
  readonly from: number;
  readonly to: number;
  /** The training loss is known, and fell. */
  readonly fits: boolean;
}

export const overfit: Detector<Overfit> = function* (subject) {
  const evaluation = evaluationOf(subject);
  if (!evaluation || isAdversarial(subject)) return;
  const { log, steps, positions } = evaluation;
  const values = Array.from(evaluation.values, (it) =>
    Number.isFinite(it) && !NOT_EVALUATED.includes(it) ? it : undefined,
  );
  const finite = values.filter((it) => it !== undefined);
  if (!excursionOf(finite)) return;
  const best = minIndex(values, (it) => it);
  const nearest = minIndex(positions, (position) => Math.abs(position - steps[best]!));
  const ends = lossOf(subject)?.mustFall && lossEndsOf(subject);
  yield {
    kind: 'overfit',
    index: nearest < 0 ? undefined : nearest,
    log: log!,
    step: steps[best]!,
    from: values[best]!,
    to: finite.at(-1)!,
    fits: !!ends && ends.to < ends.from,
  };
};
