// One model held against another: a fine-tune against its base, a run against a run.
import { runTitle } from '../../compare/places';
import { furthestFirst, ofKind, type Change } from '../../compare/change';
import { againstRun } from '../../compare/grid';
import {
  countsText,
  dtypesByPrecision,
  isMostlyUnpaired,
  isRounding,
  overallRelL2,
  pairingText,
  relationText,
  wrappersIn,
} from '../../compare/summary';
import type { Sentence, Target } from '../../model/finding';
import { formatCount, formatShare, formatValue, plural } from '../../model/wording';
import { changeAt, listOf, placeLink, say, strong, tensorLink } from './sentences';
import type { Wording } from './words';

function headlineOf(changes: readonly Change[], moved: readonly Change[]): Sentence {
  const paired = changes.length - ofKind(changes, 'added', 'removed').length;
  const same = ofKind(changes, 'same').length;
  if (paired === 0) return say`No tensor names match`;
  if (isMostlyUnpaired(changes)) {
    const added = ofKind(changes, 'added').length;
    return say`${formatCount(added)} of ${plural(added + paired, 'tensor')} did not pair by name`;
  }
  if (same === changes.length) return say`Every tensor is identical`;
  if (moved.length === 0)
    return say`${formatCount(same)} of ${plural(paired, 'tensor')} are identical`;
  const count = `${formatCount(moved.length)} of ${plural(paired, 'tensor')} changed`;
  const beyond = moved.filter((change) => !isRounding(change)).length;
  if (beyond === moved.length) return say`${count}`;
  if (beyond > 0) return say`${count}, ${formatCount(beyond)} by more than rounding,`;
  const dtypes = (side: 0 | 1): Sentence =>
    listOf([...new Set(moved.map((change) => dtypesByPrecision(change)[side]!))], String);
  return say`${count}, only by rounding ${dtypes(0)} to ${dtypes(1)},`;
}

function movementSentence(
  moved: readonly Change[],
  overall: number | null,
  place: Target,
): Sentence {
  if (moved.length === 0) return [];
  const furthest = listOf(moved, (change) => {
    const { after, delta } = change;
    const figure =
      (!isRounding(change) && relationText(change)) ||
      (delta?.relL2 ? formatShare(delta.relL2) : '');
    return say`${tensorLink(after!, place)}${figure && ` (${figure})`}`;
  });
  return say`${overall ? `The weights moved by ${formatShare(overall)} overall, furthest` : 'Furthest moved'} ${furthest}.`;
}

export const changed: Wording<'changed'> = ({ from, index, changes }, { run }) => {
  const place = {
    ...changeAt(run, index),
    against: from === index - 1 ? undefined : run.checkpoints[from]!.id,
  };
  const moved = furthestFirst(ofKind(changes, 'changed')).sort(
    (a, b) => Number(isRounding(a)) - Number(isRounding(b)),
  );
  const pairing = pairingText(run.checkpoints[from]!, run.checkpoints[index]!, changes);
  const isUnpaired = isMostlyUnpaired(changes);
  const others = countsText(changes, isUnpaired ? undefined : ['added', 'removed', 'reshaped']);
  const wrappers = wrappersIn(changes).map((wrapper) => `“${wrapper}”`);
  const through =
    wrappers.length > 0 ? say` Names were paired through ${listOf(wrappers, String)}.` : '';
  const headline = headlineOf(changes, moved);
  return {
    title: headline
      .map(({ text }) => text)
      .join('')
      .replace(/,$/, ''),
    lines: [
      say`${strong(headline)} from ${placeLink(run, from)} to ${placeLink(run, index, place)}${others && `; ${others}`}.${through}${pairing ? ` ${pairing}` : ''}`,
      isUnpaired
        ? say`A rename rule can pair them: see Rename in the Changes view, or ckptscope diff --rename FROM=TO.`
        : movementSentence(moved, overallRelL2(changes), place),
    ],
    target: {
      ...place,
      tensor: (moved[0] ?? ofKind(changes, 'reshaped', 'added')[0] ?? changes[0])?.name,
    },
  };
};

const OBSTACLES = {
  'no-common-step': 'they have no step in common',
  'no-common-weights': 'no weights of one name and shape can be read in both',
};

export const parting: Wording<'parting'> = (fact, { run }) => {
  const name = runTitle(fact.other);
  if (fact.course !== 'identical' && fact.course !== 'parted')
    return {
      lines: [say`${strong(`It cannot be compared with ${name}`)}: ${OBSTACLES[fact.course]}.`],
      target: changeAt(run, run.checkpoints.length - 1),
    };
  const targetAt = (index: number): Target => ({
    ...changeAt(run, index),
    against: againstRun(fact.other),
  });
  const link = (index: number) => placeLink(run, index, targetAt(index));
  if (fact.course === 'identical')
    return {
      lines: [
        say`${strong(`Its weights are identical to those of ${name}`)} at every step that both have, up to ${link(fact.index)}.`,
      ],
      target: targetAt(fact.index),
    };
  const { index, agreed, tensor, relL2 } = fact;
  const target = { ...targetAt(index), tensor: tensor.name };
  const size = say`${relL2 ? `by a relative L2 of ${formatValue(relL2, 3)}, ` : ''}most in ${tensorLink(tensor, target)}`;
  const line =
    agreed === undefined
      ? say`${strong(`It differs from ${name} from the start`)}: already at their first common checkpoint, ${link(index)}, ${size}.`
      : say`${strong(say`It parts from ${name} at ${link(index)}`)}, ${size}. At ${link(agreed)} their weights are identical.`;
  return { lines: [line], target };
};
