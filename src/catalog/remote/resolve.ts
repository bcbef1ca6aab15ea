import { mapConcurrently } from '../../bytes/concurrently';
import { StatusFailure } from '../../bytes/http/failures';
import { urlOrigin } from '../../bytes/http/probe';
import { ScopeError, toScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { InputFile } from '../../model/origin';
import { openTask, tasksOf } from '../open-file';
import {
  GITHUB_LFS,
  GITHUB_RAW,
  parseAddress,
  siblingAddress,
  type FileAddress,
} from '../../bytes/http/address';
import { listFolder } from './bucket';
import type { RemoteFile } from './paths';
import { listRepository } from './repository';

const PARALLEL_PROBES = 6;
/** Of many files, each brings a shorter head. */
const MANY_FILES = 8;
const SHORT_HEAD_BYTES = 32 * 2 ** 10;
const LFS_POINTER = 'version https://git-lfs';
/** Files that may name others: an index, a distributed checkpoint's metadata, an ONNX model. */
const NAMES_OTHERS = /(index[^/]*\.json|\.weights\.json|\.index|\.metadata|\.onnx)$/i;
/** Orbax's files name others in turn: a step its items, those their manifests, and so on down to the data. */
const BEGINS_TREE = /^_(CHECKPOINT_)?METADATA$/;
const MOST_ROUNDS = 12;

export interface Resolved {
  readonly address: string;
  readonly files: readonly RemoteFile[];
  /** Each names its file and the cause. */
  readonly failures: readonly string[];
}

type Wanted = FileAddress & { readonly size?: number; readonly sha256?: string };

async function probe(
  { url, place, size, sha256 }: Wanted,
  among: number,
  signal: AbortSignal,
): Promise<RemoteFile> {
  const options = { signal, size, headBytes: among > MANY_FILES ? SHORT_HEAD_BYTES : undefined };
  const origin = await urlOrigin(url, options);
  const isPointer =
    url.startsWith(GITHUB_RAW) &&
    (await origin.head?.slice(0, LFS_POINTER.length).text()) === LFS_POINTER;
  if (!isPointer) return { place, origin: { ...origin, ...(sha256 && { sha256 }) } };
  return { place, origin: await urlOrigin(url.replace(GITHUB_RAW, GITHUB_LFS), options) };
}

/** The paths that the first of these files asks for, when it is opened with the rest. */
async function referencesOf(files: readonly InputFile[], signal: AbortSignal): Promise<string[]> {
  const neighbours = new Map(files.map(({ path, origin }) => [path, origin]));
  const progress = (): Promise<void> => Promise.resolve();
  const opened = await openTask((await tasksOf(files))[0]!, { neighbours, signal, progress });
  return opened.flatMap(({ references }) => references);
}

/** Without a password, or the query, which may hold a signature. */
const shortened = (address: string): string =>
  address.replace(/(?<=:\/\/)[^/]*@/, '').replace(/[?#].*/s, '');

/** The same for every address of one object, however it is signed and encoded. */
function objectOf(address: string): string {
  const place = URL.canParse(address) ? new URL(address) : undefined;
  return place ? `${place.host}${unescape(place.pathname)}` : address;
}

const OWN_SIGNATURE =
  'A signature covers one file, so it does not open this one, which that file names. Give its own signed address too.';

/** Why a file that another one names did not open; undefined where it is not there, which becomes a finding. */
function faultOfNamed({ url }: Wanted, error: unknown): string | undefined {
  if (!(error instanceof StatusFailure)) return toScopeError(error).message;
  if (error.isMissing) return undefined;
  if (error.status !== 403) return error.message;
  // To those who may not list a bucket, S3 answers 403 for a missing key.
  return /[?&][\w-]*sig(nature)?=/i.test(url) ? OWN_SIGNATURE : undefined;
}

/** The files of a folder, or else the one file that the address is. */
async function contentsOf(address: string, signal: AbortSignal): Promise<Wanted[] | FileAddress> {
  const parsed = parseAddress(address);
  if (parsed.kind === 'file') return parsed;
  if (parsed.kind === 'repository') return listRepository(parsed, signal);
  const files = await listFolder(parsed, signal);
  if (files.length > 0) return files;
  if (/(^|\/)$/.test(parsed.key)) throw new ScopeError('unavailable', 'It holds no files.');
  return parsed.fileAt(parsed.key);
}

/** `given` are the objects for which the user has addresses of their own. */
async function resolve(
  address: string,
  given: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<Resolved> {
  const found = await contentsOf(address, signal);
  const files: RemoteFile[] = [];
  const failures: string[] = [];
  async function add(wanted: readonly Wanted[]): Promise<(RemoteFile | undefined)[]> {
    const probed = await mapConcurrently(wanted, PARALLEL_PROBES, async (other) => {
      // Files that are refused are refused alike, as in a gated repository.
      if (failures.length >= PARALLEL_PROBES) return undefined;
      return probe(other, wanted.length, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        const fault = files.length > 0 ? faultOfNamed(other, error) : toScopeError(error).message;
        if (fault) failures.push(`${shortened(other.url)}: ${fault}`);
        return undefined;
      });
    });
    for (const file of probed) if (file) files.push(file);
    return probed;
  }

  if (Array.isArray(found)) await add(found);
  else {
    files.push(await probe(found, given.size, signal));
    const path = found.place.at(-1) ?? '';
    const inputs: InputFile[] = [{ path, origin: files[0]!.origin }];
    const asked = new Set([path]);
    const rounds = BEGINS_TREE.test(path) ? MOST_ROUNDS : Number(NAMES_OTHERS.test(path));
    for (let round = 0; round < rounds; round++) {
      const names = [...new Set(await referencesOf(inputs, signal))].filter(
        (name) => !asked.has(name),
      );
      for (const name of names) checkLimit('files', asked.add(name).size);
      const wanted = names.flatMap((name) => {
        const sibling = siblingAddress(found, name);
        return sibling && !given.has(objectOf(sibling.url)) ? { ...sibling, name } : [];
      });
      if (wanted.length === 0) break;
      for (const [at, file] of (await add(wanted)).entries())
        if (file) inputs.push({ path: wanted[at]!.name, origin: file.origin });
    }
  }
  return { address, files, failures: failures.slice(0, 1) };
}

/** Finds the files behind each address. One that fails leaves the others working. */
export function resolveAddresses(
  addresses: readonly string[],
  signal: AbortSignal,
): Promise<Resolved[]> {
  checkLimit('files', addresses.length);
  const given = new Set(addresses.map(objectOf));
  return mapConcurrently(addresses, PARALLEL_PROBES, (address) =>
    resolve(address, given, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const failures = [`${shortened(address)}: ${toScopeError(error).message}`];
      return { address, files: [], failures };
    }),
  );
}
