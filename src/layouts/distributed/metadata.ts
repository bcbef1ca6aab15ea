// The pickled `Metadata` of a distributed checkpoint.
import { fieldOf, isDict, listOf, nameOf, PyObject, type Py } from '../../encodings/pickle-values';
import { checkedShape, isSize } from '../../formats/stored';
import { torchType } from '../../formats/torch/dtypes';
import { ScopeError } from '../../model/errors';
import type { Box, Shape } from '../../model/tensor';

/** A key of the state dict: a tensor in chunks, or any other value. */
export interface Entry {
  readonly name: string;
  readonly tensor?: {
    readonly dtype: string;
    readonly shape: Shape;
    readonly chunks: readonly Box[];
  };
}

/** Where a chunk or another value lies. */
export interface Item {
  readonly name: string;
  /** Its chunk's first index, joined by commas. */
  readonly start: string;
  readonly file: string;
  readonly offset: number;
  readonly length: number;
  readonly isTransformed: boolean;
}

const damaged = (): ScopeError =>
  new ScopeError('malformed', 'It is not laid out as a distributed checkpoint’s metadata is.');

function pairsOf(dict: Py | undefined): [Py, Py][] {
  if (!isDict(dict)) throw damaged();
  return [...dict];
}

export const itemsIn = (metadata: Py): Item[] =>
  pairsOf(fieldOf(metadata, 'storage_data')).map(([index, place]) => {
    const [name, file] = [fieldOf(index, 'fqn'), fieldOf(place, 'relative_path')];
    const [offset, length] = [fieldOf(place, 'offset'), fieldOf(place, 'length')];
    if (typeof name !== 'string' || typeof file !== 'string' || !isSize(offset) || !isSize(length))
      throw damaged();
    const start = listOf(fieldOf(index, 'offset')).filter(isSize).join();
    const isTransformed = listOf(fieldOf(place, 'transform_descriptors')).length > 0;
    return { name, start, file, offset, length, isTransformed };
  });

function dtypeOf(entry: Py): string {
  const properties = fieldOf(entry, 'properties');
  const state = properties instanceof PyObject ? properties.state : null;
  return torchType(nameOf(fieldOf(properties, 'dtype') ?? listOf(state)[0]));
}

export const entriesIn = (metadata: Py): Entry[] =>
  pairsOf(fieldOf(metadata, 'state_dict_metadata')).map(([name, entry]) => {
    if (typeof name !== 'string') throw damaged();
    if (!nameOf(entry).endsWith('.TensorStorageMetadata')) return { name };
    const chunks = listOf(fieldOf(entry, 'chunks')).map((chunk) => ({
      start: checkedShape(fieldOf(chunk, 'offsets'), name),
      shape: checkedShape(fieldOf(chunk, 'sizes'), name),
    }));
    const shape = checkedShape(fieldOf(entry, 'size'), name);
    return { name, tensor: { dtype: dtypeOf(entry), shape, chunks } };
  });
