// PyTorch's `HuggingFaceStorageWriter`: safetensors files for each rank, which say where their boxes begin.
import { max, range } from 'd3';
import * as v from 'valibot';
import type { TensorDraft } from '../../formats/format';
import { folderOf, groupBy, nameOf } from '../../formats/paths';
import { checkedShape, unknownType, unreadable } from '../../formats/stored';
import { isDType } from '../../model/dtypes';
import { ScopeError } from '../../model/errors';
import { claimsBy, openParts, within } from '../claims';
import { joinDrafts } from '../join';
import type { Layout, Part } from '../layout';
import { missingRanks, tiledValues, type Tile } from '../tiling';

/** Ranks count from 1 here. */
const SHARD = /^shard-(0\d{4})-model-\d+-of-\d+\.safetensors$/;
const OFFSETS_KEY = 'DCP_SHARDING_INFO';

const Offsets = v.pipe(
  v.string(),
  v.parseJson(),
  v.record(
    v.string(),
    v.object({ saved_offsets: v.array(v.pipe(v.number(), v.safeInteger(), v.minValue(0))) }),
  ),
);

const rankOf = (path: string): number => Math.max(Number(SHARD.exec(nameOf(path))![1]) - 1, 0);

export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) => (SHARD.test(nameOf(path)) ? folderOf(path) : undefined));

function tilesOf({ path, draft }: Part): (Tile & TensorDraft)[] {
  const offsets = v.safeParse(Offsets, draft.details?.get(OFFSETS_KEY));
  if (!offsets.success)
    throw new ScopeError(
      'malformed',
      `${nameOf(path)} does not say where its parts of the tensors belong.`,
    );
  const starts = new Map(Object.entries(offsets.output));
  return draft.tensors.map((tensor) => ({
    ...tensor,
    start: starts.get(tensor.name)?.saved_offsets ?? [],
    rank: rankOf(path),
  }));
}

export const open: Layout['open'] = async ({ path, files }, context) => {
  const parts = await openParts(files.toSorted(), context);
  if (parts.length === 0) return [];
  const opened = new Set(parts.map((part) => part.path));
  const byRank = groupBy(files, rankOf);
  const ranks = range(max(byRank.keys())! + 1).map((rank) => ({
    rank,
    present: byRank.get(rank)?.every((file) => opened.has(file)) ?? false,
    files: byRank.get(rank) ?? [],
  }));
  const missing = missingRanks(ranks);
  const tensors = [...groupBy(parts.flatMap(tilesOf), ({ name }) => name)].map(
    ([name, tiles]): TensorDraft => {
      const { dtype, shape: first } = tiles[0]!;
      // No file states the whole shape: it is as far as the boxes reach.
      const reach = first.map((_, axis) =>
        max(tiles, ({ start, shape }) => start[axis]! + shape[axis]!),
      );
      const shape = checkedShape(reach, name);
      if (!isDType(dtype)) return { name, dtype, shape, values: unknownType(dtype) };
      const isCutShort = tiles.length > 1 && !ranks.at(-1)!.present;
      return {
        name,
        dtype,
        shape,
        values: isCutShort
          ? unreadable('Its last part could not be opened.')
          : tiledValues(dtype, shape, tiles),
      };
    },
  );
  const joined = joinDrafts(parts.map(({ draft }) => draft));
  const draft = {
    ...joined,
    tensors,
    details: new Map([...joined.details!].filter(([key]) => key !== OFFSETS_KEY)),
    problems: [...missing, ...(joined.problems ?? [])],
    writers: { kind: 'ranks', ranks } as const,
  };
  const format = 'safetensors, by rank';
  return [
    { kind: 'save', path: within(path, 'model.safetensors'), files: [...opened], format, draft },
  ];
};
