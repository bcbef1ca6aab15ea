import type { Change } from '../compare/change';
import type { Snapshot } from '../engine/snapshot';
import { reportJson } from '../exchange/report';
import { checkpointsOf, type Checkpoint } from '../model/checkpoint';
import type { UnreadChange } from './diff-unread';

export interface Comparison {
  readonly from: Checkpoint;
  readonly to: Checkpoint;
  readonly changes: readonly Change[];
  readonly unread?: readonly UnreadChange[];
  /** With `--adapter`: how much of the adapter's change the model holds. */
  readonly mergedShare?: number;
}

interface Outcome {
  readonly same: boolean;
  readonly tolerance: number;
  readonly comparisons: readonly Comparison[];
  readonly unmatched: readonly Checkpoint[];
}

function changeEntry({ name, kind, before, delta, explanation }: Change): object {
  const { changedElements = null, maxAbs = null, relL2 = null, cosine = null } = delta ?? {};
  const figures = {
    changedElements,
    maxAbs,
    relL2,
    cosine,
    relation: explanation?.relation ?? null,
  };
  const status = kind === 'pending' || kind === 'unknown' ? 'unmeasured' : kind;
  return { name, nameBefore: before?.name ?? null, status, ...figures };
}

/** The report of both sides, with what `diff` compared as one more field. */
export function diffJson(snapshot: Snapshot, { comparisons, unmatched, ...rest }: Outcome): string {
  const places = new Map(checkpointsOf(snapshot.catalog).map(({ id }, place) => [id, place]));
  const diff = {
    ...rest,
    comparisons: comparisons.map(({ from, to, changes, unread, mergedShare }) => ({
      from: places.get(from.id),
      to: places.get(to.id),
      mergedShare,
      tensors: changes.filter(({ kind }) => kind !== 'same').map(changeEntry),
      unread,
    })),
    unmatched: unmatched.map(({ id }) => places.get(id)),
  };
  return reportJson(snapshot, snapshot.diagnosis, { diff });
}
