// The checksums that come with files: in them, beside them, or from their host. Nothing is verified here.
import type { ByteSource } from '../bytes/source';
import { stableId } from '../bytes/stable-id';
import { folderOf, groupBy, nameOf, resolvePath } from '../formats/paths';
import type { Run } from '../model/checkpoint';
import type { Checksum, SavedCrcs } from '../model/checksums';
import { memoised } from '../model/memo';
import type { InputFile } from '../model/origin';
import type { OpenedFile, Outcome } from './opened';

const SIDECAR = /\.sha256(sums?)?(\.txt)?$/i;
const LIST_BYTES = 16 * 2 ** 20;
/** As `sha256sum` writes a line, and as it does with `--tag`. */
const LINES = [
  /^\\?(?<sum>[\da-f]{64})(?:\s+\*?(?<name>.*))?$/i,
  /^SHA2?-?256 ?\((?<name>.*)\) ?= (?<sum>[\da-f]{64})$/i,
];

export const isListOfSums = (path: string): boolean =>
  SIDECAR.test(path) || /^(sha256sums?|checksums?)(\.txt)?$/i.test(nameOf(path));

/** Undefined for any other file. */
export async function asListOfSums(
  source: ByteSource,
  path: string,
  signal: AbortSignal,
): Promise<Outcome<never> | undefined> {
  if (!isListOfSums(path) || source.size > LIST_BYTES) return undefined;
  const bytes = await source.read(0, source.size, signal);
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const sums = text.split('\n').flatMap((line) => {
    const { sum, name = '' } =
      LINES.map((form) => form.exec(line.trim())).find(Boolean)?.groups ?? {};
    return sum ? { name: name.replaceAll('\\', '/'), sha256: sum.toLowerCase() } : [];
  });
  const message = 'It lists checksums. Open it together with the files that it names.';
  const what =
    sums.length > 0 ? 'Checksums, to verify the files beside it' : 'Checksums, but no SHA-256';
  return { kind: 'clutter', what, sums, refusal: { kind: 'unavailable', message } };
}

/** By the path of each file that is named. A list that was made elsewhere may name other folders. */
function listedSums(files: readonly OpenedFile[]): Map<string, { sha256: string; by: string }[]> {
  const paths = new Set(
    files.flatMap(({ path, stored = [] }) => [path, ...stored.map((one) => one.path)]),
  );
  const listed = new Map<string, { sha256: string; by: string }[]>();
  for (const file of files) {
    const sums = (file.kind === 'clutter' && file.sums) || [];
    const namesakes = groupBy(sums, ({ name }) => nameOf(name));
    for (const { name, sha256 } of sums) {
      const isMoved =
        name.startsWith('/') || nameOf(folderOf(name)) === nameOf(folderOf(file.path));
      const target = [
        resolvePath(file.path, name),
        sums.length === 1 && file.path.replace(SIDECAR, ''),
        isMoved &&
          namesakes.get(nameOf(name))!.length === 1 &&
          resolvePath(file.path, nameOf(name)),
      ].find((path) => path && path !== file.path && paths.has(path));
      if (target)
        listed.set(target, [...(listed.get(target) ?? []), { sha256, by: nameOf(file.path) }]);
    }
  }
  return listed;
}

const checksumOf = (
  { path, origin }: InputFile,
  kind: Checksum['kind'],
  expected?: string,
  statedBy?: string,
): Checksum => ({
  id: stableId(origin.id, kind, expected),
  file: path,
  origin,
  kind,
  expected,
  statedBy,
});

const digestOf = memoised(({ kind, members }: SavedCrcs) =>
  stableId(kind, members.map(({ span, expected }) => [span.offset, span.length, expected]).join()),
);

/** They may come from an index that changes while the file does not, so its id follows from them. */
const savedChecksumOf = (file: InputFile, crcs: SavedCrcs): Checksum => ({
  ...checksumOf(file, crcs.kind),
  id: stableId(file.origin.id, digestOf(crcs)),
  members: crcs.members,
});

export function withChecksums(
  runs: readonly Run[],
  byPath: ReadonlyMap<string, OpenedFile>,
): Run[] {
  const listed = listedSums([...byPath.values()]);
  function checksumsOf(path: string): Checksum[] {
    const { origin, isZip, crcs, stored = [] } = byPath.get(path) ?? {};
    if (!origin) return [];
    const own = { path, origin };
    const layers = stored.some((one) => one.path === path) ? stored : [...stored, own];
    return [
      ...(isZip ? [checksumOf(own, 'zip')] : []),
      ...(crcs ? [savedChecksumOf(own, crcs)] : []),
      ...layers.flatMap((file) => [
        ...(file.origin.crc32
          ? [checksumOf(file, 'crc32', file.origin.crc32.toString(16), 'its zip')]
          : []),
        ...(file.origin.kind === 'url' && file.origin.sha256
          ? [checksumOf(file, 'sha256', file.origin.sha256.toLowerCase(), 'its host')]
          : []),
        ...(listed.get(file.path) ?? []).map(({ sha256, by }) =>
          checksumOf(file, 'sha256', sha256, by),
        ),
      ]),
    ];
  }
  return runs.map((run) => ({
    ...run,
    checkpoints: run.checkpoints.map((checkpoint) => {
      const all = new Map(checkpoint.files.flatMap(checksumsOf).map((sum) => [sum.id, sum]));
      return all.size > 0 ? { ...checkpoint, checksums: [...all.values()] } : checkpoint;
    }),
  }));
}
