import {
  pairKey,
  type Chain,
  type Delta,
  type Measurements,
  type MeasurementTables,
  type Statistics,
} from '../model/measurements';
import {
  parseLine,
  referenceTo,
  ROUTES,
  settled,
  type Question,
  type Result,
} from './far-protocol';
import type { FarOptions, FarScanner } from './far-scanner';

async function* linesOf(body: ReadableStream<BufferSource>): AsyncIterable<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const lines = next.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

/** The end of a chain that is still to be measured, with the tensor that it is compared with. */
function unknownPart(chain: Chain, known: Measurements): Chain[] {
  const first = chain.findIndex((_, link) => !settled(known, chain, link));
  return first < 0 ? [] : [chain.slice(Math.max(first - 1, 0))];
}

function measurementsOf(results: readonly Result[], chains: readonly Chain[]): MeasurementTables {
  const statistics = new Map<string, Statistics>();
  const deltas = new Map<string, Delta>();
  const failures = new Map<string, string>();
  for (const { at, ...found } of results) {
    const [before, tensor] = [-1, 0].map((back) => chains[at[0]]?.[at[1] + back]);
    if (!tensor) continue;
    if (found.statistics) statistics.set(tensor.id, found.statistics);
    if (found.delta && before) deltas.set(pairKey(before, tensor), found.delta);
    if (found.failure !== undefined) failures.set(tensor.id, found.failure);
  }
  return { statistics, deltas, failures };
}

/** Measures through the command whose listing is at `listingUrl`. */
export function farScanner(
  listingUrl: string,
  remoteBytes: number,
  onFetched: (bytes: number) => void,
): FarScanner {
  const prefix = `${listingUrl}#`;

  async function ask(wanted: readonly Chain[], options: FarOptions): Promise<boolean> {
    const { urgent, signal, known, onResults } = options;
    const chains = wanted.flatMap((chain) => unknownPart(chain, known));
    if (chains.length === 0) return true;
    const question: Question = {
      urgent,
      chains: chains.map((chain) => chain.map((tensor) => referenceTo(tensor, prefix) ?? '')),
    };
    const { ok, body } = await fetch(new URL(ROUTES.measure, listingUrl), {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(question),
      signal,
    });
    if (!ok || !body) return false;
    for await (const text of linesOf(body)) {
      onFetched(text.length);
      const { results, progress, last } = parseLine(text);
      onResults(measurementsOf(results, chains), progress);
      if (last) return true;
    }
    return false;
  }

  return {
    remoteBytes,
    covers: (chain) => chain.every((tensor) => referenceTo(tensor, prefix) !== undefined),
    measure: (chains, options) => ask(chains, options).catch(() => false),
  };
}
