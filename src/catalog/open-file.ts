import { buffered } from '../bytes/buffered';
import type { ByteSource } from '../bytes/source';
import { sourceOf } from '../bytes/sources';
import { stableId } from '../bytes/stable-id';
import { compressionOf, decompressed, decompressedHead } from '../bytes/codecs/whole-file';
import { arrivedWithOf, type ArrivedWith } from '../formats/clutter';
import type { Contents, OpenContext } from '../formats/format';
import { resolvePath } from '../formats/paths';
import { HEAD_BYTES } from '../formats/registry';
import { claimsAmong, type LayoutClaim } from '../layouts/registry';
import { checkLimit } from '../model/limits';
import type { Compression, InputFile, Origin } from '../model/origin';
import { finish } from './finish';
import { impostorOf } from './impostors';
import { openClaimed, type ClaimHost } from './open-claim';
import type { OpenedFile, Outcome, Refusal } from './opened';
import { recognise, recogniseUnread, refusalOf } from './recognise';
import { withDescriptors } from './quantised/descriptors';
import { hasMagic } from '../bytes/view';
import { asListOfSums } from './checksums';

export interface Surroundings extends Pick<OpenContext, 'signal' | 'progress'> {
  /** The files that may be referred to, by path. */
  readonly neighbours: ReadonlyMap<string, Origin>;
  readonly arrivedWith?: ArrivedWith;
}

/** What is opened in one go: a file, or those that a layout claims. */
export interface Task {
  readonly files: readonly InputFile[];
  readonly claim?: LayoutClaim;
}

export async function tasksOf(files: readonly InputFile[]): Promise<Task[]> {
  const free = new Map(files.map((file) => [file.path, file]));
  const claimed = (await claimsAmong([...free.keys()])).map((claim) => ({
    claim,
    files: claim.files.map((path) => free.get(path)!),
  }));
  for (const { claim } of claimed) for (const path of claim.files) free.delete(path);
  return [...claimed, ...[...free.values()].map((file) => ({ files: [file] }))];
}

const CUT_STREAM: Refusal = {
  kind: 'truncated',
  message:
    'It is truncated: its compressed data ends early, as when a download is cut short. Get it again.',
};

const NO_MEMBERS: Refusal = {
  kind: 'unsupported',
  message:
    'It is an archive that holds no files, or only symbolic links. Pack it again with the links followed.',
};

/** Within the archive, whatever its names say. */
const memberPath = (archive: string, name: string): string =>
  [archive, ...name.split('/').filter((part) => !['', '.', '..'].includes(part))].join('/');

const storedIn = ({ path, origin }: InputFile, files: readonly OpenedFile[]): OpenedFile[] =>
  files.map((file) => ({ ...file, stored: [...(file.stored ?? []), { path, origin }] }));

/** One input, and the files within it. */
class Opening {
  private files = 0;
  private inflatedBytes = 0;

  constructor(private readonly input: InputFile) {}

  async open(
    file: InputFile,
    surroundings: Surroundings,
    depth: number,
    bytes = file.origin.size,
  ): Promise<OpenedFile[]> {
    const { path, origin } = file;
    const { neighbours, signal, progress, arrivedWith = 'nothing' } = surroundings;
    const references = new Set<string>();
    const opened = (outcome: Outcome): OpenedFile => ({
      path,
      input: this.input.path,
      bytes,
      references: [...references],
      origin,
      ...outcome,
    });
    const sibling: OpenContext['sibling'] = (relativePath) => {
      const wanted = resolvePath(path, relativePath);
      references.add(wanted);
      const found = neighbours.get(wanted);
      return found && buffered(sourceOf(found));
    };

    try {
      checkLimit('archiveNesting', depth);
      const source = buffered(sourceOf(origin));
      const unread =
        (await asListOfSums(source, path, signal)) ?? recogniseUnread(source, path, arrivedWith);
      if (unread) return [opened(unread)];
      const head = await source.read(0, Math.min(source.size, HEAD_BYTES), signal);
      const compression = compressionOf(head);
      if (compression)
        return storedIn(
          file,
          await this.openCompressed(source, compression, surroundings, opened, (inflated) =>
            this.open({ path, origin: inflated }, surroundings, depth + 1, bytes),
          ),
        );

      const found = await recognise(source, { path, signal, progress, sibling }, arrivedWith);
      if (found.kind !== 'checkpoints' && found.kind !== 'document') return [opened(found)];
      const { contents } = found;
      if (contents.restored) return [opened({ kind: 'summary', restored: contents.restored })];
      if (contents.members)
        return storedIn(
          file,
          await this.openMembers(path, contents, surroundings, depth + 1, opened),
        );
      // Ids follow from the version of all that was read.
      const key = stableId(
        this.input.batch,
        this.input.origin.id,
        path.slice(this.input.path.length),
        [...references].sort().map((wanted) => neighbours.get(wanted)?.id),
      );
      const finished = finish(await withDescriptors(contents, signal), key);
      return [{ ...opened({ ...found, contents: finished }), isZip: hasMagic(head, 'PK\x03\x04') }];
    } catch (error) {
      return [opened({ kind: 'refused', refusal: refusalOf(error) })];
    }
  }

