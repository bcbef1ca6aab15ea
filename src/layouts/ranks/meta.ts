// Meta's `consolidated.NN.pth`: the parts of a Llama, which say nothing of how they were cut or how many they are.
import { max, range } from 'd3';
import { parseJson } from '../../encodings/json';
import type { TensorDraft } from '../../formats/format';
import { folderOf, groupBy, nameOf } from '../../formats/paths';
import { numberIn } from '../../formats/progress';
import { unknownType, unreadable, unshaped } from '../../formats/stored';
import { detailAt, type Detail } from '../../model/detail';
import { isDType } from '../../model/dtypes';
import { checkLimit } from '../../model/limits';
import { claimsBy, openParts, within } from '../claims';
import { joinDrafts } from '../join';
import type { Layout, LayoutContext } from '../layout';
import { missingRanks, tiledValues, type Tile } from '../tiling';

const PART = /^consolidated\.(\d{2,3})\.pth?$/;
const WHOLE = /norm\.weight$|(^|\.)freqs$/;
const BY_ROWS = /(\.(w[qkv]|w[13])|^output)\.weight$/;
const BY_COLUMNS = /\.(wo|w2)\.weight$/;
const KEYS_AND_VALUES = /\.w[kv]\.weight$/;
/** Every published model with fewer of them than query heads has this many. */
const USUAL_KEY_HEADS = 8;
const SETTINGS_BYTES = 2 ** 20;

const rankOf = (path: string): number => Number(PART.exec(nameOf(path))![1]);

export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) => (PART.test(nameOf(path)) ? folderOf(path) : undefined));

async function settingsIn(folder: string, context: LayoutContext): Promise<Detail | undefined> {
  const source = context.source(within(folder, 'params.json'));
  if (!source || source.size > SETTINGS_BYTES) return undefined;
  const text = await source.read(0, source.size, context.signal);
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export const open: Layout['open'] = async ({ path, files }, context) => {
  const parts = await openParts(files.toSorted(), context);
  const tables = new Map(
    parts.map(({ path: own, draft }) => [
      rankOf(own),
      new Map(draft.tensors.map((tensor) => [tensor.name, tensor])),
    ]),
  );
  const [first] = tables.values();
  const width = first?.get('norm.weight')?.shape[0];
  const queries = first?.get('layers.0.attention.wq.weight')?.shape[0];
  if (!first || (files.length === 1 && !(width && queries))) return [];

  const settings = await settingsIn(path, context);
  const setting = (key: string): number => Number(numberIn(detailAt(settings, key)));
  const implied = (setting('n_heads') * setting('head_dim') || width!) / queries!;
  // Each file is a whole model.
  if (implied === 1) return [];
  const count = Math.max(Number.isInteger(implied) ? implied : 0, max(files, rankOf)! + 1);
  checkLimit('files', count);
  checkLimit('tensorParts', count * first.size);
  if (count === 1) return [];
  const keyHeads = setting('n_kv_heads') || setting('n_heads');

  function joined(tensor: TensorDraft): TensorDraft {
    const { name, dtype, shape: own } = tensor;
    if (WHOLE.test(name)) return tensor;
    const lost = (reason: string): TensorDraft => ({
      name,
      dtype,
      shape: [],
      values: unshaped(reason),
    });
    const isEmbedding = name === 'tok_embeddings.weight' && width !== undefined;
    const isByColumns = isEmbedding ? own[1]! < width : BY_COLUMNS.test(name);
    if (own.length !== 2 || !(isEmbedding || isByColumns || BY_ROWS.test(name)))
      return lost(
        'It is no tensor of a plain Llama, so the axis along which it was cut is not known.',
      );
    const isGrouped = KEYS_AND_VALUES.test(name);
    if (isGrouped && !keyHeads && count > USUAL_KEY_HEADS)
      return lost('Parts may repeat its heads, and only params.json tells.');
    // With more parts than key-value heads, neighbouring parts hold the same head.
    const repeats = isGrouped && count % keyHeads === 0 ? count / keyHeads : 1;
    const axis = Number(isByColumns);
    const shape = own.with(axis, (own[axis]! * count) / repeats);
    if (!isDType(dtype)) return { name, dtype, shape, values: unknownType(dtype) };
    const tiles = range(count).map((rank): Tile => ({
      rank,
      start: [0, 0].with(axis, Math.floor(rank / repeats) * own[axis]!),
      shape: own,
      values:
        tables.get(rank)?.get(name)?.values ?? unreadable(`Part ${rank} of it is missing or cut.`),
    }));
    return { name, dtype, shape, values: tiledValues(dtype, shape, tiles) };
  }

  const filesOf = groupBy(files, rankOf);
  const ranks = range(count).map((rank) => ({
    rank,
    present: tables.has(rank),
    files: filesOf.get(rank) ?? [],
  }));
  const all = joinDrafts(parts.map(({ draft }) => draft));
  const draft = {
    ...all,
    tensors: [...first.values()].map(joined),
    replicas: [...tables].slice(1).map(([rank, table]) => ({
      rank,
      tensors: [...table.values()].filter(({ name }) => WHOLE.test(name)),
    })),
    isInModelOrder: true,
    writers: { kind: 'ranks', ranks } as const,
    problems: [
      ...missingRanks(ranks, undefined, (rank) => [
        `consolidated.${String(rank).padStart(2, '0')}.pth`,
      ]),
      ...(all.problems ?? []),
    ],
  };
  return [
    {
      kind: 'save',
      path: within(path, 'consolidated.pth'),
      files: parts.map((part) => part.path),
      format: `PyTorch, ${count} parts`,
      draft,
    },
  ];
};
