// What `.zarray` (zarr 2) and `zarr.json` (zarr 3) say of an array.
import { numpyType, typeNamed } from '../../formats/numpy-dtypes';
import { checkedShape } from '../../formats/stored';
import { fieldAt, listAt, textAt, type Detail } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import type { ChunkedValues, Shape } from '../../model/tensor';

export interface ZarrArray {
  readonly dtype: string;
  readonly shape: Shape;
  /** The box that one key holds. */
  readonly keyShape: Shape;
  /** Of the key, after the array's name, of the box at a place in the grid. */
  keyOf(place: readonly number[]): string;
  /** Where a key holds several chunks and an index of them. */
  readonly shards?: { readonly isIndexFirst: boolean; readonly hasChecksum: boolean };
  readonly chunkShape: Shape;
  readonly codec: ChunkedValues['codec'];
  readonly bigEndian: boolean;
  readonly isColumnMajor?: boolean;
  readonly fill: Detail | undefined;
  /** What it uses that is not read. */
  readonly unsupported?: string;
}

type Coding = Pick<ZarrArray, 'codec' | 'unsupported'>;

function codingOf([name = '', ...more]: readonly string[]): Coding {
  if (more.length === 0 && (name === 'zstd' || name === 'gzip')) return { codec: name };
  return { codec: 'raw', ...(name && { unsupported: [name, ...more].join(' and ') }) };
}

function gridShape(sizes: Detail | undefined, shape: Shape, name: string): Shape {
  const own = checkedShape(sizes, name);
  if (own.length === shape.length && !own.includes(0)) return own;
  throw new ScopeError('malformed', `The chunks of “${name}” have an impossible shape.`);
}

export function zarr2(json: Detail, name: string): ZarrArray {
  const shape = checkedShape(fieldAt(json, 'shape'), name);
  const chunkShape = gridShape(fieldAt(json, 'chunks'), shape, name);
  const type = textAt(json, 'dtype') || 'record';
  const codecs = [...listAt(json, 'filters'), fieldAt(json, 'compressor') ?? []].flat();
  const separator = textAt(json, 'dimension_separator') || '.';
  return {
    ...(/^[<>|]/.test(type) ? numpyType(type) : { dtype: typeNamed(type), bigEndian: false }),
    ...codingOf(codecs.map((codec) => textAt(codec, 'id') || 'a codec without a name')),
    shape,
    keyShape: chunkShape,
    keyOf: (place) => place.join(separator) || '0',
    chunkShape,
    isColumnMajor: textAt(json, 'order') === 'F' && shape.length > 1,
    fill: fieldAt(json, 'fill_value'),
  };
}

const codecName = (codec: Detail): string =>
  textAt(codec) || textAt(codec, 'name') || 'a codec without a name';

export function zarr3(json: Detail, name: string): ZarrArray {
  const shape = checkedShape(fieldAt(json, 'shape'), name);
  const keyShape = gridShape(
    fieldAt(json, 'chunk_grid', 'configuration', 'chunk_shape'),
    shape,
    name,
  );
  const outer = listAt(json, 'codecs');
  const isSharded = outer.length === 1 && codecName(outer[0]!) === 'sharding_indexed';
  const sharding = isSharded ? fieldAt(outer[0], 'configuration') : undefined;
  const codecs = isSharded ? listAt(sharding, 'codecs') : outer;
  const chunkShape = isSharded
    ? gridShape(fieldAt(sharding, 'chunk_shape'), shape, name)
    : keyShape;
  if (keyShape.some((size, axis) => size % chunkShape[axis]! !== 0))
    throw new ScopeError('malformed', `The chunks of “${name}” do not divide its shards.`);
  const indexCodecs = listAt(sharding, 'index_codecs').map(codecName);
  const isOldKeys = textAt(json, 'chunk_key_encoding', 'name') === 'v2';
  const separator =
    textAt(json, 'chunk_key_encoding', 'configuration', 'separator') || (isOldKeys ? '.' : '/');
  return {
    dtype: typeNamed(textAt(json, 'data_type') || 'record'),
    ...codingOf(codecs.map(codecName).filter((codec) => codec !== 'bytes')),
    shape,
    keyShape,
    keyOf: (place) => [...(isOldKeys ? [] : ['c']), ...place].join(separator) || '0',
    ...(isSharded && {
      shards: {
        isIndexFirst: textAt(sharding, 'index_location') === 'start',
        hasChecksum: indexCodecs.includes('crc32c'),
      },
    }),
    chunkShape,
    bigEndian: codecs.some((codec) => textAt(codec, 'configuration', 'endian') === 'big'),
    fill: fieldAt(json, 'fill_value'),
  };
}
