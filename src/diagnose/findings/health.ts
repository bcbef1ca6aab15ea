// What can be said for a run in which nothing was found. Values that were not read prove nothing.
import type { Sentence, Verdict } from '../../model/finding';
import { obstacleOf, statisticsOf } from '../../model/measurements';
import type { Study } from '../../model/study';
import type { Tensor } from '../../model/tensor';
import { formatCompact, formatCount, formatValue, plural } from '../../model/wording';
import type { RunHistory } from '../../compare/history';
import { INTERVALS_BEFORE_A_JUMP } from '../../compare/jumps';
import { hasSteps, stagesOf } from '../../compare/places';
import { lossesOf, lossSentence, stallSentence } from './course';
import { say, strong, tensorLink, type Judgement } from './telling';
import { zeroSentence } from './zeros';

const sum = (counts: readonly number[]): number =>
  counts.reduce((total, count) => total + count, 0);

function unreadJudgement(
  { run, measurements }: RunHistory,
  read: number,
  listed: number,
  isComplete: boolean,
  finite: string,
): Judgement {
  const share = `${formatCount(read)} of ${plural(listed, 'tensor')}`;
  if (!isComplete) {
    const line =
      read === 0
        ? say`${strong('The values have not been read yet.')} ${plural(listed, 'tensor is', 'tensors are')} listed.`
        : say`${strong(`${finite} so far`)}, with ${share} read.`;
    return { severity: 'note', lines: [line] };
  }
  const isUnread = (tensor: Tensor): boolean => !statisticsOf(measurements, tensor);
  const checkpoint = run.checkpoints.find(({ tensors }) => tensors.some(isUnread))!;
  const tensor = checkpoint.tensors.find(isUnread)!;
  const reason = obstacleOf(measurements, tensor);
  const headline = strong(
    `${formatCount(listed - read)} of ${plural(listed, 'tensor')} could not be checked.`,
  );
  return {
    severity: tensor.values.kind === 'absent' ? 'note' : 'warning',
    lines: [
      say`${headline}${read > 0 ? ` ${finite} in the rest.` : ''}`,
      say`${tensorLink(tensor, { checkpoint: checkpoint.id, tab: 'tensor' })}: ${reason ?? 'its values were not read.'}`,
    ],
  };
}

function seriesJudgement(
  story: RunHistory,
  finite: string,
  isAllOpen: boolean,
  isAside: boolean,
): Judgement {
  const { run, tallies, tracks } = story;
  const { checkpoints } = run;
  const count = plural(checkpoints.length, 'checkpoint');
  const target = { checkpoint: checkpoints[stagesOf(run).at(-1)!]!.id, tab: 'changes' };
  const judge = (severity: Verdict['severity'], ...lines: Sentence[]): Judgement => ({
    severity,
    lines,
    target,
  });
  const lastMove = tallies.findLastIndex(
    ({ changed, added, removed }) => changed + added + removed > 0,
  );
  const isCourse =
    hasSteps(run) && lastMove >= 0 && tallies.some(({ same, changed }) => same + changed > 0);
  const amiss = isCourse && (stallSentence(story) ?? lossSentence(story));
  if (amiss) return judge('note', say`${isAside ? amiss : strong(amiss)} ${finite} in ${count}.`);
  if (isAside) return { severity: 'healthy', lines: [say`${finite} in ${count}.`] };
  if (lastMove < 0)
    return judge('note', say`${strong(`Nothing changes across ${count}.`)} ${finite}.`);
  if (!isCourse) return judge('healthy', say`${strong(finite)} in ${count}.`);
  const couldJump = tracks.some(({ moves }) => moves > INTERVALS_BEFORE_A_JUMP);
  const hasJumped = tracks.some(({ isTrained, jumps }) => isTrained && jumps.length > 0);
  const jumps = hasJumped ? ', and no jump beyond the usually harmless' : ', and no weight jumps';
  const losses = lossesOf(story).map(({ loss }) => formatValue(loss, 3));
  const loss = losses.length > 1 ? ` The loss went from ${losses[0]} to ${losses.at(-1)}.` : '';
  const opening = isAllOpen
    ? strong('This run looks healthy.')
    : 'The checkpoints that opened look healthy.';
  return judge('healthy', say`${opening} ${finite} in ${count}${couldJump ? jumps : ''}.${loss}`);
}

/** `isAside`: something else is the news, so this does not call the run healthy. */
export function tellHealth(
  { complete: isComplete, catalog }: Study,
  story: RunHistory,
  isAside: boolean,
  hasSpoiledMetric: boolean,
): Judgement | undefined {
  const { run, tallies } = story;
  const { length } = run.checkpoints;
  const listed = sum(run.checkpoints.map(({ tensors }) => tensors.length));
  const read = sum(tallies.map((tally) => tally.read));
  if (listed === 0) return undefined;
  const stray = tallies.some(({ nonFinite }) => nonFinite > 0) ? 'stray ' : '';
  const finite = `No ${hasSpoiledMetric ? 'other ' : stray}NaN or Inf`;
  if (read < listed || !isComplete) return unreadJudgement(story, read, listed, isComplete, finite);
  if (length > 2) return seriesJudgement(story, finite, catalog.errors.length === 0, isAside);
  if (isAside || length === 2) {
    return {
      severity: 'healthy',
      lines: [say`${finite} in ${length === 2 ? 'either checkpoint' : plural(listed, 'tensor')}.`],
    };
  }
  const zero = zeroSentence(story);
  const line = say`${strong('Nothing in this checkpoint is cut off or missing.')} ${finite} in its ${plural(listed, 'tensor')} (${formatCompact(tallies[0]!.values)} values). No checksum was verified, so an altered byte would go unseen.`;
  return { severity: zero.length > 0 ? 'note' : 'healthy', lines: [line, zero] };
}
