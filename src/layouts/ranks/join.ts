import type { CheckpointDraft, TensorDraft } from '../../formats/format';
import { groupBy } from '../../formats/paths';
import { unknownType, unreadable } from '../../formats/stored';
import { isParameter } from '../../model/classes';
import { isDType } from '../../model/dtypes';
import { sameShape } from '../../model/tensor';
import { joinDrafts } from '../join';
import type { Part } from '../layout';
import { tiledValues } from '../tiling';

export interface RankPart extends Part {
  readonly rank: number;
}

/** FSDP's local state dicts hold a flat share under one name on every rank. */
const FLAT_SHARE = /flat_param/;

type Held = TensorDraft & { readonly rank: number };

/** From each rank's own part of it. */
function wholeOf(locals: readonly Held[]): TensorDraft {
  const { name, dtype, shape } = locals[0]!.share!;
  const obstacle = locals.find(({ share }) => !share!.box)?.share!.obstacle;
  if (obstacle) return { name, dtype, shape, values: unreadable(obstacle) };
  if (!isDType(dtype)) return { name, dtype, shape, values: unknownType(dtype) };
  const tiles = locals.map(({ share, values, rank }) => ({ ...share!.box!, values, rank }));
  return { name, dtype, shape, values: tiledValues(dtype, shape, tiles) };
}

/** A rank's tensors under the names of their wholes. One that it holds only a part of is `share`d. */
const tensorsOf = ({ draft, rank }: RankPart): Held[] =>
  draft.tensors.map(({ share, ...tensor }) => {
    const isWhole =
      share?.box && sameShape(share.box.shape, share.shape) && sameShape(tensor.shape, share.shape);
    return {
      ...tensor,
      name: share?.name ?? tensor.name,
      rank,
      share: isWhole ? undefined : share,
    };
  });

/**
 * Parts that say where they lie are put together. Of the rest, the first rank's stand for all and
 * another's are its copies, unless it holds other names or shapes: then the ranks hold shares that
 * cannot be joined, and those whose names are taken go under `rank_N/`.
 */
export function joinRanks(parts: readonly RankPart[]): {
  draft: CheckpointDraft;
  areCopies: boolean;
} {
  const all = parts.map(tensorsOf);
  // A short tensor may lie whole on one rank, and be empty on the others.
  const shared = new Set(all.flat().flatMap(({ name, share }) => (share ? name : [])));
  const locals = groupBy(
    parts.flatMap(({ draft, rank }) =>
      draft.tensors.flatMap((tensor) =>
        tensor.share && shared.has(tensor.share.name) ? { ...tensor, rank } : [],
      ),
    ),
    ({ share }) => share!.name,
  );
  const [first = [], ...others] = all.map((own) => own.filter(({ name }) => !shared.has(name)));
  const held = new Map(first.map((tensor) => [tensor.name, tensor]));
  const isCopy = ({ name, shape }: Held): boolean =>
    held.has(name) && sameShape(shape, held.get(name)!.shape) && !FLAT_SHARE.test(name);
  // Features or predictions that each rank saves for itself have like names too.
  const weights = all[0]!.filter(({ role }) => role === 'weight');
  const isModel =
    weights.length === 0 ||
    weights.some((tensor) => isParameter({ ...tensor, id: '', role: 'weight' }));
  const areAlike =
    isModel && others.flat().every((tensor) => tensor.role !== 'weight' || isCopy(tensor));

  const bare = ({ rank: _rank, share: _share, ...tensor }: Held): TensorDraft => tensor;
  const tensors = new Map<string, TensorDraft>();
  all.forEach((own, place) => {
    for (const tensor of own) {
      const { name, rank } = tensor;
      if (shared.has(name)) tensors.set(name, tensors.get(name) ?? wholeOf(locals.get(name)!));
      else if (!tensors.has(name)) tensors.set(name, bare(tensor));
      else if (place === 0 || !areAlike || !isCopy(tensor))
        tensors.set(`rank_${rank}/${name}`, { ...bare(tensor), name: `rank_${rank}/${name}` });
    }
  });
  const { details, unread, isInModelOrder } = parts[0]!.draft;
  const replicas = areAlike
    ? others.map((own, at) => ({
        rank: parts[at + 1]!.rank,
        tensors: own.filter(isCopy).map(bare),
      }))
    : [];
  return {
    draft: {
      ...joinDrafts(parts.map(({ draft }) => draft)),
      tensors: [...tensors.values()],
      details,
      unread,
      isInModelOrder,
      replicas,
    },
    areCopies: areAlike && shared.size === 0,
  };
}
