import { sharedStorageIn } from '../../catalog/architecture/tied';
import { explain } from '../../compare/relation';
import { storedKeyOf } from '../../formats/summary/derived-keys';
import { storedDiagnosis } from '../../formats/summary/diagnosis';
import {
  fieldsIn,
  storedDelta,
  storedStatistics,
  type StoredDelta,
  type StoredStatistics,
} from '../../formats/summary/figures';
import { OriginTable } from '../../formats/summary/origins';
import { pack } from '../../formats/summary/packing';
import * as schema from '../../formats/summary/schema';
import type { StoredPart, StoredSummary, StoredTensor } from '../../formats/summary/schema';
import {
  checkpointsOf,
  everyTensorOf,
  type Catalog,
  type Checkpoint,
} from '../../model/checkpoint';
import type { DType } from '../../model/dtypes';
import type { Diagnosis } from '../../model/finding';
import {
  statisticsOf,
  type Delta,
  type MeasurementTables,
  type Statistics,
} from '../../model/measurements';
import type { Portrait } from '../../model/portrait';
import { type Box, type Tensor } from '../../model/tensor';
import { Redactor } from '../privacy/redactor';
import {
  pooledDelta,
  pooledDetails,
  pooledGraph,
  pooledPortrait,
  pooledStatistics,
} from '../privacy/values';
import { denseOf } from '../../values/pieces';

/** The values of a small tensor: row-major, little-endian bytes for each of its pieces. */
export interface KeptValues {
  readonly dtype: DType;
  readonly pieces: readonly (Box & { readonly rank?: number; readonly bytes: Uint8Array })[];
}

export interface SummaryParts {
  readonly catalog: Catalog;
  readonly measurements: MeasurementTables;
  readonly diagnosis?: Diagnosis;
  /** Without it, nothing is written from which weights or tokens could be rebuilt. */
  readonly withValues?: boolean;
  /** The user's home folder, where that is known. */
  readonly home?: string;
  /** These two go by tensor id. */
  readonly portraits?: ReadonlyMap<string, Portrait>;
  readonly kept?: ReadonlyMap<string, KeptValues>;
  /** The paths, from the summary's folder, of the files that will lie there, by origin id. */
  readonly files?: ReadonlyMap<string, string>;
}

export interface Summary {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The credentials and the like that it does not hold. */
  readonly leftOut: readonly string[];
}

const LEFT_OUT = 'This summary holds figures about it, but not its values.';

function withEntries(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Float64Array) return new Uint8Array(value.slice().buffer);
  if (value instanceof Map) return { entries: [...value].map(withEntries) };
  if (Array.isArray(value)) return value.map(withEntries);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withEntries(field)]));
}

class Writer {
  readonly origins: OriginTable;
  readonly portraits: StoredSummary['portraits'] = [];
  readonly derived: StoredSummary['derived'] = [];
  readonly redactor: Redactor;
  private readonly portraitPlaces = new Map<object, number>();
  private readonly numbers: ReadonlyMap<string, number>;
  private readonly deltas = new Map<string, NonNullable<StoredTensor['deltas']>>();
  private readonly keptBytes: Uint8Array[] = [];
  private keptLength = 0;

  constructor(private readonly parts: SummaryParts) {
    const { catalog, measurements, files, home } = parts;
    this.redactor = new Redactor(catalog, home);
    this.origins = new OriginTable(files ?? new Map());
    this.origins.add({ kind: 'bytes', bytes: new Uint8Array() });
    const tensors = checkpointsOf(catalog).flatMap(everyTensorOf);
    this.numbers = new Map(tensors.map(({ id }, number) => [id, number]));
    const addDerived = (id: string, figures: (of: Tensor) => object): void => {
      const key = storedKeyOf(id, this.numbers);
      const of = tensors[key?.findLast((part) => typeof part === 'number') ?? -1];
      if (key && of) this.derived.push({ key, ...figures(of) });
    };

    for (const [id, known] of measurements.statistics)
      if (!this.numbers.has(id))
        addDerived(id, (of) => ({ statistics: this.statistics(of, known) }));
    for (const [key, known] of measurements.deltas) {
      const [before, after] = key.split('>').map((id) => this.numbers.get(id));
      const [earlier, later] = [tensors[before ?? -1], tensors[after ?? -1]];
      if (before === undefined || !earlier || !later)
        addDerived(key, (of) => ({ delta: this.delta(0, of, known) }));
      else {
        // It takes the samples to tell that a tensor was only scaled.
        const { factor } =
          (known.changedElements > 0 && explain(earlier, later, known, measurements)) || {};
        const list = this.deltas.get(later.id) ?? [];
        this.deltas.set(later.id, [...list, this.delta(before, later, { ...known, factor })]);
      }
    }
  }

