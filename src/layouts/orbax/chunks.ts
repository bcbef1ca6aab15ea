// From a zarr array's description to where each of its chunks lies.
import { crc32c } from '../../bytes/crc32c';
import { mapConcurrently } from '../../bytes/concurrently';
import { sourceOf } from '../../bytes/sources';
import { uint64At, viewOf } from '../../bytes/view';
import { unknownType, unreadable } from '../../formats/stored';
import type { Problem } from '../../model/checkpoint';
import { transposedOf } from '../../model/derived';
import type { Detail } from '../../model/detail';
import { bytesFor, DTYPES, isDType, type DType } from '../../model/dtypes';
import { checkLimit } from '../../model/limits';
import {
  countOf,
  rowMajorStrides,
  unravel,
  type Chunk,
  type Shape,
  type Values,
} from '../../model/tensor';
import { within } from '../claims';
import type { DataFiles } from '../data-files';
import type { LayoutContext } from '../layout';
import { withHolders } from '../tiling';
import { hostOf } from './hosts';
import type { Store } from './ocdbt';
import type { ZarrArray } from './zarr';

const INDEX_ENTRY_BYTES = 16;
const CHECKSUM_BYTES = 4;
const INDEXES_AT_ONCE = 8;

const gridOf = (shape: Shape, box: Shape): Shape =>
  shape.map((size, axis) => Math.ceil(size / box[axis]!));

/** The stored bytes of a fill value. Null for one that cannot be written here. */
function fillOf(
  fill: Detail | undefined,
  dtype: DType,
  bigEndian: boolean,
): number[] | undefined | null {
  if ([fill].flat().every((part) => !part)) return undefined;
  if (typeof fill === 'object' || (typeof fill === 'string' && !/^(NaN|-?Infinity)$/.test(fill)))
    return null;
  const view = new DataView(new ArrayBuffer(8));
  if (dtype === 'f64') view.setFloat64(0, Number(fill), true);
  else if (dtype === 'f32') view.setFloat32(0, Number(fill), true);
  else if (['int', 'bool'].includes(DTYPES[dtype].kind) && Number.isSafeInteger(Number(fill)))
    view.setBigInt64(0, BigInt(Number(fill)), true);
  else return null;
  const bytes = [...new Uint8Array(view.buffer, 0, bytesFor(dtype, 1))];
  return bigEndian ? bytes.reverse() : bytes;
}

export class ChunkFinder {
  readonly problems: Problem[] = [];
  private count = 0;

  constructor(
    private readonly store: Store,
    private readonly files: DataFiles,
    /** Whether chunks that hold only the fill value were written too, so that an absent one is lost. */
    private readonly isComplete: boolean,
    private readonly context: LayoutContext,
  ) {}

  /** `stored` is the array's name in the store, and `name` its tensor's. */
  async valuesOf(array: ZarrArray, stored: string, name: string): Promise<Values> {
    const { dtype, shape, keyShape, chunkShape, codec, bigEndian } = array;
    const [keyGrid, grid] = [gridOf(shape, keyShape), gridOf(shape, chunkShape)];
    checkLimit('chunks', (this.count += countOf(keyGrid) * countOf(gridOf(keyShape, chunkShape))));
    const keys = Array.from(
      { length: countOf(keyGrid) },
      (_, at) => `${stored}/${array.keyOf(unravel(at, keyGrid))}`,
    );
    const located = keys.map((key) => this.locate(key, name));
    const lost = located.find((span) => span !== null && 'kind' in span);
    if (lost) {
      const holders = keys.map((key, at) => {
        const start = unravel(at, keyGrid).map((index, axis) => index * keyShape[axis]!);
        const own = start.map((index, axis) => Math.min(keyShape[axis]!, shape[axis]! - index));
        return { start, shape: own, rank: this.hostOf(key) };
      });
      return withHolders(
        lost,
        holders.filter(({ rank }) => rank !== undefined),
      );
    }
    const absent = located.indexOf(null);
    if (absent >= 0 && this.store.loss) return unreadable(this.store.loss);
    if (absent >= 0 && this.isComplete)
      return this.spoil(
        'missing-shard',
        name,
        `The chunk ${keys[absent]} is missing. Copy the checkpoint again.`,
      );
    if (!isDType(dtype)) return unknownType(dtype);
    if (array.unsupported)
      return unreadable(`Its chunks are coded with ${array.unsupported}, which is not read.`);

    const chunks = await this.chunksIn(array, located as (Chunk | null)[], keyGrid, grid);
    const isWhole = (chunk: Chunk | null): boolean =>
      !chunk ||
      (codec === 'raw' ? chunk.length === bytesFor(dtype, countOf(chunkShape)) : chunk.length > 0);
    if (!chunks?.every(isWhole))
      return this.spoil(
        'truncated',
        name,
        `A chunk of ${stored} is truncated or damaged. Copy the checkpoint again.`,
      );
    const fill = chunks.includes(null) ? fillOf(array.fill, dtype, bigEndian) : undefined;
    if (fill === null)
      return unreadable('Some of its chunks are left to a fill value that is not read.');
    const values = {
      kind: 'chunked',
      dtype,
      chunkShape,
      chunks,
      codec,
      ...(fill && { fill }),
      ...(bigEndian && { bigEndian }),
    } as const;
    if (!array.isColumnMajor) return values;

    // Column-major chunks are the row-major chunks of the array's transpose.
    const [turned, strides] = [grid.toReversed(), rowMajorStrides(grid).reverse()];
    const from = (at: number): number =>
      unravel(at, turned).reduce((sum, index, axis) => sum + index * strides[axis]!, 0);
    const held = {
      ...values,
      chunkShape: chunkShape.toReversed(),
      chunks: chunks.map((_, at) => chunks[from(at)]!),
    };
    const axes = shape.map((_, axis) => shape.length - 1 - axis);
    return transposedOf(
      { id: '', name, role: 'weight', dtype, shape: shape.toReversed(), values: held },
      axes,
    ).values;
  }

