import { buffered } from '../bytes/buffered';
import { sourceOf } from '../bytes/sources';
import { stableId } from '../bytes/stable-id';
import { hasMagic } from '../bytes/view';
import { checkLimit } from '../model/limits';
import type { InputFile, Origin } from '../model/origin';
import { companyOf, type Company } from '../formats/clutter';
import { finish } from './finish';
import type { OpenContext } from '../formats/format';
import { impostorOf } from './impostors';
import type { OpenedFile, Outcome, Refusal } from './opened';
import { resolvePath } from '../formats/paths';
import { recognise, recogniseUnread, refusalOf } from './recognise';
import { HEAD_BYTES } from '../formats/registry';

export interface Surroundings extends Pick<OpenContext, 'signal' | 'progress'> {
  /** The files that may be referred to, by path. */
  readonly neighbours: ReadonlyMap<string, Origin>;
  readonly company?: Company;
}

const CUT_GZIP: Refusal = {
  kind: 'truncated',
  message:
    'It is truncated: its gzip data ends early, as when a download is cut short. Get it again.',
};

const NO_MEMBERS: Refusal = {
  kind: 'unsupported',
  message:
    'It is an archive that holds no files, or only symbolic links. Pack it again with the links followed.',
};

/** Within the archive, whatever its names say. */
const memberPath = (archive: string, name: string): string =>
  [archive, ...name.split('/').filter((part) => !['', '.', '..'].includes(part))].join('/');

/** One input, and the files within it. */
class Opening {
  private files = 0;
  private inflatedBytes = 0;

  constructor(
    private readonly input: InputFile,
    private readonly surroundings: Surroundings,
  ) {}

  async open(
    file: InputFile,
    surroundings: Surroundings,
    depth: number,
    bytes = file.origin.size,
  ): Promise<OpenedFile[]> {
    const { path, origin } = file;
    const { neighbours, signal, progress, company = 'none' } = surroundings;
    const references = new Set<string>();
    const key = (): string =>
      stableId(
        this.input.batch,
        this.input.origin.id,
        path.slice(this.input.path.length),
        [...references].sort().map((wanted) => this.surroundings.neighbours.get(wanted)?.id),
      );
    const opened = (outcome: Outcome): OpenedFile => ({
      path,
      input: this.input.path,
      bytes,
      key: key(),
      references: [...references],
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
      const unread = recogniseUnread(source, path, company);
      if (unread) return [opened({ ...unread, contents: undefined })];
      const head = await source.read(0, Math.min(source.size, HEAD_BYTES), signal);
      if (hasMagic(head, '\x1f\x8b\x08') && !hasMagic(head, '\0\0\0\0{', 4)) {
        const { gunzipped, inflatedHead } = await import('../bytes/codecs/gzip');
        const start = inflatedHead(head).subarray(0, HEAD_BYTES);
        const impostor = start.length > 0 && impostorOf(start, path);
        if (impostor) return [opened(impostor)];
        const inflated = await gunzipped(source, surroundings);
        checkLimit('decompressedBytes', (this.inflatedBytes += inflated.origin.size));
        const inner = await this.open(
          { path, origin: inflated.origin },
          surroundings,
          depth + 1,
          bytes,
        );
        if (inflated.isWhole) return inner;
        const usable = inner.filter(
          (one) => one.path !== path || (one.contents && !one.contents.generic),
        );
        return [...usable, opened({ refusal: CUT_GZIP })];
      }

      const { contents, ...rest } = await recognise(
        source,
        { path, signal, progress, sibling },
        company,
      );
      if (contents?.restored) return [opened({ restored: contents.restored })];
      if (!contents?.members)
        return [opened({ ...rest, contents: contents && finish(contents, key()) })];
      const refusals = (contents.errors ?? []).map((message): Refusal => ({
        kind: 'truncated',
        message,
      }));
      if (contents.members.length + refusals.length === 0) refusals.push(NO_MEMBERS);
      const members = await this.openMembers(path, contents.members, depth + 1);
      return [...members, ...refusals.map((refusal) => opened({ refusal }))];
    } catch (error) {
      return [opened({ refusal: refusalOf(error) })];
    }
  }

  private async openMembers(
    archive: string,
    members: readonly InputFile[],
    depth: number,
  ): Promise<OpenedFile[]> {
    checkLimit('files', (this.files += members.length));
    for (const { path } of members) checkLimit('nesting', path.split('/').length);
    const neighbours = new Map(
      members.map(({ path, origin }) => [memberPath(archive, path), origin]),
    );
    const within = { ...this.surroundings, neighbours, company: companyOf(members) };
    const opened: OpenedFile[][] = [];
    for (const [path, origin] of neighbours) {
      await this.surroundings.progress(0);
      opened.push(await this.open({ path, origin }, within, depth));
    }
    return opened.flat();
  }
}

/** Never fails but by being cancelled. An archive gives one file for each member. */
export const openFile = (file: InputFile, surroundings: Surroundings): Promise<OpenedFile[]> =>
  new Opening(file, surroundings).open(file, surroundings, 0);
