// `torch.distributed.checkpoint`: files of chunks for each rank, and metadata that says where each chunk lies.
import { max, range } from 'd3';
import { Cursor } from '../../bytes/cursor';
import { hasMagic } from '../../bytes/view';
import { unpickle } from '../../encodings/pickle';
import { nameOf as classOf, type Py } from '../../encodings/pickle-values';
import type { CheckpointDraft, TensorDraft } from '../../formats/format';
import { folderOf, groupBy, nameOf, resolvePath } from '../../formats/paths';
import { progressFrom } from '../../formats/progress';
import { unknownType, unreadable } from '../../formats/stored';
import type { Problem } from '../../model/checkpoint';
import type { SavedCrcs } from '../../model/checksums';
import type { Detail } from '../../model/detail';
import { isDType } from '../../model/dtypes';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Rank } from '../../model/records';
import { naturalOrder, plural } from '../../model/wording';
import { claimsBy } from '../claims';
import type { Layout, LayoutContext } from '../layout';
import { missingRanks, tiledValues, UNCOVERED, type Tile } from '../tiling';
import { loadItems, type LoadedItem } from './items';
import { entriesIn, itemsIn, type Entry } from './metadata';

/** With `use_collectives=False`, each rank writes its own. */
const METADATA = /^(__\d+)?\.metadata$/;
/** As it is renamed to get it past a program that leaves out hidden files. */
const UNHIDDEN = /^_?metadata(\.pkl)?$/;

const rankOf = (path: string): number | undefined => {
  const digits = /__(\d{1,9})(_\d+)?\.\w+$/.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
};

const isChunks = (path: string): boolean => path.endsWith('.distcp');

export const claim: Layout['claim'] = (paths) => {
  const folders = new Set(paths.filter(isChunks).map(folderOf));
  return claimsBy(paths, (path) => {
    const [folder, name] = [folderOf(path), nameOf(path)];
    const isOwn =
      isChunks(path) || METADATA.test(name) || (UNHIDDEN.test(name) && folders.has(folder));
    return isOwn ? folder : undefined;
  }).map(({ files }) => ({ path: files.find((path) => !isChunks(path)) ?? files[0]!, files }));
};

async function readMetadata(path: string, context: LayoutContext): Promise<Py> {
  const source = context.source(path)!;
  const isPickle = source.size > 0 && hasMagic(await source.read(0, 1, context.signal), '\x80');
  const metadata = isPickle ? await unpickle(new Cursor(source, context)) : null;
  if (/^torch\.distributed\..*\.Metadata$/.test(classOf(metadata))) return metadata;
  throw new ScopeError(
    'malformed',
    'It is empty or no distributed checkpoint’s metadata. The save or the copy did not finish.',
  );
}

/** `copies` are the tensor's entries in the metadata of all ranks, each with that rank's chunks. */
function tensorOf(
  name: string,
  copies: readonly Entry[],
  items: readonly LoadedItem[],
): TensorDraft {
  const { dtype, shape } = copies[0]!.tensor!;
  if (!isDType(dtype)) return { name, dtype, shape, values: unknownType(dtype) };
  const byStart = groupBy(items, ({ start }) => start);
  const boxes = new Map(
    copies.flatMap(({ tensor }) => tensor?.chunks ?? []).map((box) => [box.start.join(), box]),
  );
  const tiles = [...boxes].flatMap(([start, box]) =>
    (byStart.get(start) ?? []).map(({ failure, tensors, file }): Tile => {
      const values =
        tensors[0]?.values ?? unreadable(failure ?? 'One of its chunks holds no tensor.');
      return { ...box, rank: rankOf(file), values };
    }),
  );
  return { name, dtype, shape, values: tiledValues(dtype, shape, tiles) };
}

function problemsOf(
  file: string,
  items: readonly LoadedItem[],
  lost: ReadonlySet<string>,
): Problem[] {
  const names = (some: readonly LoadedItem[]): string[] => [
    ...new Set(some.map(({ name }) => name)),
  ];
  if (items[0]?.isMissing) {
    const rank = rankOf(file);
    const message =
      `${file}${rank === undefined ? '' : `, which rank ${rank} wrote,`} is missing, and with it ` +
      `parts of ${plural(names(items).length, 'entry', 'entries')}. Copy it from that rank’s machine into this folder.`;
    return [{ kind: 'missing-shard', message }];
  }
  const cut = items.filter(({ missingBytes }) => missingBytes);
  const message = `${file} is truncated: it is at least ${plural(max(cut, ({ missingBytes }) => missingBytes) ?? 0, 'byte')} short. Copy it again.`;
  return names(cut).map((name) => ({
    kind: 'truncated',
    message,
    tensor: lost.has(name) ? name : undefined,
  }));
}