  private spoil(kind: Problem['kind'], tensor: string, message: string): Values {
    this.problems.push({ kind, message, tensor });
    return unreadable(message);
  }

  private hostOf(key: string): number | undefined {
    const value = this.store.values.get(key);
    return value && 'path' in value ? hostOf(value.path) : undefined;
  }

  private locate(key: string, tensor: string): Chunk | Values | null {
    const value = this.store.values.get(key);
    const { folder } = this.store;
    // A host that lists no folders is asked for it.
    if (!value && folder !== undefined) this.context.source(within(folder, key));
    if (!value) return null;
    if ('path' in value) {
      const span = this.files.locate(value.path, value.offset, value.length, tensor);
      return 'kind' in span ? span : { ...span, rank: hostOf(value.path) };
    }
    return { origin: value.origin, offset: value.offset, length: value.bytes.length };
  }

  /** In the order of `grid`. Undefined where the index of a shard is damaged. */
  private async chunksIn(
    array: ZarrArray,
    spans: readonly (Chunk | null)[],
    keyGrid: Shape,
    grid: Shape,
  ): Promise<(Chunk | null)[] | undefined> {
    if (!array.shards) return [...spans];
    const inner = gridOf(array.keyShape, array.chunkShape);
    const indexes = await mapConcurrently(spans, INDEXES_AT_ONCE, async (span) =>
      span ? this.indexIn(span, countOf(inner), array) : [],
    );
    if (indexes.includes(undefined)) return undefined;
    const [keyStrides, innerStrides] = [rowMajorStrides(keyGrid), rowMajorStrides(inner)];
    return Array.from({ length: countOf(grid) }, (_, at) => {
      let [key, within] = [0, 0];
      unravel(at, grid).forEach((index, axis) => {
        key += Math.floor(index / inner[axis]!) * keyStrides[axis]!;
        within += (index % inner[axis]!) * innerStrides[axis]!;
      });
      return indexes[key]![within] ?? null;
    });
  }

  private async indexIn(
    { origin, offset, length, rank }: Chunk,
    count: number,
    { shards }: ZarrArray,
  ): Promise<(Chunk | null)[] | undefined> {
    const listBytes = count * INDEX_ENTRY_BYTES;
    const dataBytes = length - listBytes - (shards?.hasChecksum ? CHECKSUM_BYTES : 0);
    if (dataBytes < 0) return undefined;
    // Within a data file a lone chunk is all that is not the index, which saves a read for each.
    if (count === 1 && dataBytes > 0 && length < origin.size && !shards?.isIndexFirst)
      return [{ origin, offset, length: dataBytes, rank }];
    await this.context.progress(0);
    const start = offset + (shards?.isIndexFirst ? 0 : dataBytes);
    const index = await sourceOf(origin).read(start, length - dataBytes, this.context.signal);
    const view = viewOf(index);
    if (
      shards?.hasChecksum &&
      crc32c(index.subarray(0, listBytes)) !== view.getUint32(listBytes, true)
    )
      return undefined;
    const chunks = Array.from({ length: count }, (_, at) => {
      const [from, size] = [
        uint64At(view, at * INDEX_ENTRY_BYTES),
        uint64At(view, at * INDEX_ENTRY_BYTES + 8),
      ];
      return from >= 2 ** 63 ? null : { origin, offset: offset + from, length: size, rank };
    });
    return chunks.every((chunk) => !chunk || chunk.offset + chunk.length <= offset + length)
      ? chunks
      : undefined;
  }
}
