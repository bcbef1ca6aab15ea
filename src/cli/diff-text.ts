import { furthestFirst, ofKind, type Change } from '../compare/change';
import {
  countsText,
  isMostlyUnpaired,
  overallRelL2,
  relationText,
  wrappersIn,
} from '../compare/summary';
import { overflowText } from '../compare/overflow';
import { nonFiniteCount, obstacleOf, statisticsOf, type Measurements } from '../model/measurements';
import { countOf, shownName, type Tensor } from '../model/tensor';
import { describeNonFinite, formatShape, formatShare, formatValue } from '../model/wording';

/** Longer names stick out of their column, and do not widen it for all. */
const MAX_NAME_COLUMN = 60;

const typeOf = ({ dtype, shape }: Tensor): string => `${dtype} ${formatShape(shape)}`;

const nameOf = ({ before, after }: Change): string => shownName((after ?? before)!);

function describe(change: Change, measurements: Measurements): string {
  const { kind, before, after, delta } = change;
  if (!before || !after) return typeOf((before ?? after)!);
  if (kind === 'reshaped') {
    const common = delta
      ? `, relative L2 ${formatValue(delta.relL2, 3)} where both have values`
      : '';
    return `${typeOf(before)} -> ${typeOf(after)}${common}`;
  }
  if (!delta) {
    const reasons = [before, after].map((tensor) => obstacleOf(measurements, tensor));
    return reasons.find(Boolean) ?? 'Its values were not read.';
  }
  const [spoiledBefore, spoiledAfter] = [before, after].map((tensor) => {
    const statistics = statisticsOf(measurements, tensor);
    return statistics && nonFiniteCount(statistics) > 0 ? describeNonFinite(statistics) : 'finite';
  });
  const isAligned = change.explanation?.aligned !== undefined;
  if (isAligned && delta.changedElements === 0)
    return `transposed, ${typeOf(before)} -> ${typeOf(after)}`;
  return [
    ...[relationText(change)].filter(Boolean),
    `relative L2 ${formatValue(delta.relL2, 3)}`,
    `largest ${formatValue(delta.maxAbs, 3)}`,
    `${formatShare(delta.changedElements / countOf(after.shape))} of values`,
    ...(before.dtype === after.dtype ? [] : [`${before.dtype} -> ${after.dtype}`]),
    ...(spoiledBefore === spoiledAfter ? [] : [`${spoiledBefore} -> ${spoiledAfter}`]),
    ...[overflowText(before, after, measurements)].filter(Boolean),
  ].join(', ');
}

/** A line for each tensor that differs, the furthest moved first, and then the counts. */
export function diffLines(changes: readonly Change[], measurements: Measurements): string[] {
  const listed = [
    ...furthestFirst(ofKind(changes, 'changed')),
    ...ofKind(changes, 'reshaped'),
    ...ofKind(changes, 'removed'),
    ...ofKind(changes, 'added'),
    ...ofKind(changes, 'unknown', 'pending'),
  ];
  const width = listed.reduce(
    (widest, change) => Math.max(widest, Math.min(nameOf(change).length, MAX_NAME_COLUMN)),
    0,
  );
  const wrappers = wrappersIn(changes);
  const overall = overallRelL2(changes);
  return [
    ...listed.map(
      (change) =>
        `${change.kind.padEnd(8)}  ${nameOf(change).padEnd(width)}  ${describe(change, measurements)}`,
    ),
    ...(wrappers.length > 0 ? [`Names were paired through ${wrappers.join(' and ')}`] : []),
    ...(isMostlyUnpaired(changes)
      ? ['Many names did not pair. --rename FROM=TO can pair them.']
      : []),
    `Tensors: ${countsText(changes)}${overall ? `. Relative L2 of all weights: ${formatValue(overall, 3)}` : ''}`,
  ];
}
