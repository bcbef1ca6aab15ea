import type { Checkpoint } from '../model/checkpoint';
import { bytesFor, isDType } from '../model/dtypes';
import { formatCount, formatValue } from '../model/wording';
import { isAdapter } from './adapters/merge';
import { scalingOf } from './adapters/scaling';
import { updatesOf } from './adapters/updates';
import { dialectOf } from './conversion';
import { ofKind, type Change, type ChangeKind } from './change';
import { wrappersBetween } from './pairing';
import { Totals } from './totals';

export const KIND_WORDS: Readonly<Record<ChangeKind, string>> = {
  changed: 'changed',
  added: 'added',
  removed: 'removed',
  reshaped: 'reshaped',
  close: 'within tolerance',
  same: 'identical',
  pending: 'not measured yet',
  unknown: 'unreadable',
};

/** `3 changed, 1 added, 2 identical`. */
export function countsText(
  changes: readonly Change[],
  kinds = Object.keys(KIND_WORDS) as ChangeKind[],
): string {
  return kinds
    .map((kind) => [ofKind(changes, kind).length, KIND_WORDS[kind]] as const)
    .filter(([count]) => count > 0)
    .map(([count, word]) => `${formatCount(count)} ${word}`)
    .join(', ');
}

/** The relative L2 of all the weights together. */
export function overallRelL2(changes: readonly Change[]): number | null {
  const tally = new Totals();
  for (const { kind, after, delta } of changes)
    if (kind !== 'reshaped' && after && delta) tally.takeDelta(after, delta);
  return tally.relL2;
}

/** The wrappers that pairing saw through, such as `module.`. */
export function wrappersIn(changes: readonly Change[]): string[] {
  return [
    ...new Set(
      changes.flatMap(({ before, after }) =>
        before && after ? wrappersBetween(before.name, after.name) : [],
      ),
    ),
  ];
}

export const isRounding = ({ delta, explanation }: Change): boolean =>
  (explanation ?? delta)?.relation === 'rounding';

/** `transposed`, `scaled by 0.5`; nothing for a plain change. */
export function relationText({ explanation }: Change): string | undefined {
  const { relation = 'changed', factor } = explanation ?? {};
  const scaled = `scaled by ${formatValue(factor, 4)}`;
  return {
    rounding: 'rounding',
    transposed: 'transposed',
    permuted: 'rows permuted',
    scaled,
    changed: undefined,
  }[relation];
}

const widthOf = (dtype: string): number => (isDType(dtype) ? bytesFor(dtype, 256) : 0);

/** The dtypes of a tensor's two sides, the wider first. */
export const dtypesByPrecision = ({ before, after }: Change): string[] =>
  [before!.dtype, after!.dtype].sort((a, b) => widthOf(b) - widthOf(a));

/** Whether names are missing on both sides, and no fewer of them than paired. */
export function isMostlyUnpaired(changes: readonly Change[]): boolean {
  const [added, removed] = [ofKind(changes, 'added').length, ofKind(changes, 'removed').length];
  return Math.min(added, removed) >= Math.max(1, changes.length - added - removed);
}

/** The counts, and how far the weights moved, which is partial while any tensor is unmeasured. */
export function totalsText(changes: readonly Change[]): string {
  const overall = overallRelL2(changes);
  if (overall === null) return `${countsText(changes)}.`;
  const weights = ofKind(changes, 'pending').length > 0 ? 'weights measured so far' : 'weights';
  return `${countsText(changes)}. The relative L2 of the ${weights} is ${formatValue(overall, 3)}.`;
}

/** How two checkpoints were brought to one form, where that took more than their names. */
export function pairingText(
  from: Checkpoint,
  to: Checkpoint,
  changes: readonly Change[],
): string | undefined {
  const paired = changes.filter(({ before, after }) => before && after);
  const [adapter, other] = [from, to].filter(isAdapter);
  if (adapter && !other) {
    const { obstacle } = scalingOf(adapter.details);
    if (paired.length === 0)
      return `The adapter was not merged: ${obstacle ?? 'its modules are not those of this model'}.`;
    const isAssumed = updatesOf(adapter).some(({ hasStatedScale }) => !hasStatedScale);
    return `The adapter is measured as merged into its base${isAssumed ? ', with alpha taken to equal the rank, since no adapter_config.json says' : ''}.`;
  }
  if (dialectOf(from) === dialectOf(to) || paired.length === 0) return undefined;
  const isUndone = paired.some(({ before, after }) =>
    [before!, after!].some(({ values }) => values.kind === 'derived'),
  );
  return `Names were paired by their place in the model${isUndone ? ', allowing for what the converter rearranges' : ''}.`;
}