  checkpoint({ tensors, replicas, unread, ...rest }: Checkpoint): object {
    const { details, graph } = rest;
    const described = fieldsIn(schema.checkpoint, {
      ...rest,
      unread: unread?.map(({ name, what }) => ({ name, what })),
      ...(!this.parts.withValues && {
        details: pooledDetails(details),
        graph: graph && pooledGraph(graph),
      }),
    });
    const stored = (list: readonly Tensor[]): object[] =>
      list.map((one) => this.tensor(one, sharedStorageIn(list).get(one)?.name));
    return {
      ...(this.plain(described) as object),
      tensors: stored(tensors),
      replicas: replicas?.map(({ rank, tensors }) => ({ rank, tensors: stored(tensors) })),
    };
  }

  /** All text but a tensor's own goes through here. */
  plain(data: unknown): unknown {
    return withEntries(this.redactor.all(data));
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

  private tensor(tensor: Tensor, sharesWith?: string): StoredTensor {
    const { id, role, alias, slotOf, shapeless, masked, quantised } = tensor;
    const { measurements, portraits } = this.parts;
    const known = statisticsOf(measurements, tensor);
    const portrait = portraits?.get(id) ?? tensor.portrait;
    const changes = portrait?.changes?.flatMap((change): [number, number][] => {
      const [before, place] = [
        this.numbers.get(change.before),
        this.placeOf(tensor, change.portrait),
      ];
      return before === undefined || place === undefined ? [] : [[before, place]];
    });
    return {
      ...this.part(tensor),
      ...this.redactor.all({ alias, slotOf, sharesWith, failure: measurements.failures.get(id) }),
      role,
      shapeless,
      masked,
      quantised: quantised && {
        scheme: quantised.scheme,
        parts: quantised.parts.map((part) => this.part(part)),
      },
      statistics: known && this.statistics(tensor, known),
      deltas: this.deltas.get(id),
      portrait: portrait && this.placeOf(tensor, portrait),
      changes: changes?.length ? changes : undefined,
    };
  }

  private part(tensor: Tensor): StoredPart {
    const { name, dtype, shape } = tensor;
    const values = this.values(tensor);
    return {
      ...this.redactor.all({ name, dtype }),
      shape: [...shape],
      values:
        'reason' in values ? { ...values, reason: this.redactor.text(values.reason) } : values,
    };
  }

  private statistics(tensor: Tensor, known: Statistics): StoredStatistics {
    return storedStatistics(this.parts.withValues ? known : pooledStatistics(tensor, known));
  }

  private delta(before: number, tensor: Tensor, known: Delta): StoredDelta {
    return storedDelta(before, this.parts.withValues ? known : pooledDelta(tensor, known));
  }

  /** A tensor that does not change has one portrait for the whole run. */
  private placeOf(tensor: Tensor, portrait: Portrait): number | undefined {
    const { histogram, overview } = this.parts.withValues
      ? portrait
      : pooledPortrait(tensor, portrait);
    const key = histogram ?? overview;
    if (!key) return undefined;
    let place = this.portraitPlaces.get(key);
    if (place === undefined) {
      place =
        this.portraits.push({ histogram, overview } as StoredSummary['portraits'][number]) - 1;
      this.portraitPlaces.set(key, place);
    }
    return place;
  }

  private values(tensor: Tensor): StoredTensor['values'] {
    const { id } = tensor;
    const values = denseOf(tensor) ?? tensor.values;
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
    if (values.kind === 'derived' && this.parts.files) {
      const inputs = values.inputs.map((input) => this.part(input));
      if (inputs.every((input) => !('reason' in input.values))) return { ...values, inputs };
    }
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

export function writeSummary(parts: SummaryParts): Summary {
  const { runs, recordedDeltas, errors, skipped } = parts.catalog;
  const writer = new Writer(parts);
  const storedRuns = runs.map(({ checkpoints, name, series, damagedLogs }) => ({
    ...(writer.plain({ name, series, damagedLogs }) as object),
    checkpoints: checkpoints.map((checkpoint) => writer.checkpoint(checkpoint)),
  }));
  writer.finishKept();
  const { diagnosis } = parts;
  const found = diagnosis && {
    findings: diagnosis.findings,
    diagnosis: storedDiagnosis(diagnosis),
  };
  const bytes = pack({
    format: schema.FORMAT,
    version: schema.VERSION,
    runs: storedRuns,
    ...(writer.plain({ recordedDeltas, errors, skipped, ...found }) as object),
    origins: writer.origins.stored,
    portraits: writer.portraits,
    derived: writer.derived,
  });
  return { bytes, leftOut: writer.redactor.leftOut };
}
