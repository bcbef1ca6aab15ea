import type { Run } from '../../model/checkpoint';
import { formatCount, formatValue } from '../../model/wording';
import { atPlace, groupOf, placeLink, plainText, say, strong, type Telling } from './telling';

/** `isAside`: the tensors hold NaN too, and that story names the checkpoint to go back to. */
export function tellLoss(run: Run, isAside: boolean): Telling {
  const { checkpoints } = run;
  // A loss that starts at infinity is a best-so-far that nothing has beaten yet.
  const index = checkpoints.findIndex(
    ({ loss }, at) => Number.isNaN(loss) || (at > 0 && loss !== null && !Number.isFinite(loss)),
  );
  const checkpoint = checkpoints[index];
  if (!checkpoint) return {};
  const headline = say`The loss is ${formatValue(checkpoint.loss)}${atPlace(run, index)}`;
  const curve = checkpoint.lossCurve ?? [];
  const onset = curve[curve.findLastIndex(({ loss }) => Number.isFinite(loss)) + 1];
  const since =
    onset && onset.step !== checkpoint.step
      ? `, and has been in the log since step ${formatCount(onset.step)}`
      : '';
  const line = say`${strong(headline)}${since}.`;
  const finite = checkpoints.findLastIndex(({ loss }, at) => at < index && Number.isFinite(loss));
  const advice =
    finite < 0 ? [] : say`The last checkpoint with a finite loss is ${placeLink(run, finite)}.`;
  return {
    onset: index,
    groups: groupOf(plainText(headline), [
      {
        kind: 'non-finite-loss',
        severity: 'error',
        checkpoint: checkpoint.id,
        message: plainText(line),
      },
    ]),
    verdict:
      isAside && !since
        ? undefined
        : { severity: 'error', lines: [line, advice], target: { checkpoint: checkpoint.id } },
    marks: [
      [
        checkpoint.id,
        {
          text: `loss ${formatValue(checkpoint.loss)}`,
          tone: Number.isNaN(checkpoint.loss) ? 'nan' : 'error',
        },
      ],
    ],
  };
}
