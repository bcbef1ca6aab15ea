import { isFloating } from '../../model/dtypes';
import type { Finding, Severity } from '../../model/finding';
import { countOf, shownName } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import type { RunHistory, TrackHistory } from '../../compare/history';
import { isCriterion, isParameter } from './harmless';
import { groupOf, TensorFinding, listOf, say, strong, tensorLink, type Telling } from './telling';

const MIN_CHECKPOINTS = 3;

/** `namesRun`: with several runs open, a finding needs a checkpoint to say which it is about. */
export function tellFrozen({ run, tracks }: RunHistory, namesRun: boolean): Telling {
  const count = run.checkpoints.length;
  if (count < MIN_CHECKPOINTS || !tracks.some(({ moves }) => moves > 0)) return {};
  const last = ({ track }: TrackHistory) => track.tensors[count - 1]!;
  const frozen = tracks.filter(
    (it) => it.rests === count - 1 && isFloating(last(it).dtype) && countOf(last(it).shape) > 0,
  );
  if (frozen.length === 0) return {};
  const place = { checkpoint: run.checkpoints[count - 1]!.id, tab: 'changes' };

  function findingOf(history: TrackHistory, severity: Severity): Finding {
    const tensor = last(history);
    const { min, max } = history.statistics[0]!;
    // bf16 has no value between 1 and 1.0078, so a norm's weight can train and never move.
    const isStuck = tensor.dtype === 'bf16' && min === 1 && max === 1;
    return new TensorFinding(
      'frozen',
      severity,
      { checkpoint: namesRun ? place.checkpoint : undefined, tensor: tensor.name, tab: place.tab },
      () =>
        `${shownName(tensor)} is the same in all ${formatCount(count)} checkpoints${isStuck ? ': all ones, where bf16 rounds small updates away' : ''}.`,
    );
  }

  // Beside an adapter, the rest of the model is meant to stand still.
  const hasAdapter = tracks.some(
    ({ track, moves }) => moves > 0 && /lora_|adapter/i.test(track.name),
  );
  const isSuspect = (history: TrackHistory): boolean =>
    !hasAdapter && isParameter(last(history)) && !isCriterion(last(history));
  const weights = frozen.filter(isSuspect);
  const others = frozen.filter((history) => !isSuspect(history));
  const groups = [
    ...groupOf(
      `${plural(weights.length, 'weight is', 'weights are')} frozen`,
      weights.map((it) => findingOf(it, 'warning')),
    ),
    ...groupOf(
      plural(others.length, 'tensor is constant', 'tensors are constant'),
      others.map((it) => findingOf(it, 'note')),
    ),
  ];
  if (!weights[0]) return { groups };
  const headline = strong(`${plural(weights.length, 'weight is', 'weights are')} frozen`);
  const line = say`${headline} through all ${formatCount(count)} checkpoints, while the others move: ${listOf(weights, (it) => tensorLink(last(it), place))}.`;
  return {
    groups,
    verdict: {
      severity: 'warning',
      lines: [line],
      target: { ...place, tensor: last(weights[0]).name },
    },
  };
}
