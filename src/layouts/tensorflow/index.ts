// A TensorFlow checkpoint, `PREFIX.index` with its data files, alone or as a SavedModel's variables.
import { joinedOrigin, unsliced } from '../../bytes/joined';
import { hasMagic } from '../../bytes/view';
import { endsAsTable, FOOTER_BYTES } from '../../encodings/leveldb-table';
import type { TensorDraft } from '../../formats/format';
import { folderOf, nameOf } from '../../formats/paths';
import { progressFrom } from '../../formats/progress';
import { roleOf } from '../../formats/roles';
import { isSize, unknownType, unreadable } from '../../formats/stored';
import type { Unread } from '../../model/checkpoint';
import type { Member } from '../../model/checksums';
import { bytesFor, isDType } from '../../model/dtypes';
import { ScopeError } from '../../model/errors';
import { countOf, denseValues, type Role, type Values } from '../../model/tensor';
import { claimsBy, within } from '../claims';
import { DataFiles } from '../data-files';
import type { Layout, Save } from '../layout';
import { tiledValues } from '../tiling';
import { readBundle, type Bundle, type Slice, type Variable } from './bundle';

const DATA = /\.data-\d{5}-of-\d{5}$/;
const PART = /\.(index|meta|data-\d{5}-of-\d{5})$/;
const SAVED_MODEL = /^(saved_model\.pb(txt)?|fingerprint\.pb|keras_metadata\.pb)$/;
const VARIABLES = 'variables/variables';
const SLOT = '/.OPTIMIZER_SLOT/';
/** As TensorFlow 1's optimizers name their slots and their counters. */
const OLD_SLOT =
  /^(.+)\/(Adam|Momentum|RMSProp|Adagrad|Adadelta|Ftrl|adam_[mv])(_\d+)?$|^beta[12]_power(_\d+)?$/;
const CALLS_TO_SAVE = 'save_counter';

/** A claim goes by its index, also where that is missing. */
export const claim: Layout['claim'] = (paths) => {
  const prefixes = new Set(
    paths
      .filter((path) => DATA.test(path) || path.endsWith('.index'))
      .map((path) => path.replace(PART, '')),
  );
  return claimsBy(paths, (path) => {
    if (SAVED_MODEL.test(nameOf(path))) return `${within(folderOf(path), VARIABLES)}.index`;
    const prefix = path.replace(PART, '');
    return prefix !== path && prefixes.has(prefix) ? `${prefix}.index` : undefined;
  });
};

function placeOf(name: string): { role: Role; slotOf?: string } {
  if (name.includes(SLOT)) return { role: 'optimizer', slotOf: name.split(SLOT)[0] };
  const old = OLD_SLOT.exec(name);
  if (old) return { role: 'optimizer', ...(old[1] && { slotOf: old[1] }) };
  const isCounter = name === CALLS_TO_SAVE || name.startsWith('keras_api/metrics/');
  return { role: isCounter ? 'state' : roleOf(name) };
}

