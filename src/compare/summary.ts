import { DTYPES, isDType } from '../model/dtypes';
import { formatCount, formatValue } from '../model/wording';
import { ofKind, type Change, type ChangeKind } from './change';
import { wrappersBetween } from './pairing';
import { Tally } from './tally';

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
  const tally = new Tally();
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

const MANTISSA_BITS: Readonly<Record<string, number>> = {
  f64: 52,
  f32: 23,
  f16: 10,
  bf16: 7,
  f8e4m3: 3,
  f8e5m2: 2,
};

/** About the largest relative L2 that rounding to a dtype makes. */
function roundingOf(dtype: string): number {
  if (!isDType(dtype)) return 0;
  const { kind, blockBytes, blockValues } = DTYPES[dtype];
  if (kind === 'block' || kind === 'affine') return 2 ** (2 - (8 * blockBytes) / blockValues);
  return 2 ** -((MANTISSA_BITS[dtype] ?? Infinity) + 1);
}

/** Whether a tensor changed its dtype, and moved no further than that alone would move it. */
export function isRounding({ before, after, delta }: Change): boolean {
  if (!before || !after || !delta?.relL2 || before.dtype === after.dtype) return false;
  return delta.relL2 <= Math.max(roundingOf(before.dtype), roundingOf(after.dtype));
}

/** The dtypes of a tensor's two sides, the finer first. */
export const dtypesByPrecision = ({ before, after }: Change): string[] =>
  [before!.dtype, after!.dtype].sort((a, b) => roundingOf(a) - roundingOf(b));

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
