// One item of an Orbax checkpoint: a tree of arrays, in OCDBT or as zarr folders.
import { mapConcurrently } from '../../bytes/concurrently';
import { sourceOf } from '../../bytes/sources';
import { parseJson } from '../../encodings/json';
import type { TensorDraft } from '../../formats/format';
import { folderOf, nameOf } from '../../formats/paths';
import { unreadable } from '../../formats/stored';
import type { Problem } from '../../model/checkpoint';
import {
  fieldAt,
  isDetailList,
  isDetailMap,
  listAt,
  textAt,
  type Detail,
} from '../../model/detail';
import { isCancelled, toScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import { plural } from '../../model/wording';
import { readJson, within } from '../claims';
import type { DataFiles } from '../data-files';
import type { LayoutContext } from '../layout';
import { ChunkFinder } from './chunks';
import { MANIFEST_NAME, readOcdbt, type Store } from './ocdbt';
import { zarr2, zarr3 } from './zarr';

export interface Item {
  readonly folder: string;
  /** Its files, by their paths from its folder. */
  readonly names: readonly string[];
  /** Stands before the names of its tensors. */
  readonly prefix: string;
}

export interface Tree {
  readonly tensors: readonly TensorDraft[];
  readonly details: ReadonlyMap<string, Detail>;
  readonly problems: readonly Problem[];
  /** The ids of the devices that held it. */
  readonly devices: readonly number[];
}

const DESCRIPTIONS = ['.zarray', 'zarr.json'];
/** Older versions keep the tree, and its small values, in this MessagePack file. */
const AGGREGATE = 'checkpoint';
const PLACEHOLDER = 'PLACEHOLDER://';
const ARRAYS_AT_ONCE = 8;

/** A fault that spoils only a part of the checkpoint. */
export function faultOf(error: unknown): string {
  const { kind, message } = toScopeError(error);
  if (isCancelled(error) || kind === 'limit' || kind === 'internal') throw error;
  return message;
}

/** A key may hold a dot itself, so the name of a stored array is never split. */
function namesIn(metadata: Detail | undefined): [stored: string, name: string][] {
  const tree = fieldAt(metadata, 'tree_metadata');
  return [...(isDetailMap(tree) ? tree.values() : [])].flatMap((entry) => {
    const value = fieldAt(entry, 'value_metadata');
    if (fieldAt(value, 'skip_deserialize') || textAt(value, 'value_type') === 'string') return [];
    const keys = listAt(entry, 'key_metadata').map((key) => textAt(key, 'key'));
    return [[keys.join('.'), keys.join('/')]];
  });
}

function placeholdersIn(detail: Detail | undefined, path = ''): [stored: string, name: string][] {
  if (typeof detail === 'string')
    return detail.startsWith(PLACEHOLDER) ? [[detail.slice(PLACEHOLDER.length), path]] : [];
  const entries = isDetailMap(detail) || isDetailList(detail) ? [...detail.entries()] : [];
  return entries.flatMap(([key, inner]) => placeholdersIn(inner, within(path, String(key))));
}

/** Each sharding is JSON within a string, and most are the same. */
function devicesIn(shardings: Detail | undefined): number[] {
  const texts = new Set(
    [...(isDetailMap(shardings) ? shardings.values() : [])].map((text) => textAt(text)),
  );
  return [...texts].flatMap((text) =>
    [...text.matchAll(/"id": ?(\d+)/g)].map(([, id]) => Number(id)),
  );
}

export async function readTree(
  { folder, names, prefix }: Item,
  files: DataFiles,
  context: LayoutContext,
): Promise<Tree> {
  const problems: Problem[] = [];
  const json = (name: string): Promise<Detail | undefined> =>
    readJson(within(folder, name), context).catch((error: unknown) => {
      problems.push({
        kind: 'truncated',
        message: `${files.shown(within(folder, name))} cannot be read. ${faultOf(error)}`,
      });
      return undefined;
    });
  const [metadata, strings, shardings] = await Promise.all(
    ['_METADATA', '_strings.json', '_sharding'].map(json),
  );
  const aggregate = names.includes(AGGREGATE)
    ? (await context.open(within(folder, AGGREGATE)))?.draft
    : undefined;
  const isOcdbt =
    fieldAt(metadata, 'use_ocdbt') ?? names.some((name) => nameOf(name) === MANIFEST_NAME);
  const named = new Map([...placeholdersIn(aggregate?.details), ...namesIn(metadata)]);
  // A tree without arrays has no store.
  const store: Store =
    isOcdbt && (named.size > 0 || !metadata)
      ? await readOcdbt(folder, names, files, context)
      : {
          folder,
          values: new Map(names.map((name) => [name, { path: within(folder, name), offset: 0 }])),
        };
  if (store.loss && !files.hasLosses) problems.push({ kind: 'truncated', message: store.loss });
  if (isOcdbt && !aggregate && !names.includes('_METADATA'))
    files.locate(within(folder, '_METADATA'), 0, undefined);

  const described = new Map(
    [...store.values.keys()]
      .filter((key) => DESCRIPTIONS.includes(nameOf(key)))
      .map((key) => [folderOf(key), key]),
  );
  const arrays = [...new Set([...named.keys(), ...described.keys()])];
  checkLimit('tensors', arrays.length);
  const finder = new ChunkFinder(
    store,
    files,
    fieldAt(metadata, 'store_array_data_equal_to_fill_value') === true,
    context,
  );
  const undescribed: string[] = [];

  async function describe(stored: string): Promise<TensorDraft[]> {
    const name = within(prefix, named.get(stored) ?? stored);
    const lost = (reason: string): TensorDraft[] => [
      { name, dtype: 'unknown', shape: [], values: unreadable(reason) },
    ];
    const key = described.get(stored) ?? '';
    const value = store.values.get(key);
    if (!value) {
      if (!store.loss) undescribed.push(stored);
      // A host that lists no folders is asked for it.
      if (!isOcdbt)
        context.source(
          within(
            folder,
            `${stored}/${DESCRIPTIONS[Number(fieldAt(metadata, 'use_zarr3') === true)]}`,
          ),
        );
      return lost(store.loss ?? 'Its zarr description is missing.');
    }
    try {
      const span =
        'path' in value ? files.locate(value.path, value.offset, value.length, name) : undefined;
      if (span && 'kind' in span) return lost('Its zarr description is missing or cut off.');
      checkLimit('headerBytes', span?.length ?? 0);
      const description = parseJson(
        'bytes' in value
          ? value.bytes
          : await sourceOf(span!.origin).read(span!.offset, span!.length, context.signal),
      );
      if (textAt(description, 'node_type') === 'group') return [];
      const array = (key.endsWith('.zarray') ? zarr2 : zarr3)(description, name);
      return [
        {
          name,
          dtype: array.dtype,
          shape: array.shape,
          values: await finder.valuesOf(array, stored, name),
        },
      ];
    } catch (error) {
      const message = `${key} cannot be read. ${faultOf(error)}`;
      problems.push({ kind: 'truncated', message, tensor: name });
      return lost(message);
    }
  }

  const tensors = (await mapConcurrently(arrays, ARRAYS_AT_ONCE, describe)).flat();
  if (undescribed.length > 0) {
    const hint = isOcdbt
      ? ''
      : ' Its .zarray is a hidden file, which some ways of copying leave out.';
    const message = `The description of ${undescribed[0]} is missing, which with any others takes away ${plural(undescribed.length, 'array')}.${hint}`;
    problems.push({ kind: 'missing-shard', message });
  }
  const small = (aggregate?.tensors ?? []).map(({ name, dtype, shape, values }) => ({
    name: within(prefix, name),
    dtype,
    shape,
    values,
  }));
  const texts = [...(isDetailMap(strings) ? strings : [])];
  const plain = [...(aggregate?.details ?? [])].filter(
    ([, value]) => placeholdersIn(value).length === 0,
  );
  return {
    tensors: [...small, ...tensors],
    details: new Map([...plain, ...texts]),
    problems: [...problems, ...finder.problems],
    devices: devicesIn(shardings),
  };
}