function describe(
  variables: readonly Variable[],
  { shards, bigEndian }: Bundle,
  prefix: string,
  files: DataFiles,
): { tensors: TensorDraft[]; unread: Unread[]; crcs: Save['crcs'] } {
  const padded = (number: number): string => String(number).padStart(5, '0');
  const pathOf = ({ shard }: Slice): string =>
    `${prefix}.data-${padded(shard)}-of-${padded(shards)}`;
  const [tensors, unread]: [TensorDraft[], Unread[]] = [[], []];
  const crcs = new Map<string, { kind: 'crc32c'; members: Member[] }>();
  for (const { key, dtype, shape, slices } of variables) {
    const name = key.replace('/.ATTRIBUTES/VARIABLE_VALUE', '');
    const isListed = !['string', 'variant', 'resource'].includes(dtype);
    const spans = slices.map((slice) =>
      files.locate(pathOf(slice), slice.offset, slice.bytes, isListed ? name : undefined),
    );
    if (!isListed) {
      const origin = joinedOrigin(spans.filter((span) => 'origin' in span));
      if (dtype !== 'string') unread.push({ name, what: `a TensorFlow ${dtype}`, origin });
      continue;
    }
    for (const [at, slice] of slices.entries()) {
      const [span, path] = [spans[at]!, pathOf(slice)];
      if ('kind' in span || slice.crc === undefined) continue;
      if (!crcs.has(path)) crcs.set(path, { kind: 'crc32c', members: [] });
      crcs.get(path)!.members.push({ name, span: unsliced(span), expected: slice.crc });
    }
    const valuesIn = (slice: Slice, at: number): Values => {
      const span = spans[at]!;
      if ('kind' in span) return span;
      if (!isDType(dtype)) return unknownType(dtype);
      const fits =
        [...slice.start, ...slice.shape].every(isSize) &&
        slice.bytes === bytesFor(dtype, countOf(slice.shape));
      if (!fits) return unreadable('Its shape and its length in the index disagree.');
      return {
        ...denseValues(dtype, slice.shape, { origin: span.origin, offset: span.offset }),
        ...(bigEndian && { bigEndian }),
      };
    };
    const tiles = slices.map((slice, at) => ({ ...slice, values: valuesIn(slice, at) }));
    const values = isDType(dtype)
      ? tiledValues(dtype, shape, tiles)
      : (tiles[0]?.values ?? unknownType(dtype));
    tensors.push({ name, dtype, shape, values, ...placeOf(name) });
  }
  return { tensors, unread, crcs };
}

function withoutIndex(path: string, files: readonly string[]): ScopeError {
  const message = files.some((file) => DATA.test(file))
    ? `It is the index of a TensorFlow checkpoint, and it is missing, so ${nameOf(path).replace(PART, '')}.data-… cannot be read. Open the two together. If it is not there, the save did not finish.`
    : 'It is the index of a SavedModel’s variables, and it is missing. Open the model’s whole folder. Constants that are frozen into saved_model.pb are not read.';
  return new ScopeError('unavailable', message);
}

export const open: Layout['open'] = async ({ path, files }, context) => {
  const index = context.source(path);
  if (!index) throw withoutIndex(path, files);
  const tailBytes = Math.min(index.size, FOOTER_BYTES);
  if (!endsAsTable(await index.read(index.size - tailBytes, tailBytes, context.signal))) {
    // Other programs write an `.index` too, and a Git LFS pointer gets its own message.
    const head = await index.read(0, tailBytes, context.signal);
    if (files.length === 1 || hasMagic(head, 'version https://git-lfs')) return [];
    throw new ScopeError(
      'truncated',
      'It is the index of a TensorFlow checkpoint, and it is truncated. Download or save it again.',
    );
  }
  const prefix = path.replace(PART, '');
  const bundle = await readBundle(index, context);
  const data = new DataFiles(context, folderOf(path));
  const { tensors, unread, crcs } = describe(bundle.variables, bundle, prefix, data);
  const graph = files.find(
    (file) => nameOf(file).startsWith('saved_model.') || file.endsWith('.meta'),
  );
  if (graph) {
    const name = graph.endsWith('.meta') ? '.meta' : nameOf(graph);
    unread.push({
      name,
      what: 'a graph, which may hold constants',
      origin: context.source(graph)?.origin,
    });
  }
  const progress = await progressFrom(new Map(), tensors, context.signal);
  const isSavedModel = `/${prefix}`.endsWith(`/${VARIABLES}`) && prefix !== VARIABLES;
  const save: Save = {
    kind: 'save',
    path: isSavedModel ? folderOf(folderOf(prefix)) : path,
    isFolder: isSavedModel,
    files: [path, ...files.filter((file) => file !== path)],
    format: isSavedModel ? 'TensorFlow SavedModel' : 'TensorFlow checkpoint',
    draft: { tensors, unread, problems: data.problems(), ...progress },
    crcs,
  };
  return [save];
};
