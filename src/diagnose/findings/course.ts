// What is amiss in the course of a run as a whole, where no finding has a rule for it.
import type { Sentence } from '../../model/finding';
import { formatValue } from '../../model/wording';
import type { RunHistory } from '../../compare/history';
import { allowance, INTERVALS_BEFORE_A_JUMP, JUMP_FACTOR } from '../../compare/jumps';
import { hasSteps, stagesOf } from '../../compare/places';
import { atPlace, formatRatio, placeLink, say, strong, type Telling } from './telling';

const LOSS_RISE = 2;
/** The loss of one batch is noisy, so a rise that is made good has to be larger. */
const PASSING_LOSS_RISE = 5;

const changesAt = ({ run }: RunHistory, index: number) => ({
  checkpoint: run.checkpoints[index]!.id,
  tab: 'changes',
});

/** A spike before tensors have a habit to break. It stands out from what follows, as no warm-up does. */
export function tellEarlySpike(story: RunHistory): Telling {
  const { run, training, stepGaps } = story;
  if (!hasSteps(run)) return {};
  const moves = stagesOf(run).filter((index) => training[index]!.relL2);
  for (const [at, index] of moves.slice(0, INTERVALS_BEFORE_A_JUMP).entries()) {
    const relL2 = training[index]!.relL2!;
    const paces = moves.map(
      (it) => training[it]!.relL2! * allowance(stepGaps[index], stepGaps[it]),
    );
    const later = paces.slice(at + 1, at + 1 + INTERVALS_BEFORE_A_JUMP).sort((a, b) => a - b);
    const around = Math.max(...paces.slice(0, at), later[later.length >> 1] ?? 0);
    const [before, after] = [run.checkpoints[index - 1]!.loss, run.checkpoints[index]!.loss];
    const lossRose = !!before && !!after && before > 0 && after > LOSS_RISE * before;
    // A fast start has nothing before it, and a warm-up may have nothing after it yet.
    const isEnclosed = at > 0 && later.length > 0;
    if (around === 0 || relL2 < JUMP_FACTOR * around || !(isEnclosed || lossRose)) continue;
    const target = changesAt(story, index);
    const headline = say`The weights moved ${formatRatio(relL2 / around)} times as far${atPlace(run, index, target)} as in the intervals around it`;
    const loss = lossRose
      ? `, and the loss rose from ${formatValue(before, 3)} to ${formatValue(after, 3)}`
      : '';
    return {
      onset: index,
      marks: [
        [target.checkpoint, { text: 'jump', tone: 'warning' }],
        [run.checkpoints[index - 1]!.id, { text: 'last before jump', tone: 'plain' }],
      ],
      verdict: {
        severity: 'warning',
        lines: [
          say`${strong(headline)}${loss}. The last checkpoint before that is ${placeLink(run, index - 1)}.`,
        ],
        target,
      },
    };
  }
  return {};
}

export function stallSentence(story: RunHistory): Sentence | undefined {
  const { run, training } = story;
  const stages = stagesOf(run);
  const end = stages.at(-1)!;
  const last = training.findLastIndex(({ relL2 }, at) => at <= end && relL2 !== 0);
  if (!stages.some((index) => index > last)) return undefined;
  return say`The weights stand still after ${placeLink(run, last, changesAt(story, end))}.`;
}

export const lossesOf = ({ run }: RunHistory): { index: number; loss: number }[] =>
  stagesOf(run).flatMap((index) => {
    const { loss } = run.checkpoints[index]!;
    return loss !== null && Number.isFinite(loss) ? { index, loss } : [];
  });

/** A loss is held against the first, or against the last few once those are well below it. */
export function lossSentence(story: RunHistory): Sentence | undefined {
  const points = lossesOf(story);
  const losses = points.map(({ loss }) => loss);
  const [first, last] = [losses[0] ?? 0, losses.at(-1) ?? 0];
  if (first <= 0) return undefined;
  const baseAt = (at: number): number =>
    Math.min(first, Math.max(first / 4, ...losses.slice(Math.max(0, at - 3), at)));
  const onset = losses.findIndex(
    (loss, at) => at > 0 && loss > baseAt(at) * (last > baseAt(at) ? LOSS_RISE : PASSING_LOSS_RISE),
  );
  if (onset < 0) return undefined;
  const peak = points.slice(onset).reduce((a, b) => (b.loss > a.loss ? b : a));
  const from = baseAt(onset) === first ? first : losses[onset - 1]!;
  const end = peak === points.at(-1) ? '' : `, and ends at ${formatValue(last, 3)}`;
  return say`The loss rose from ${formatValue(from, 3)} to ${formatValue(peak.loss, 3)}${atPlace(story.run, peak.index, changesAt(story, peak.index))}${end}.`;
}
