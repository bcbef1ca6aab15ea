// TensorStore's OCDBT: a B-tree of keys whose values lie inline or in data files.
import { blobOrigin } from '../../bytes/blob';
import { crc32c } from '../../bytes/crc32c';
import { decompressed } from '../../bytes/codecs/whole-file';
import { mapConcurrently } from '../../bytes/concurrently';
import { sourceOf } from '../../bytes/sources';
import { textOf, viewOf } from '../../bytes/view';
import { ByteReader } from '../../encodings/byte-reader';
import { isCancelled, ScopeError, toScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Origin } from '../../model/origin';
import { within } from '../claims';
import type { DataFiles } from '../data-files';
import type { LayoutContext } from '../layout';

/** A range of a file, or all of it, or bytes that came with the tree. */
export type StoredValue =
  | { readonly path: string; readonly offset: number; readonly length?: number }
  | { readonly bytes: Uint8Array; readonly origin: Origin; readonly offset: number };

export interface Store {
  readonly values: ReadonlyMap<string, StoredValue>;
  /** Where each key is a file, the folder that they lie in. */
  readonly folder?: string;
  /** Why some keys may be missing from it. */
  readonly loss?: string;
}

/** Its path is from the store's folder. Its base stands before the paths in a node that lies in it. */
interface DataFile {
  readonly path: string;
  readonly base: string;
}

interface NodeReference {
  readonly file: DataFile;
  readonly offset: number;
  readonly length: number;
  readonly height: number;
  /** What all of its keys begin with, and leave out. */
  readonly prefix: string;
}

const [MANIFEST, NODE] = ['\x0c\xdb\x3a\x2a', '\x0c\xdb\x20\xde'];
export const MANIFEST_NAME = 'manifest.ocdbt';
const NUMBERED_MANIFEST = /^manifest\.[\da-f]{16}$/;
const NODES_AT_ONCE = 4;
const WHAT = 'OCDBT tree';

// Keys share prefixes that may end within a character, so they are bytes until they are whole.
const latin1Of = (bytes: Uint8Array): string =>
  bytes.reduce((text, byte) => text + String.fromCharCode(byte), '');
const decoded = (key: string): string =>
  /[\x80-\xff]/.test(key) ? textOf(Uint8Array.from(key, (letter) => letter.charCodeAt(0))) : key;

const column = (body: ByteReader, count: number): number[] => body.list(count, () => body.varint());

class Tree {
  readonly values = new Map<string, StoredValue>();
  loss?: string;
  private spent = 0;

  constructor(
    private readonly folder: string,
    private readonly files: DataFiles,
    private readonly context: LayoutContext,
  ) {}

  private spend(bytes: number): void {
    checkLimit('headerBytes', (this.spent += bytes));
  }

  private async bodyOf(
    magic: string,
    name: string,
    offset = 0,
    length?: number,
  ): Promise<ByteReader> {
    const span = this.files.locate(within(this.folder, name), offset, length);
    if ('kind' in span)
      throw new ScopeError(
        'unavailable',
        `The list of its arrays is in ${name}, which is missing or cut short.`,
      );
    this.spend(Math.max(span.length, 256));
    await this.context.progress(0);
    const bytes = await sourceOf(span.origin).read(span.offset, span.length, this.context.signal);
    const sealed = bytes.subarray(0, -4);
    const envelope = new ByteReader(sealed, `${WHAT} in ${name}`);
    envelope.expect(magic);
    if (
      envelope.u64() !== bytes.length ||
      crc32c(sealed) !== viewOf(bytes).getUint32(sealed.length, true)
    )
      throw envelope.damaged();
    const [version, compression] = [envelope.varint(), envelope.varint()];
    if (version !== 0 || compression > 1)
      throw new ScopeError(
        'unsupported',
        `Its ${WHAT} is of version ${version} with compression ${compression}, which is not read.`,
      );
    const rest = envelope.take(envelope.left);
    return new ByteReader(compression ? await this.unpacked(rest) : rest, `${WHAT} in ${name}`);
  }

  private async unpacked(frame: Uint8Array): Promise<Uint8Array> {
    const packed = sourceOf(blobOrigin(new Blob([frame.slice()])));
    const { origin } = await decompressed(packed, 'zstd', this.context);
    this.spend(origin.size);
    return sourceOf(origin).read(0, origin.size, this.context.signal);
  }

