import type { CheckpointDraft, TensorDraft } from '../../formats/format';
import type { Rank } from '../../model/records';
import { sameShape } from '../../model/tensor';
import { joinDrafts } from '../join';
import type { Part } from '../layout';
import { missingRanks } from '../tiling';

export interface RankPart extends Part {
  readonly rank: number;
}

/** FSDP's local state dicts hold a flat share under one name on every rank. */
const FLAT_SHARE = /flat_param/;

/**
 * The first rank's tensors stand for all. Another's are its copies, unless it holds other names or
 * shapes: then the ranks hold shares, and those whose names are taken go under `rank_N/`.
 */
export function joinRanks(parts: readonly RankPart[], ranks: readonly Rank[]): CheckpointDraft {
  const [first, ...others] = parts as [RankPart, ...RankPart[]];
  const held = new Map(first.draft.tensors.map((tensor) => [tensor.name, tensor]));
  const isCopy = ({ name, shape }: TensorDraft): boolean =>
    held.has(name) && sameShape(shape, held.get(name)!.shape) && !FLAT_SHARE.test(name);
  const areCopies = others.every(({ draft }) =>
    draft.tensors.every((tensor) => tensor.role !== 'weight' || isCopy(tensor)),
  );
  const names = new Set(held.keys());
  const shares = others.flatMap(({ rank, draft }) =>
    draft.tensors
      .filter((tensor) => !areCopies || !isCopy(tensor))
      .map((tensor) => {
        const name = names.has(tensor.name) ? `rank_${rank}/${tensor.name}` : tensor.name;
        names.add(name);
        return { ...tensor, name };
      }),
  );
  const joined = joinDrafts(parts.map(({ draft }) => draft));
  return {
    ...joined,
    tensors: [...first.draft.tensors, ...shares],
    details: first.draft.details,
    unread: first.draft.unread,
    isInModelOrder: first.draft.isInModelOrder,
    replicas: areCopies
      ? others.map(({ rank, draft }) => ({ rank, tensors: draft.tensors.filter(isCopy) }))
      : undefined,
    writers: { kind: 'ranks', ranks },
    problems: [...(areCopies ? [] : missingRanks(ranks)), ...(joined.problems ?? [])],
  };
}
