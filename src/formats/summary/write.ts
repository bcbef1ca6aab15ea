import { checkpointsOf, type Catalog } from '../../model/checkpoint';
import type { DType } from '../../model/dtypes';
import type { Finding } from '../../model/finding';
import { statisticsOf, type Measurements } from '../../model/measurements';
import type { Portrait } from '../../model/portrait';
import { hasValues, type Box, type Tensor } from '../../model/tensor';
import { OriginTable } from './origins';
import { pack } from './packing';
import { FORMAT, VERSION, type StoredSummary, type StoredTensor } from './schema';

/** The values of a small tensor: row-major, little-endian bytes for each of its pieces. */
export interface KeptValues {
  readonly dtype: DType;
  readonly pieces: readonly (Box & { readonly rank?: number; readonly bytes: Uint8Array })[];
}

export interface SummaryParts {
  readonly catalog: Catalog;
  readonly measurements: Measurements;
  readonly findings?: readonly Finding[];
  /** These two go by tensor id. */
  readonly portraits?: ReadonlyMap<string, Portrait>;
  readonly kept?: ReadonlyMap<string, KeptValues>;
  /** The paths, from the summary's folder, of the files that will lie there, by origin id. */
  readonly files?: ReadonlyMap<string, string>;
  /** For the command's server: tensors keep their ids, and leave out what the page can ask for. */
  readonly served?: boolean;
}

const LEFT_OUT = 'This summary holds its statistics and an overview, but not its values.';

function withEntries(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Map) return { entries: [...value].map(withEntries) };
  if (Array.isArray(value)) return value.map(withEntries);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withEntries(field)]));
}

class Writer {
  readonly origins: OriginTable;
  readonly portraits: StoredSummary['portraits'] = [];
  private readonly portraitPlaces = new Map<object, number>();
  private readonly numbers: ReadonlyMap<string, number>;
  private readonly deltas = new Map<string, NonNullable<StoredTensor['deltas']>>();
  private readonly keptBytes: Uint8Array[] = [];
  private keptLength = 0;

  constructor(private readonly parts: SummaryParts) {
    this.origins = new OriginTable(parts.files ?? new Map());
    this.origins.add({ kind: 'bytes', bytes: new Uint8Array() });
    const tensors = checkpointsOf(parts.catalog).flatMap((checkpoint) => checkpoint.tensors);
    this.numbers = new Map(tensors.map(({ id }, number) => [id, number]));
    for (const [key, delta] of parts.measurements.deltas) {
      const [before, after] = key.split('>').map((id) => this.numbers.get(id));
      const [earlier, later] = [tensors[before ?? -1], tensors[after ?? -1]];
      if (before === undefined || !earlier || !later) continue;
      if (parts.served && hasValues(earlier) && hasValues(later)) continue;
      const { changedElements, maxAbs, relL2, cosine, distance, normBefore } = delta;
      const list = this.deltas.get(later.id) ?? [];
      list.push([before, changedElements, maxAbs, relL2, cosine, distance, normBefore]);
      this.deltas.set(later.id, list);
    }
  }

  tensor(tensor: Tensor): StoredTensor {
    const { id, name, dtype, shape, role, alias, shapeless } = tensor;
    const { measurements, served, portraits } = this.parts;
    const known = served && hasValues(tensor) ? undefined : statisticsOf(measurements, tensor);
    const portrait = portraits?.get(id) ?? tensor.portrait;
    const before = portrait?.change && this.numbers.get(portrait.change.before);
    return {
      id: served ? id : undefined,
      name,
      dtype,
      shape: [...shape],
      role,
      alias,
      shapeless,
      values: this.values(tensor),
      statistics: known && [
        known.nan,
        known.posInf,
        known.negInf,
        known.zeros,
        known.min,
        known.max,
        known.mean,
        known.std,
        known.l2,
        [...known.head],
      ],
      deltas: this.deltas.get(id),
      failure: measurements.failures.get(id),
      portrait: portrait && this.placeOf(portrait),
      change:
        portrait?.change && before !== undefined
          ? [before, this.placeOf(portrait.change.portrait)]
          : undefined,
    };
  }

  /** Call once all tensors are written. */
  finishKept(): void {
    const bytes = new Uint8Array(this.keptLength);
    let offset = 0;
    for (const part of this.keptBytes) {
      bytes.set(part, offset);
      offset += part.length;
    }
    this.origins.stored[0] = { kind: 'bytes', bytes };
  }

  /** A tensor that does not change has one portrait for the whole run. */
  private placeOf({ histogram, overview }: Portrait): number {
    const key = histogram ?? overview ?? this;
    let place = this.portraitPlaces.get(key);
    if (place === undefined) {
      place =
        this.portraits.push({ histogram, overview } as StoredSummary['portraits'][number]) - 1;
      this.portraitPlaces.set(key, place);
    }
    return place;
  }

  private values({ id, values }: Tensor): StoredTensor['values'] {
    type Stored = StoredTensor['values'];
    if (values.kind === 'absent' || values.kind === 'unreadable') return values as Stored;
    const kept = this.parts.kept?.get(id);
    if (kept) {
      const pieces = kept.pieces.map(({ bytes, ...box }) => {
        const offset = this.keptLength;
        this.keptBytes.push(bytes);
        this.keptLength += bytes.length;
        return { ...box, origin: 0, offset };
      });
      return { kind: 'dense', dtype: kept.dtype, pieces } as Stored;
    }
    const reason = this.parts.measurements.failures.get(id) ?? LEFT_OUT;
    if (values.kind !== 'dense') return { kind: 'absent', reason, summarised: true };
    const pieces = values.pieces.map((piece) => ({
      ...piece,
      origin: this.origins.placeOf(piece.origin),
    }));
    if (pieces.every(({ origin }) => origin !== undefined)) return { ...values, pieces } as Stored;
    const ranked = pieces.flatMap(({ start, shape, rank }) =>
      rank === undefined ? [] : { start, shape, rank },
    );
    const boxes = ranked.length > 0 ? ranked : undefined;
    return { kind: 'absent', reason, summarised: true, pieces: boxes } as Stored;
  }
}

export function writeSummary(parts: SummaryParts): Uint8Array<ArrayBuffer> {
  const { catalog, findings } = parts;
  const writer = new Writer(parts);
  const runs = catalog.runs.map(({ name, checkpoints }) => ({
    name,
    checkpoints: checkpoints.map(({ tensors, unread, ...rest }) => ({
      ...(withEntries(rest) as object),
      ...(unread && { unread: unread.map(({ name, what }) => ({ name, what })) }),
      tensors: tensors.map((tensor) => writer.tensor(tensor)),
    })),
  }));
  writer.finishKept();
  return pack({
    format: FORMAT,
    version: VERSION,
    ...catalog,
    runs,
    findings,
    origins: writer.origins.stored,
    portraits: writer.portraits,
  });
}