  /** `further` is a column that some lists have among their lengths. */
  private strings(
    body: ByteReader,
    count: number,
    hasFurther: boolean,
  ): { texts: string[]; further: number[] } {
    const shared = [0, ...column(body, count - 1)];
    const lengths = column(body, count);
    const further = hasFurther ? column(body, count) : [];
    let text = '';
    const texts = lengths.map((length, at) => {
      if (shared[at]! > text.length) throw body.damaged();
      this.spend(shared[at]! / 4);
      return (text = text.slice(0, shared[at]) + latin1Of(body.take(length)));
    });
    return { texts, further };
  }

  /** Gives the reader of a column of files. */
  private fileTable(body: ByteReader, base: string): (count: number) => DataFile[] {
    const { texts, further } = this.strings(body, body.varint(), true);
    const table = texts.map((text, at) => ({
      path: base + decoded(text),
      base: base + decoded(text.slice(0, further[at])),
    }));
    return (count) =>
      column(body, count).map((index) => {
        if (!table[index]) throw body.damaged();
        return table[index];
      });
  }

  async readManifest(name: string, numbered: string | undefined): Promise<void> {
    const body = await this.bodyOf(MANIFEST, name);
    body.skip(16);
    const [kind] = column(body, 3);
    body.skip(1);
    body.skip(body.varint() === 1 ? 4 : 0);
    // Of the second kind, it holds only settings, and the newest numbered one has the rest.
    if (kind === 1 && name === MANIFEST_NAME)
      return this.readManifest(numbered ?? 'manifest.0000000000000001', undefined);
    const filesIn = this.fileTable(body, '');
    const count = body.varint();
    column(body, count);
    const height = body.take(count).at(-1);
    const [file, offset, length] = [
      filesIn(count).at(-1),
      column(body, count).at(-1),
      column(body, count).at(-1),
    ];
    if (!file || height === undefined || offset === undefined || length === undefined)
      throw body.damaged();
    // An empty tree has no root.
    if (Number.isSafeInteger(length) && length > 0)
      await this.readNode({ file, offset, length, height, prefix: '' });
  }

  private async readNode({ file, offset, length, height, prefix }: NodeReference): Promise<void> {
    const body = await this.bodyOf(NODE, file.path, offset, length);
    if (body.u8() !== height) throw body.damaged();
    const filesIn = this.fileTable(body, file.base);
    const count = body.varint();
    checkLimit('chunks', this.values.size + count);
    const { texts: keys, further } = this.strings(body, count, height > 0);
    if (height === 0)
      return this.addLeaves(
        body,
        keys.map((key) => decoded(prefix + key)),
        filesIn,
      );
    const [files, offsets, lengths] = [filesIn(count), column(body, count), column(body, count)];
    const children = keys.map((key, at) => ({
      file: files[at]!,
      offset: offsets[at]!,
      length: lengths[at]!,
      height: height - 1,
      prefix: prefix + key.slice(0, further[at]),
    }));
    await mapConcurrently(children, NODES_AT_ONCE, (child) =>
      this.readNode(child).catch(this.lose),
    );
  }

  private addLeaves(
    body: ByteReader,
    keys: readonly string[],
    filesIn: (count: number) => DataFile[],
  ): void {
    const [lengths, kinds] = [column(body, keys.length), column(body, keys.length)];
    const outside = kinds.filter((kind) => kind === 1).length;
    const [files, offsets] = [filesIn(outside), column(body, outside)];
    const inline = body.part(body.left);
    const origin = blobOrigin(new Blob([inline.bytes.slice()]));
    let next = 0;
    keys.forEach((key, at) => {
      const length = lengths[at]!;
      if (kinds[at] === 1)
        this.values.set(key, {
          path: within(this.folder, files[next]!.path),
          offset: offsets[next++]!,
          length,
        });
      else this.values.set(key, { origin, offset: inline.at, bytes: inline.take(length) });
    });
  }

  /** A node that is lost takes only its own keys with it. */
  readonly lose = (error: unknown): void => {
    const { kind, message } = toScopeError(error);
    if (isCancelled(error) || ['limit', 'unsupported', 'internal'].includes(kind)) throw error;
    this.loss ??= message;
  };
}

/** `names` are those of the files in `folder`. The manifests in its subfolders are each one process's part. */
export async function readOcdbt(
  folder: string,
  names: readonly string[],
  files: DataFiles,
  context: LayoutContext,
): Promise<Store> {
  const tree = new Tree(folder, files, context);
  const newest = names
    .filter((name) => NUMBERED_MANIFEST.test(name))
    .sort()
    .at(-1);
  await tree.readManifest(MANIFEST_NAME, newest).catch(tree.lose);
  return { values: tree.values, loss: tree.loss };
}
