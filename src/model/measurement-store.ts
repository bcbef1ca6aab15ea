// All that has been measured lies in one store, which tells whoever asks what has changed.
import type { Change, Measure, Measurements, MeasurementTables } from './measurements';

type ValueOf<Kind extends Measure> =
  MeasurementTables[Kind] extends ReadonlyMap<string, infer Value> ? Value : never;

export type WritableTables = { readonly [Kind in Measure]: Map<string, ValueOf<Kind>> };

/** Past this, a log that is mostly about forgotten entries is dropped. */
const LEAST_LOG_DROPPED = 100_000;

class Log {
  /** The revision before its first entry. */
  private first = 0;
  private kinds: Measure[] = [];
  private keys: string[] = [];

  get revision(): number {
    return this.first + this.keys.length;
  }

  add(kind: Measure, key: string): void {
    this.kinds.push(kind);
    this.keys.push(key);
  }

  since(revision: number, most = Infinity): Change[] | undefined {
    const start = revision - this.first;
    if (start < 0) return undefined;
    return this.keys
      .slice(start, start + most)
      .map((key, at) => ({ kind: this.kinds[start + at]!, key }));
  }

  dropIfLongerThan(length: number): void {
    if (this.keys.length <= length) return;
    this.first = this.revision;
    this.kinds = [];
    this.keys = [];
  }
}

class Table<Value> extends Map<string, Value> {
  constructor(
    private readonly kind: Measure,
    private readonly log: Log,
  ) {
    super();
  }

  override set(key: string, value: Value): this {
    this.log.add(this.kind, key);
    return super.set(key, value);
  }

  override delete(key: string): boolean {
    if (this.has(key)) this.log.add(this.kind, key);
    return super.delete(key);
  }
}

/** Its method stays behind when it is cloned, so a job can be handed one as plain tables. */
class Moment {
  readonly revision: number;
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
    this.revision = log.revision;
  }

  changesSince(revision: number, most?: number): Change[] | undefined {
    return this.#log.since(revision, most);
  }
}

/** Whether a key is one of these tensor ids, or a `pairKey` of two. */
const isAmong = (key: string, ids: ReadonlySet<string>): boolean =>
  ids.has(key) || key.split('>').every((id) => ids.has(id));

export class MeasurementStore {
  private readonly log = new Log();
  /** What is set or deleted here joins the feed of changes. */
  readonly tables: WritableTables = {
    statistics: new Table('statistics', this.log),
    deltas: new Table('deltas', this.log),
    failures: new Table('failures', this.log),
    checksums: new Table('checksums', this.log),
  };
  private moment?: Measurements;

  constructor(known: Partial<MeasurementTables> = {}) {
    this.add(known);
  }

  /** The same object until something changes. */
  get current(): Measurements {
    if (this.moment?.revision !== this.log.revision)
      this.moment = Object.assign(new Moment(this.log), this.tables);
    return this.moment;
  }

  /** Undefined takes the entry away. */
  put({ kind, key }: Change, value: unknown): void {
    const table: Map<string, unknown> = this.tables[kind];
    if (value === undefined) table.delete(key);
    else table.set(key, value);
  }

  /** Takes over what was measured elsewhere. */
  add(known: Partial<MeasurementTables>): void {
    for (const kind of Object.keys(this.tables) as Measure[])
      for (const [key, value] of known[kind] ?? []) this.put({ kind, key }, value);
  }

  /** `ids` are those of tensors, and of whatever else has measurements. */
  forgetAllBut(ids: ReadonlySet<string>): void {
    let size = 0;
    for (const table of Object.values(this.tables)) {
      for (const key of table.keys()) if (!isAmong(key, ids)) table.delete(key);
      size += table.size;
    }
    this.log.dropIfLongerThan(Math.max(LEAST_LOG_DROPPED, 4 * size));
  }
}
