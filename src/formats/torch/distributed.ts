// `torch.distributed.checkpoint`: `.metadata` says where each chunk lies, as a whole PyTorch zip within a rank's file.
import { partOf } from '../../bytes/buffered';
import { mapConcurrently } from '../../bytes/concurrently';
import type { ByteSource } from '../../bytes/source';
import { Zip } from '../../bytes/archives/zip';
import { fieldOf, isDict, listOf, nameOf, PyObject, type Py } from '../../encodings/pickle-values';
import type { Problem } from '../../model/checkpoint';
import type { Detail } from '../../model/detail';
import { isDType } from '../../model/dtypes';
import { isCancelled, ScopeError, toScopeError } from '../../model/errors';
import { countOf, sameShape, type Box, type Piece, type Values } from '../../model/tensor';
import { plural } from '../../model/wording';
import type { Contents, OpenContext, TensorDraft } from '../format';
import { groupBy } from '../paths';
import { progressFrom } from '../progress';
import { checkedShape, isSize, unknownType, unreadable } from '../stored';
import { loadArchive } from './archive';
import { describeAll } from './describe';
import { torchType } from './dtypes';
import { rankOfFile, ranksOf } from './ranks';
import { walk } from './walk';

const READS_AT_ONCE = 8;

interface Item {
  readonly name: string;
  /** Its chunk's first index, joined by commas. */
  readonly start: string;
  readonly file: string;
  readonly offset: number;
  readonly length: number;
  readonly isTransformed: boolean;
}

interface Loaded {
  readonly tensors: readonly TensorDraft[];
  readonly rest?: Detail;
  readonly failure?: string;
}

const damaged = (): ScopeError =>
  new ScopeError('malformed', 'It is not laid out as a distributed checkpoint’s metadata is.');

function entriesOf(dict: Py | undefined): [Py, Py][] {
  if (!isDict(dict)) throw damaged();
  return [...dict];
}

function itemOf([index, place]: [Py, Py]): Item {
  const [name, file] = [fieldOf(index, 'fqn'), fieldOf(place, 'relative_path')];
  const [offset, length] = [fieldOf(place, 'offset'), fieldOf(place, 'length')];
  if (typeof name !== 'string' || typeof file !== 'string' || !isSize(offset) || !isSize(length))
    throw damaged();
  const start = listOf(fieldOf(index, 'offset')).filter(isSize).join();
  const isTransformed = listOf(fieldOf(place, 'transform_descriptors')).length > 0;
  return { name, start, file, offset, length, isTransformed };
}

async function load(
  item: Item,
  file: ByteSource | undefined,
  context: OpenContext,
): Promise<Loaded> {
  const failed = (failure: string): Loaded => ({ tensors: [], failure });
  if (!file) return failed(`Part of it is in ${item.file}, which is missing.`);
  if (item.offset + item.length > file.size) return failed(`${item.file} ends before it does.`);
  if (item.isTransformed) return failed('It was saved through an extension, such as compression.');
  try {
    const zip = await Zip.open(partOf(file, item.offset, item.length), context.signal);
    const { value, storages } = await loadArchive(zip, context);
    const { tensors, details } = walk(new Map([[item.name, value]]));
    return { tensors: await describeAll(tensors, storages), rest: details.get(item.name) };
  } catch (error) {
    if (isCancelled(error)) throw error;
    return failed(`Its part of ${item.file} cannot be read. ${toScopeError(error).message}`);
  }
}

function dtypeOf(metadata: Py): string {
  const properties = fieldOf(metadata, 'properties');
  const state = properties instanceof PyObject ? properties.state : null;
  return torchType(nameOf(fieldOf(properties, 'dtype') ?? listOf(state)[0]));
}