  private async openCompressed(
    source: ByteSource,
    compression: Compression,
    surroundings: Surroundings,
    opened: (outcome: Outcome) => OpenedFile,
    openInflated: (origin: Origin) => Promise<OpenedFile[]>,
  ): Promise<OpenedFile[]> {
    const cut = opened({ kind: 'refused', refusal: CUT_STREAM });
    const start = await decompressedHead(source, compression, HEAD_BYTES, surroundings.signal);
    const impostor = start.length > 0 && impostorOf(start, cut.path);
    if (impostor) return [opened(impostor)];
    const inflated = await decompressed(source, compression, surroundings);
    checkLimit('decompressedBytes', (this.inflatedBytes += inflated.origin.size));
    const inner = await openInflated(inflated.origin);
    if (inflated.isWhole) return inner;
    if (inner.some(({ path, kind }) => path === cut.path && kind === 'log')) return inner;
    return [...inner.filter(({ path, kind }) => path !== cut.path || kind === 'checkpoints'), cut];
  }

  private async openMembers(
    archive: string,
    { members = [], errors = [] }: Contents,
    surroundings: Surroundings,
    depth: number,
    opened: (outcome: Outcome) => OpenedFile,
  ): Promise<OpenedFile[]> {
    checkLimit('files', (this.files += members.length));
    for (const { path } of members) checkLimit('nesting', path.split('/').length);
    const files = members.map((member) => ({ ...member, path: memberPath(archive, member.path) }));
    const neighbours = new Map(files.map(({ path, origin }) => [path, origin]));
    const within = { ...surroundings, neighbours, arrivedWith: arrivedWithOf(members) };
    const host: ClaimHost = {
      ...within,
      open: (file) => this.open(file, within, depth),
      inputOf: () => this.input,
    };
    const inner: OpenedFile[][] = [];
    for (const task of await tasksOf(files)) {
      await surroundings.progress(0);
      inner.push(
        await (task.claim ? openClaimed(task.claim, task.files, host) : host.open(task.files[0]!)),
      );
    }
    const refusals = errors.map((message): Refusal => ({ kind: 'truncated', message }));
    if (members.length + refusals.length === 0) refusals.push(NO_MEMBERS);
    return [...inner.flat(), ...refusals.map((refusal) => opened({ kind: 'refused', refusal }))];
  }
}

/** Never fails but by being cancelled. An archive gives one file for each member. */
export function openTask(
  { files, claim }: Task,
  surroundings: Surroundings,
): Promise<OpenedFile[]> {
  const open = (file: InputFile): Promise<OpenedFile[]> =>
    new Opening(file).open(file, surroundings, 0);
  return claim
    ? openClaimed(claim, files, { ...surroundings, open, inputOf: (file) => file })
    : open(files[0]!);
}

export const openFile = async (
  file: InputFile,
  surroundings: Surroundings,
): Promise<OpenedFile[]> => openTask((await tasksOf([file]))[0]!, surroundings);
