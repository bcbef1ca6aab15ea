// Which files would give a credential away if they were copied as they are.
import { sourceOf } from '../../bytes/sources';
import type { Catalog } from '../../model/checkpoint';
import type { Origin } from '../../model/origin';
import { withoutCredentials } from './credentials';
import { findSecrets } from './redactor';

/** Shorter runs of text turn up among weights by chance. */
const SHORTEST_TEXT = 16;
const OVERLAP_BYTES = 4096;

const latin1 = new TextDecoder('latin1');
const isPrintable = (byte: number): boolean => byte >= 0x20 && byte < 0x7f;

/** As `strings` gives them. A long run must cover one of every 16th byte, so most are never looked at. */
function* textsIn(bytes: Uint8Array): Iterable<string> {
  for (let at = SHORTEST_TEXT - 1; at < bytes.length; at += SHORTEST_TEXT) {
    if (!isPrintable(bytes[at]!)) continue;
    let start = at;
    while (start > 0 && isPrintable(bytes[start - 1]!)) start--;
    while (at < bytes.length && isPrintable(bytes[at]!)) at++;
    if (at - start >= SHORTEST_TEXT) yield latin1.decode(bytes.subarray(start, at));
  }
}

export interface Found {
  /** The kinds of credential that show by their form. */
  readonly kinds: readonly string[];
  /** Those of the known secrets that are there. */
  readonly known: readonly string[];
}

/** Reads all the bytes, whether or not a parser would show them. */
export async function searchBytes(
  origin: Origin,
  known: readonly string[],
  signal?: AbortSignal,
): Promise<Found> {
  const found = new Set<string>();
  const there = new Set<string>();
  const search = (bytes: Uint8Array): void => {
    for (const text of textsIn(bytes)) {
      // A pickle or a protobuf puts a text's length right before it, which may read as a letter.
      for (const part of [text, text.slice(1)]) withoutCredentials(part, (what) => found.add(what));
    }
  };
  let tail = new Uint8Array();
  for await (const chunk of sourceOf(origin).stream(0, origin.size, signal)) {
    search(Uint8Array.from([...tail, ...chunk.subarray(0, OVERLAP_BYTES)]));
    search(chunk);
    tail = chunk.slice(-OVERLAP_BYTES);
    // Only a copy that is refused anyway pays for this.
    const text = known.length > there.size ? latin1.decode(chunk) : '';
    for (const secret of known) if (text.includes(secret)) there.add(secret);
  }
  return { kinds: [...found], known: [...there] };
}

export interface KeyedSecret {
  readonly key: string;
  readonly secret: string;
  /** Those of its checkpoint, of which one holds it. */
  readonly files: readonly string[];
}

export function keyedSecretsOf({ runs }: Catalog): KeyedSecret[] {
  const found: KeyedSecret[] = [];
  for (const { details, files } of runs.flatMap((run) => run.checkpoints))
    findSecrets(details, (key, secret) => found.push({ key, secret, files }));
  return found;
}
