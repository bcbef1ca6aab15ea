// Has a layout open the files that it claimed, and gives each of them its outcome.
import { buffered } from '../bytes/buffered';
import { compressionOf, decompressed } from '../bytes/codecs/whole-file';
import { mapConcurrently } from '../bytes/concurrently';
import { sourceOf } from '../bytes/sources';
import { stableId } from '../bytes/stable-id';
import type { OpenContext } from '../formats/format';
import type { Found, LayoutContext } from '../layouts/layout';
import { loadLayout, type LayoutClaim } from '../layouts/registry';
import type { SavedCrcs } from '../model/checksums';
import type { InputFile, Origin } from '../model/origin';
import { finish } from './finish';
import { contentsOf, type OpenedFile, type Outcome } from './opened';
import { refusalOf } from './recognise';

const FILES_AT_ONCE = 6;
const ZIP_NAME = /\.(pt|pth|bin|ckpt|npz|keras)$/i;

export interface ClaimHost extends Pick<OpenContext, 'signal' | 'progress'> {
  readonly neighbours: ReadonlyMap<string, Origin>;
  /** By its own format. */
  open(file: InputFile): Promise<OpenedFile[]>;
  /** The file itself, or the archive that holds it. */
  inputOf(file: InputFile): InputFile;
}

export async function openClaimed(
  claim: LayoutClaim,
  files: readonly InputFile[],
  host: ClaimHost,
): Promise<OpenedFile[]> {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const originOf = (path: string): Origin | undefined =>
    byPath.get(path)?.origin ?? host.neighbours.get(path);
  const asked = new Set<string>();
  const singles = new Map<string, Promise<OpenedFile[]>>();
  function openSingly(file: InputFile): Promise<OpenedFile[]> {
    if (!singles.has(file.path)) singles.set(file.path, host.open(file));
    return singles.get(file.path)!;
  }
  const context: LayoutContext = {
    signal: host.signal,
    progress: host.progress,
    source(path) {
      const origin = originOf(path);
      asked.add(path);
      return origin && buffered(sourceOf(origin));
    },
    async unpacked(path) {
      const source = context.source(path);
      const head = await source?.read(0, Math.min(source.size, 16), host.signal);
      const compression = head && compressionOf(head);
      if (!source || !compression) return source;
      return sourceOf((await decompressed(source, compression, host)).origin);
    },
    async open(path) {
      const file = byPath.get(path);
      asked.add(path);
      const [opened, more] = file ? await openSingly(file) : [];
      const contents = opened?.path === path && !more ? contentsOf(opened) : undefined;
      const [draft, another] = contents?.checkpoints ?? [];
      return contents && draft && !another ? { path, format: contents.format, draft } : undefined;
    },
  };

  const outcomes = new Map<string, Outcome>();
  const saved = new Map<string, SavedCrcs>();
  let refusedAs: string | undefined;
  function account(found: Found): void {
    if (found.kind !== 'save') {
      const { path, ...outcome } = found;
      outcomes.set(path, outcome);
      return;
    }
    const { format, draft, path, isFolder, files: own } = found;
    const key = stableId(
      host.inputOf(files[0]!).batch,
      format,
      own.map((one) => originOf(one)?.id),
      outcomes.size,
    );
    const contents = finish({ format, checkpoints: [draft] }, key);
    for (const [file, crcs] of found.crcs ?? []) saved.set(file, crcs);
    for (const part of own) outcomes.set(part, { kind: 'part', format });
    outcomes.set(own[0]!, { kind: 'checkpoints', contents, save: { path, isFolder, files: own } });
  }
  try {
    (await (await loadLayout(claim.layout)).open(claim, context)).forEach(account);
  } catch (error) {
    refusedAs = byPath.has(claim.path) ? claim.path : files[0]!.path;
    for (const { path } of files) outcomes.set(path, { kind: 'part' });
    outcomes.set(refusedAs, { kind: 'refused', refusal: refusalOf(error) });
  }

  // One file refers to all and the others to that one, which keeps a claim of many files small.
  const [lead] = outcomes.keys();
  const opened = await mapConcurrently(
    files,
    FILES_AT_ONCE,
    async (file): Promise<OpenedFile[]> => {
      const outcome = outcomes.get(file.path);
      if (!outcome) return openSingly(file);
      const references = file.path === lead ? [...new Set([...claim.files, ...asked])] : [lead!];
      const path = file.path === refusedAs ? claim.path || file.path : file.path;
      const { origin } = file;
      const [input, isZip] = [host.inputOf(file).path, ZIP_NAME.test(file.path)];
      const crcs = saved.get(file.path);
      return [{ path, input, bytes: origin.size, origin, isZip, crcs, references, ...outcome }];
    },
  );
  return opened.flat();
}
