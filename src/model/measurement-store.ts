// All that has been measured lies in one store, which tells whoever asks what has changed.
import type { Change, Measure, Measurements, MeasurementTables } from './measurements';

type ValueOf<Kind extends Measure> =
  MeasurementTables[Kind] extends ReadonlyMap<string, infer Value> ? Value : never;

export type WritableTables = { readonly [Kind in Measure]: Map<string, ValueOf<Kind>> };

/** Whoever falls further behind than this reads the tables again. */
const MOST_LOGGED = 2 ** 19;

class Log {
  /** The revision before its first entry. */
  private first = 0;
  private kinds: Measure[] = [];
  private keys: string[] = [];

  get revision(): number {
    return this.first + this.keys.length;
  }

  add(kind: Measure, key: string): void {
    if (this.keys.length === MOST_LOGGED) this.dropOldest(MOST_LOGGED / 4);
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

  private dropOldest(count: number): void {
    this.first += count;
    this.kinds = this.kinds.slice(count);
    this.keys = this.keys.slice(count);
  }
}

/** Where a table keeps the entries for which memory has no room. */
export interface Overflow<Value> {
  /** How many entries stay in memory. */
  readonly after: number;
  readonly size: number;
  get(key: string): Value | undefined;
  set(key: string, value: Value): void;
  delete(key: string): boolean;
  keys(): Iterable<string>;
}

export type Overflows = { readonly [Kind in Measure]?: Overflow<ValueOf<Kind>> };

class Table<Value> extends Map<string, Value> {
  constructor(
    private readonly kind: Measure,
    private readonly log: Log,
  ) {
    super();
  }

  override set(key: string, value: Value): this {
    this.log.add(this.kind, key);
    this.keep(key, value);
    return this;
  }

  override delete(key: string): boolean {
    if (this.has(key)) this.log.add(this.kind, key);
    return super.delete(key);
  }

  protected keep(key: string, value: Value): void {
    super.set(key, value);
  }
}

/** To be read by key: a clone of it, or a loop over its entries, gets only those in memory. */
class OverflowingTable<Value> extends Table<Value> {
  constructor(
    kind: Measure,
    log: Log,
    private readonly overflow: Overflow<Value>,
  ) {
    super(kind, log);
  }

  override get size(): number {
    return super.size + this.overflow.size;
  }

  override get(key: string): Value | undefined {
    return this.overflow.get(key) ?? super.get(key);
  }

  override has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  override delete(key: string): boolean {
    return super.delete(key) || this.overflow.delete(key);
  }

  override keys(): MapIterator<string> {
    return [...super.keys(), ...this.overflow.keys()].values();
  }

  protected override keep(key: string, value: Value): void {
    const hasRoom = this.overflow.size === 0 && super.size < this.overflow.after;
    if (hasRoom || super.has(key)) super.keep(key, value);
    else this.overflow.set(key, value);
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
  readonly tables: WritableTables;
  private moment?: Measurements;

  constructor(known: Partial<MeasurementTables> = {}, overflows: Overflows = {}) {
    const table = <Value>(kind: Measure, overflow?: Overflow<Value>): Map<string, Value> =>
      overflow ? new OverflowingTable(kind, this.log, overflow) : new Table(kind, this.log);
    this.tables = {
      statistics: table('statistics', overflows.statistics),
      deltas: table('deltas', overflows.deltas),
      failures: table('failures', overflows.failures),
      checksums: table('checksums', overflows.checksums),
    };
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
    for (const table of Object.values(this.tables))
      for (const key of table.keys()) if (!isAmong(key, ids)) table.delete(key);
  }
}
