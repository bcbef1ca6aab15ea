// A file from each rank of one step: copies of one model, or its shares.
import { max, range } from 'd3';
import { groupBy } from '../../formats/paths';
import { checkLimit } from '../../model/limits';
import { claimsBy, openParts } from '../claims';
import type { Layout } from '../layout';
import { joinRanks } from './join';

/** Not the ranks of tensor, pipeline or expert parallelism, whose files say nothing of how they fit. */
const RANK =
  /(?<!(?<![a-z])(?:mp|tp|pp|ep|lora)_?)(?<![a-z])(?:(?:global|local|dp)_)?rank[-_=]?(\d{1,6})(?!\d)/i;
const SAVED = /\.(pt|pth|bin|ckpt|safetensors|pkl|npz)(\.gz)?$/i;

const rankOf = (path: string): number => Number(RANK.exec(path)![1]);

/** `step_40.pt` for `step_40_rank1.pt` and for `rank1/step_40.pt`. */
const withoutRank = (path: string): string =>
  path
    .replace(RANK, '\0')
    .replace(/(^|\/)\0\//, '$1')
    .replace(/(^|\/)\0(?=\.\w+$)/, '$1model')
    .replace(/(^|\/)\0[-_.]?/, '$1')
    .replace(/[-_.]?\0/, '');

/** Without a rank 0, the number is more likely an adapter's rank. */
export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) =>
    RANK.test(path) && SAVED.test(path) ? withoutRank(path) : undefined,
  ).filter(
    ({ files }) =>
      files.length > 1 &&
      files.some((path) => rankOf(path) === 0) &&
      new Set(files.map(rankOf)).size === files.length,
  );

export const open: Layout['open'] = async ({ path, files }, context) => {
  const parts = await openParts(
    files.toSorted((a, b) => rankOf(a) - rankOf(b)),
    context,
  );
  if (parts.length === 0) return [];
  const byRank = groupBy(files, rankOf);
  const opened = new Set(parts.map((part) => rankOf(part.path)));
  const last = max(byRank.keys())!;
  checkLimit('files', last);
  const ranks = range(last + 1).map((rank) => ({
    rank,
    present: opened.has(rank),
    files: byRank.get(rank) ?? [],
  }));
  const draft = joinRanks(
    parts.map((part) => ({ ...part, rank: rankOf(part.path) })),
    ranks,
  );
  return [
    { kind: 'save', path, files: parts.map((part) => part.path), format: parts[0]!.format, draft },
  ];
};
