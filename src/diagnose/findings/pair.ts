// The verdict on two checkpoints, such as a model and its fine-tune.
import type { Sentence, Target } from '../../model/finding';
import { formatCount, formatShare, plural } from '../../model/wording';
import { changeWith, furthestFirst, ofKind, type Change } from '../../compare/change';
import type { RunHistory } from '../../compare/history';
import {
  countsText,
  dtypesByPrecision,
  isMostlyUnpaired,
  isRounding,
  overallRelL2,
  wrappersIn,
} from '../../compare/summary';
import { listOf, placeLink, say, strong, tensorLink, type Judgement } from './telling';

function headlineOf(changes: readonly Change[], changed: readonly Change[]): Sentence {
  const paired = changes.length - ofKind(changes, 'added', 'removed').length;
  const same = ofKind(changes, 'same').length;
  if (paired === 0) return say`No tensor names match`;
  if (isMostlyUnpaired(changes)) {
    const added = ofKind(changes, 'added').length;
    return say`${formatCount(added)} of ${plural(added + paired, 'tensor')} did not pair by name`;
  }
  if (same === changes.length) return say`Every tensor is identical`;
  if (changed.length === 0)
    return say`${formatCount(same)} of ${plural(paired, 'tensor')} are identical`;
  const count = `${formatCount(changed.length)} of ${plural(paired, 'tensor')} changed`;
  if (!changed.every(isRounding)) return say`${count}`;
  const dtypes = (side: 0 | 1): Sentence =>
    listOf([...new Set(changed.map((change) => dtypesByPrecision(change)[side]!))], String);
  return say`${count}, only by rounding ${dtypes(0)} to ${dtypes(1)},`;
}

function movementSentence(
  changed: readonly Change[],
  overall: number | null,
  place: Target,
): Sentence {
  if (changed.length === 0) return [];
  const furthest = listOf(
    changed,
    ({ after, delta }) =>
      say`${tensorLink(after!, place)}${delta?.relL2 ? ` (${formatShare(delta.relL2)})` : ''}`,
  );
  return say`${overall ? `The weights moved by ${formatShare(overall)} overall, furthest` : 'Furthest moved'} ${furthest}.`;
}

export function tellPair({ run, tracks, measurements }: RunHistory): Judgement | undefined {
  const { checkpoints } = run;
  if (
    checkpoints.length !== 2 ||
    checkpoints.some(({ tensors, execution }) => tensors.length === 0 || execution)
  )
    return undefined;
  const changes = tracks.map(({ track: { tensors }, deltas }) =>
    changeWith(deltas[1], tensors[0], tensors[1], measurements)!,
  );
  const isUnmeasured =
    ofKind(changes, 'changed', 'same').length === 0 &&
    ofKind(changes, 'pending', 'unknown').length > 0;
  if (isUnmeasured) return undefined;
  const place: Target = { checkpoint: checkpoints[1]!.id, tab: 'changes' };
  const changed = furthestFirst(ofKind(changes, 'changed'));
  const isUnpaired = isMostlyUnpaired(changes);
  const others = countsText(changes, isUnpaired ? undefined : ['added', 'removed', 'reshaped']);
  const wrappers = wrappersIn(changes).map((wrapper) => `“${wrapper}”`);
  const through =
    wrappers.length > 0 ? say` Names were paired through ${listOf(wrappers, String)}.` : '';
  const lines = [
    say`${strong(headlineOf(changes, changed))} from ${placeLink(run, 0)} to ${placeLink(run, 1, place)}${others && `; ${others}`}.${through}`,
    isUnpaired
      ? say`A rename rule can pair them: see Rename in the Changes view, or ckptscope diff --rename FROM=TO.`
      : movementSentence(changed, overallRelL2(changes), place),
  ];
  const tensor = (changed[0] ?? ofKind(changes, 'reshaped', 'added')[0] ?? changes[0])?.name;
  return { severity: 'note', lines, target: { ...place, tensor } };
}
