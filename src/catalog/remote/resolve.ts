import { mapConcurrently } from '../../bytes/concurrently';
import { StatusFailure } from '../../bytes/http/failures';
import { urlOrigin } from '../../bytes/http/probe';
import { toScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { InputFile } from '../../model/origin';
import { openFile } from '../open-file';
import {
  GITHUB_LFS,
  GITHUB_RAW,
  parseAddress,
  siblingAddress,
  type FileAddress,
} from '../../bytes/http/address';
import type { RemoteFile } from './paths';
import { listRepository } from './repository';

const PARALLEL_PROBES = 6;
/** Of many files, each brings a shorter head. */
const MANY_FILES = 8;
const SHORT_HEAD_BYTES = 32 * 2 ** 10;
const LFS_POINTER = 'version https://git-lfs';
/** Files that may name others: a shard index, a distributed checkpoint's metadata, an ONNX model. */
const NAMES_OTHERS = /(index[^/]*\.json|\.metadata|\.onnx)$/i;

export interface Resolved {
  readonly address: string;
  readonly files: readonly RemoteFile[];
  /** Each names its file and the cause. */
  readonly failures: readonly string[];
}

type Wanted = FileAddress & { readonly size?: number };

async function probe(
  { url, place, size }: Wanted,
  among: number,
  signal: AbortSignal,
): Promise<RemoteFile> {
  const options = { signal, size, headBytes: among > MANY_FILES ? SHORT_HEAD_BYTES : undefined };
  const origin = await urlOrigin(url, options);
  const isPointer =
    url.startsWith(GITHUB_RAW) &&
    (await origin.head?.slice(0, LFS_POINTER.length).text()) === LFS_POINTER;
  if (!isPointer) return { place, origin };
  return { place, origin: await urlOrigin(url.replace(GITHUB_RAW, GITHUB_LFS), options) };
}

/** The paths that a file asks for when it is opened alone. */
async function referencesOf(file: InputFile, signal: AbortSignal): Promise<readonly string[]> {
  const progress = (): Promise<void> => Promise.resolve();
  const opened = await openFile(file, { neighbours: new Map(), signal, progress });
  return opened.flatMap(({ references }) => references);
}

/** Without the query, which may hold a signature. */
const shortened = (address: string): string => address.replace(/[?#].*/s, '');

async function resolve(address: string, among: number, signal: AbortSignal): Promise<Resolved> {
  const parsed = parseAddress(address);
  const files: RemoteFile[] = [];
  let wanted: Wanted[] = [];
  if (parsed.kind === 'repository') wanted = await listRepository(parsed, signal);
  else {
    const file = await probe(parsed, among, signal);
    const path = parsed.place.at(-1) ?? '';
    files.push(file);
    if (NAMES_OTHERS.test(path)) {
      const references = await referencesOf({ path, origin: file.origin }, signal);
      checkLimit('files', references.length);
      wanted = references.flatMap((name) => (name !== path && siblingAddress(parsed, name)) || []);
    }
  }

  const failures: string[] = [];
  const others = await mapConcurrently(wanted, PARALLEL_PROBES, async (other) => {
    // Files that are refused are refused alike, as in a gated repository.
    if (failures.length >= PARALLEL_PROBES) return [];
    return probe(other, wanted.length, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      // A named file that is not there becomes a finding.
      const isMissing = error instanceof StatusFailure && error.isMissing && files.length > 0;
      if (!isMissing) failures.push(`${shortened(other.url)}: ${toScopeError(error).message}`);
      return [];
    });
  });
  return { address, files: [...files, ...others.flat()], failures: failures.slice(0, 1) };
}

/** Finds the files behind each address. One that fails leaves the others working. */
export function resolveAddresses(
  addresses: readonly string[],
  signal: AbortSignal,
): Promise<Resolved[]> {
  checkLimit('files', addresses.length);
  return mapConcurrently(addresses, PARALLEL_PROBES, (address) =>
    resolve(address, addresses.length, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const failures = [`${shortened(address)}: ${toScopeError(error).message}`];
      return { address, files: [], failures };
    }),
  );
}