function joinChunks(
  { name, dtype, shape }: Omit<TensorDraft, 'values'>,
  metadata: Py,
  chunkAt: (start: string) => (Loaded & Pick<Item, 'file'>) | undefined,
): Values {
  if (!isDType(dtype)) return unknownType(dtype);
  const pieces = new Map<string, Piece>();
  let bigEndian: boolean | undefined;
  for (const chunk of listOf(fieldOf(metadata, 'chunks'))) {
    const box: Box = {
      start: checkedShape(fieldOf(chunk, 'offsets'), name),
      shape: checkedShape(fieldOf(chunk, 'sizes'), name),
    };
    if (countOf(box.shape) === 0) continue;
    const loaded = chunkAt(box.start.join());
    if (loaded?.failure) return unreadable(loaded.failure);
    const values = loaded?.tensors[0]?.values;
    if (values && values.kind !== 'dense') return values;
    const piece = values?.pieces[0];
    const isInside =
      box.shape.length === shape.length &&
      shape.every((size, axis) => (box.start[axis] ?? NaN) + (box.shape[axis] ?? NaN) <= size);
    if (
      !loaded ||
      !piece ||
      values.dtype !== dtype ||
      !sameShape(piece.shape, box.shape) ||
      !isInside
    )
      return unreadable('One of its chunks is not as the metadata describes it.');
    pieces.set(box.start.join(), { ...piece, ...box, rank: rankOfFile(loaded.file) });
    bigEndian = values.bigEndian;
  }
  const covered = [...pieces.values()].reduce((sum, piece) => sum + countOf(piece.shape), 0);
  if (covered !== countOf(shape)) return unreadable('Its chunks do not cover it exactly.');
  return { kind: 'dense', dtype, pieces: [...pieces.values()], bigEndian };
}

function problemsOf(
  file: string,
  source: ByteSource | undefined,
  items: readonly Item[],
): Problem[] {
  const names = (some: readonly Item[]): string[] => [...new Set(some.map(({ name }) => name))];
  if (!source) {
    const rank = rankOfFile(file);
    const message =
      `${file}${rank === undefined ? '' : `, which rank ${rank} wrote,`} is missing, and with it ` +
      `parts of ${plural(names(items).length, 'entry', 'entries')}. Copy it from that rank’s machine into this folder.`;
    return [{ kind: 'missing-shard', message }];
  }
  const cut = items.filter(({ offset, length }) => offset + length > source.size);
  const end = cut.reduce((most, { offset, length }) => Math.max(most, offset + length), 0);
  const message = `${file} is truncated: it is ${plural(end - source.size, 'byte')} short. Copy it again.`;
  return names(cut).map((tensor) => ({ kind: 'truncated', message, tensor }));
}

export async function openDistributed(metadata: Py, context: OpenContext): Promise<Contents> {
  const items = entriesOf(fieldOf(metadata, 'storage_data')).map(itemOf);
  const byFile = groupBy(items, ({ file }) => file);
  const sources = new Map([...byFile.keys()].map((file) => [file, context.sibling(file)]));
  // In the order of their bytes, so that one read serves the end of a chunk and the start of the next.
  const inOrder = [...byFile.values()].flatMap((some) => some.sort((a, b) => a.offset - b.offset));
  const loaded = await mapConcurrently(inOrder, READS_AT_ONCE, async (item) => ({
    ...item,
    ...(await load(item, sources.get(item.file), context)),
  }));
  const byName = groupBy(loaded, ({ name }) => name);

  const tensors: TensorDraft[] = [];
  const details = new Map<string, Detail>();
  for (const [name, entry] of entriesOf(fieldOf(metadata, 'state_dict_metadata'))) {
    if (typeof name !== 'string') throw damaged();
    const chunks = byName.get(name) ?? [];
    if (nameOf(entry).endsWith('.TensorStorageMetadata')) {
      const byStart = new Map(chunks.map((chunk) => [chunk.start, chunk]));
      const tensor = {
        name,
        dtype: dtypeOf(entry),
        shape: checkedShape(fieldOf(entry, 'size'), name),
      };
      tensors.push({ ...tensor, values: joinChunks(tensor, entry, (start) => byStart.get(start)) });
    } else if (chunks[0]) {
      const { rest = chunks[0].failure, tensors: inner } = chunks[0];
      if (rest !== undefined) details.set(name, rest);
      for (const tensor of inner) tensors.push(tensor);
    }
  }

  const lost = new Set(
    tensors.flatMap(({ name, values }) => (values.kind === 'dense' ? [] : name)),
  );
  const problems = [...byFile]
    .flatMap(([file, some]) => problemsOf(file, sources.get(file), some))
    .map((problem) =>
      lost.has(problem.tensor ?? '') ? problem : { ...problem, tensor: undefined },
    );
  const writers = { kind: 'ranks', ranks: ranksOf(sources, context.path) } as const;
  const progress = await progressFrom(details, tensors, context.signal);
  return {
    format: 'PyTorch distributed checkpoint',
    checkpoints: [{ tensors, details, problems, writers, ...progress }],
  };
}
