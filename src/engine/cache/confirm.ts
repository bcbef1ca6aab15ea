// Holds what was recalled against the bytes, by measuring it again.
import { chainsOf } from '../../compare/tracks';
import { checkpointsOf, everyTensorOf } from '../../model/checkpoint';
import { MeasurementStore } from '../../model/measurement-store';
import { pairKey, type Chain, type Change } from '../../model/measurements';
import type { Pool } from '../pool';
import { Scanner } from '../scanner';
import type { Progress, Snapshot } from '../snapshot';
import type { Entry } from './entries';

const nameOf = ({ kind, key }: Change): string => `${kind} ${key}`;

function areEqual(one: unknown, other: unknown): boolean {
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object')
    return one === other || Object.is(one, other);
  if (Array.isArray(one) || one instanceof Float32Array) {
    const others = other as ArrayLike<unknown>;
    return one.length === others.length && [...one].every((it, at) => areEqual(it, others[at]));
  }
  // The page does not keep the CRCs.
  return [...Object.keys(one), ...Object.keys(other)].every(
    (name) => name === 'crcs' || areEqual(Reflect.get(one, name), Reflect.get(other, name)),
  );
}

/** The scan's chains, and the further pairs that the diagnosis or a view once asked for. */
function chainsFor(entries: readonly Entry[], { catalog, tracks }: Snapshot): Chain[][] {
  const chains = [...tracks.values()].flatMap(chainsOf);
  const neighbours = new Set(
    chains.flatMap((chain) => chain.slice(1).map((tensor, at) => pairKey(chain[at]!, tensor))),
  );
  const tensors = new Map(
    checkpointsOf(catalog)
      .flatMap(everyTensorOf)
      .map((tensor) => [tensor.id, tensor]),
  );
  const further = entries
    .filter(({ kind, key }) => kind !== 'checksums' && !neighbours.has(key))
    .map(({ key }) => key.split('>').flatMap((id) => tensors.get(id) ?? []));
  return [chains, further];
}

export interface Witness {
  readonly signal: AbortSignal;
  onProgress(progress: Progress | null): void;
  onConfirmed(entry: Entry): void;
}

/** Gives the first entries that the bytes do not bear out, as soon as there are any. */
export async function contradictedAmong(
  entries: readonly Entry[],
  snapshot: Snapshot,
  pool: Pool,
  witness: Witness,
): Promise<Entry[]> {
  const store = new MeasurementStore(snapshot.measurements);
  const waiting = new Map(entries.map((entry) => [nameOf(entry), entry]));
  const contradicted: Entry[] = [];
  const stop = new AbortController();
  const { signal } = stop;
  witness.signal.addEventListener('abort', () => stop.abort());

  function judge(change: Change): void {
    const entry = waiting.get(nameOf(change));
    const found = store.tables[change.kind].get(change.key);
    if (!entry || typeof found !== 'object') return;
    waiting.delete(nameOf(change));
    if (areEqual(found, entry.value)) return witness.onConfirmed(entry);
    contradicted.push(entry);
    stop.abort();
  }

  // The neighbour of a new checkpoint has been read already.
  for (const entry of entries)
    if (store.tables[entry.kind].get(entry.key) === entry.value) store.put(entry, undefined);
    else judge(entry);
  let { revision } = store.current;
  const scanner: Scanner = new Scanner(pool, store, () => {
    store.current.changesSince(revision)?.forEach(judge);
    ({ revision } = store.current);
    witness.onProgress(scanner.progress);
  });
  const [chains, further] = chainsFor(entries, snapshot);
  await scanner.scan(chains!, snapshot.catalog.runs, signal);
  await scanner.scan(further!, [], signal);
  // What is left could not be read this time.
  return signal.aborted ? contradicted : [...waiting.values()];
}