function ranksOf(
  lead: string,
  byFile: ReadonlyMap<string, LoadedItem[]>,
  others: readonly string[],
): Rank[] {
  const files = groupBy(byFile.keys(), (file) => rankOf(file) ?? 0);
  // Where each rank has its own metadata, no file knows of the others.
  const last =
    max([...others.map(rankOf), ...(others.length > 0 ? files.keys() : [])], (rank) => rank) ?? -1;
  checkLimit('files', last);
  return [...new Set([...range(last + 1), ...files.keys()])]
    .sort((a, b) => a - b)
    .map((rank) => ({
      rank,
      present: files.get(rank)?.every((file) => !byFile.get(file)![0]!.isMissing) ?? false,
      files: (files.get(rank) ?? []).map((file) => resolvePath(lead, file)),
    }));
}

export const open: Layout['open'] = async ({ path: lead, files }, context) => {
  const all = files.filter((path) => !isChunks(path)).sort(naturalOrder);
  if (all.length === 0) {
    throw new ScopeError(
      'unsupported',
      'It is part of a distributed checkpoint, whose hidden .metadata file is not open. Open the whole folder, or ' +
        'pick its files, as Safari leaves hidden ones out of a folder. If that file is not there, the save did not finish.',
    );
  }
  const shared = all.filter((path) => rankOf(path) === undefined).slice(0, 1);
  const metadata: Py[] = [];
  for (const path of shared.length > 0 ? shared : all)
    metadata.push(await readMetadata(path, context));
  const items = await loadItems(metadata.flatMap(itemsIn), lead, context);
  const byName = groupBy(items, ({ name }) => name);

  const tensors: TensorDraft[] = [];
  const details = new Map<string, Detail>();
  const unread: NonNullable<CheckpointDraft['unread']>[number][] = [];
  for (const [name, copies] of groupBy(metadata.flatMap(entriesIn), (entry) => entry.name)) {
    const own = byName.get(name) ?? [];
    if (copies[0]!.tensor) tensors.push(tensorOf(name, copies, own));
    else if (own[0]) {
      const { rest = own[0].failure, tensors: inner, unread: passed = [] } = own[0];
      if (rest !== undefined) details.set(name, rest);
      for (const tensor of inner) tensors.push(tensor);
      for (const one of passed) unread.push(one);
    }
  }

  const lost = tensors.filter(({ values }) => values.kind !== 'dense');
  const lostNames = new Set(lost.map(({ name }) => name));
  const byFile = groupBy(items, ({ file }) => file);
  const ranks = ranksOf(lead, byFile, shared.length > 0 ? [] : files);
  const hasGap = lost.some(
    ({ values }) => values.kind === 'unreadable' && values.reason === UNCOVERED,
  );
  if (hasGap && shared.length === 0 && ranks.every(({ present }) => present))
    ranks.push({ rank: ranks.length, present: false, files: [] });
  const problems = [...byFile].flatMap(([file, some]) => problemsOf(file, some, lostNames));
  if (problems.length === 0)
    problems.push(...missingRanks(ranks, 'Each rank needs its .metadata and .distcp files.'));
  const progress = await progressFrom(details, tensors, context.signal);
  const draft = {
    tensors,
    details,
    problems,
    unread,
    writers: { kind: 'ranks', ranks } as const,
    ...progress,
  };
  const crcs = new Map<string, SavedCrcs>();
  for (const [file, some] of byFile) {
    const members = some.flatMap((item) => item.members ?? []);
    if (members.length > 0) crcs.set(resolvePath(lead, file), { kind: 'crc32', members });
  }
  const format = 'PyTorch distributed checkpoint';
  return [
    {
      kind: 'save',
      path: folderOf(lead),
      isFolder: true,
      files: [...all, ...files.filter(isChunks)],
      format,
      draft,
      crcs,
    },
  ];
};
