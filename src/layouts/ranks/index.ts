// A file from each rank of one step: copies of one model, or its shares.
import { max, range } from 'd3';
import { folderOf, groupBy, nameOf } from '../../formats/paths';
import { roleOf } from '../../formats/roles';
import { checkLimit } from '../../model/limits';
import type { Rank } from '../../model/records';
import { claimsBy, openParts } from '../claims';
import { joinDrafts, under } from '../join';
import type { Layout, LayoutContext, Save } from '../layout';
import { missingRanks } from '../tiling';
import { joinRanks, type RankPart } from './join';

/** Not the ranks of tensor, pipeline or expert parallelism, whose files say nothing of how they fit. */
const RANK =
  /(?<!(?<![a-z])(?:mp|tp|pp|ep|lora)_?)(?<![a-z])(?:(?:global|local|dp)_)?rank[-_=]?(\d{1,6})(?!\d)/i;
const SAVED = /\.(pt|pth|bin|ckpt|safetensors|pkl|npz)(\.gz|\.zst)?$/i;
/** verl's: a model, an optimizer and further state from every rank. */
const COUNTED = /^(model|optim|extra_state)_world_size_(\d{1,6})_rank_(\d{1,6})\.pt$/;

const rankOf = (path: string): number =>
  Number(COUNTED.exec(nameOf(path))?.[3] ?? RANK.exec(path)![1]);

/** `step_40.pt` for `step_40_rank1.pt` and for `rank1/step_40.pt`. */
const withoutRank = (path: string): string =>
  path
    .replace(RANK, '\0')
    .replace(/(^|\/)\0\//, '$1')
    .replace(/(^|\/)\0(?=\.\w+$)/, '$1model')
    .replace(/(^|\/)\0[-_.]?/, '$1')
    .replace(/[-_.]?\0/, '');

const isCounted = (path: string): boolean => COUNTED.test(nameOf(path));

export const claim: Layout['claim'] = (paths) => [
  ...claimsBy(paths, (path) => (isCounted(path) ? folderOf(path) : undefined)),
  ...claimsBy(paths, (path) =>
    RANK.test(path) && SAVED.test(path) && !isCounted(path) ? withoutRank(path) : undefined,
  ).filter(({ files }) => new Set(files.map(rankOf)).size === files.length),
];

async function partsOf(files: readonly string[], context: LayoutContext): Promise<RankPart[]> {
  const parts = await openParts(
    files.toSorted((a, b) => rankOf(a) - rankOf(b)),
    context,
  );
  return parts.map((part) => ({ ...part, rank: rankOf(part.path) }));
}

/** A rank is present when each of `sets` has a part from it. */
function ranksOf(count: number, files: readonly string[], sets: readonly RankPart[][]): Rank[] {
  checkLimit('files', count);
  const byRank = groupBy(files, rankOf);
  const opened = sets.map((parts) => new Set(parts.map(({ rank }) => rank)));
  return range(count).map((rank) => ({
    rank,
    present: opened.every((set) => set.has(rank)),
    files: byRank.get(rank) ?? [],
  }));
}

/** The model's files are the root. After a change in the number of ranks, a folder may hold two saves. */
async function openCounted(
  folder: string,
  files: readonly string[],
  context: LayoutContext,
): Promise<Save[]> {
  const saves: Save[] = [];
  for (const [count, own] of groupBy(files, (path) => Number(COUNTED.exec(nameOf(path))![2]))) {
    const kinds = new Map<string, RankPart[]>();
    for (const [kind, some] of groupBy(own, (path) => COUNTED.exec(nameOf(path))![1]!))
      kinds.set(kind, await partsOf(some, context));
    const opened = [...kinds]
      .filter(([, parts]) => parts.length > 0)
      .sort(([a], [b]) => Number(b === 'model') - Number(a === 'model'));
    if (opened.length === 0) continue;
    const ranks = ranksOf(count, own, [...kinds.values()]);
    const drafts = opened.map(([kind, parts]) => {
      const { draft } = joinRanks(parts);
      return kind === 'model'
        ? draft
        : under(kind, draft, kind === 'optim' ? roleOf('optim/') : 'state');
    });
    const lackingOf = (rank: number): string[] =>
      [...kinds].flatMap(([kind, parts]) =>
        parts.some((part) => part.rank === rank)
          ? []
          : `${kind}_world_size_${count}_rank_${rank}.pt`,
      );
    const joined = joinDrafts(drafts);
    const replicas = [...groupBy(joined.replicas ?? [], ({ rank }) => rank)].map(
      ([rank, some]) => ({ rank, tensors: some.flatMap(({ tensors }) => tensors) }),
    );
    saves.push({
      kind: 'save',
      path: folder,
      isFolder: true,
      files: opened.flatMap(([, parts]) => parts.map(({ path }) => path)),
      format: 'PyTorch, by rank',
      draft: {
        ...joined,
        replicas,
        isInModelOrder: true,
        writers: { kind: 'ranks', ranks },
        problems: [...missingRanks(ranks, undefined, lackingOf), ...(joined.problems ?? [])],
      },
    });
  }
  return saves;
}

export const open: Layout['open'] = async ({ path, files }, context) => {
  if (isCounted(files[0]!)) return openCounted(path, files, context);
  const parts = await partsOf(files, context);
  const meshSize = max(parts, ({ draft }) => max(draft.tensors, ({ share }) => share?.ranks));
  // Often rank 0 alone saves. And without a rank 0, the number is more likely an adapter's rank.
  const isSet =
    meshSize !== undefined || (files.length > 1 && files.some((file) => rankOf(file) === 0));
  if (!isSet || parts.length === 0) return [];
  const ranks = ranksOf(Math.max(max(files, rankOf)! + 1, meshSize ?? 0), files, [parts]);
  const { draft, areCopies } = joinRanks(parts);
  const problems = [...(areCopies ? [] : missingRanks(ranks)), ...(draft.problems ?? [])];
  const writers = { kind: 'ranks', ranks } as const;
  return [
    {
      kind: 'save',
      path,
      files: parts.map((part) => part.path),
      format: parts[0]!.format,
      draft: { ...draft, writers, problems },
    },
  ];
};
