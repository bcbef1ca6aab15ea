// What can be said for a run in which nothing was found: which checks ran, and no more.
import { INTERVALS_BEFORE_A_JUMP } from '../../compare/jumps';
import type { Sentence, Target } from '../../model/finding';
import { formatCompact, formatCount, formatValue, plural } from '../../model/wording';
import type { Subject } from '../detector';
import { lossEndsOf } from '../detectors/loss-course';
import { lossOf } from '../signals/curves';
import { intervalsOf, placesOf } from '../signals/intervals';
import { storyAt } from './execution';
import { lossName } from './loss';
import { changeAt, listOf, say, strong } from './sentences';

export interface Soundness {
  /** Whether enough was checked for a green tick. */
  readonly isHealthy: boolean;
  readonly lines: readonly Sentence[];
  /** To stand beside a fact that is the news. */
  readonly aside: Sentence;
  readonly target?: Target;
}

const sum = (counts: readonly number[]): number =>
  counts.reduce((total, count) => total + count, 0);

function courseOf(subject: Subject): string {
  const ends = lossEndsOf(subject);
  return ends
    ? ` ${lossName(lossOf(subject)!.log)} went from ${formatValue(ends.from, 3)} to ${formatValue(ends.to, 3)}.`
    : '';
}

function ofRun(subject: Subject, finite: string, verified: Sentence): Omit<Soundness, 'aside'> {
  const { run, study } = subject;
  const intervals = intervalsOf(subject);
  const target = changeAt(run, placesOf(subject).at(-1) ?? run.checkpoints.length - 1);
  const checked = say`${finite} in ${plural(run.checkpoints.length, 'checkpoint')}`;
  const ends = lossEndsOf(subject);
  if (!ends && intervals.length <= INTERVALS_BEFORE_A_JUMP) {
    const lack =
      placesOf(subject).length === 0
        ? 'They have no steps'
        : 'They are few, and no training loss was found';
    return {
      isHealthy: false,
      lines: [say`${strong('Too little to judge the run by.')} ${checked}. ${lack}.${verified}`],
      target,
    };
  }
  const course = courseOf(subject) || ' No training loss was found.';
  let opening = strong(
    lossOf(subject)?.mustFall
      ? 'This run looks healthy.'
      : 'This run looks healthy, as far as its weights tell.',
  );
  if (study.catalog.errors.length > 0)
    opening = say`Nothing was found in the checkpoints that opened.`;
  return {
    isHealthy: true,
    lines: [say`${opening} ${checked}, and no fault in how the weights move.${course}${verified}`],
    target,
  };
}

export function soundnessOf(subject: Subject, things: readonly string[]): Soundness {
  const {
    run,
    study,
    history: { totals },
  } = subject;
  const listed = sum(run.checkpoints.map(({ tensors }) => tensors.length));
  const read = sum(totals.map((tally) => tally.read));
  const finite = `No ${totals.some(({ nonFinite }) => nonFinite > 0) ? 'stray ' : ''}NaN or Inf`;
  const verified =
    things.length > 0 ? say` Verified: ${listOf([...new Set(things)], String)}.` : [];
  const graphed = run.checkpoints.findLastIndex(({ graph, execution }) => graph && execution);
  const progress = graphed < 0 ? undefined : storyAt(subject, graphed);
  const scope =
    run.checkpoints.length === 1
      ? plural(listed, 'tensor')
      : plural(run.checkpoints.length, 'checkpoint');
  let aside = listed > 0 ? say`${finite} in ${read < listed ? 'the rest' : scope}.${verified}` : [];
  if (read === 0) aside = [];

  if (!study.complete && read < listed) {
    const line =
      read === 0
        ? say`${strong('The values have not been read yet.')} ${plural(listed, 'tensor is', 'tensors are')} listed.`
        : say`${strong(`${finite} so far`)}, with ${formatCount(read)} of ${plural(listed, 'tensor')} read.`;
    return {
      isHealthy: false,
      lines: [line, ...(progress?.lines ?? [])],
      aside: line,
      target: progress?.target,
    };
  }
  const isUnverified = ({ id }: { id: string }): boolean => !study.measurements.checksums.has(id);
  if (
    !study.complete &&
    run.checkpoints.some(({ checksums, gone }) => !gone && checksums?.some(isUnverified))
  ) {
    const line = say`${strong(`${finite} so far`)} in ${scope}. The checksums are not verified yet.`;
    return { isHealthy: false, lines: [line], aside: line };
  }
  if (progress) return { isHealthy: true, ...progress, lines: [...progress.lines, aside], aside };
  if (listed === 0)
    return {
      isHealthy: false,
      lines: [say`${strong('There are no tensors here')}, so no value was checked.${verified}`],
      aside,
    };
  if (run.checkpoints.length > 1) return { ...ofRun(subject, finite, verified), aside };
  const checksum =
    things.length > 0 ? verified : ' No checksum was verified, so an altered byte would go unseen.';
  const line = say`${strong('Nothing in this checkpoint is cut off or missing.')} ${finite} in its ${scope} (${formatCompact(totals[0]!.values)} values).${courseOf(subject)}${checksum}`;
  return { isHealthy: true, lines: [line], aside };
}
