import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Span } from '../../model/origin';
import { partOf } from '../buffered';
import { inflatedOrigin } from '../codecs/inflated';
import type { ByteSource } from '../source';
import { sourceOf } from '../sources';
import { hasMagic, viewOf } from '../view';
import { damagedZip, readDirectory, type ZipEntry } from './zip-directory';
import { unsliced } from '../joined';

const STORED = 0;
const DEFLATED = 8;
const ENCRYPTED_FLAG = 1;
const DESCRIPTOR_FLAG = 8;
const LOCAL_HEADER_BYTES = 30;
const TORCH_ALIGNMENT = 64;

/** Where the data of the member whose local header is at `offset` begins. */
export async function dataOffsetAt(
  source: ByteSource,
  offset: number,
  signal: AbortSignal,
): Promise<number> {
  const header = await source.read(offset, LOCAL_HEADER_BYTES, signal);
  if (!hasMagic(header, 'PK\x03\x04')) throw damagedZip();
  const view = viewOf(header);
  return offset + LOCAL_HEADER_BYTES + view.getUint16(26, true) + view.getUint16(28, true);
}

/**
 * PyTorch pads each local header until the data is aligned, and follows the data with a descriptor
 * of 16 or 24 bytes. Where counting forward and counting back from the next member agree,
 * the local header need not be read, which saves a request for each tensor.
 */
function alignedDataOffset(entry: ZipEntry): number | undefined {
  if (!(entry.flags & DESCRIPTOR_FLAG) || entry.method !== STORED) return undefined;
  const earliest = entry.headerOffset + LOCAL_HEADER_BYTES + entry.nameBytes + 4;
  const zip64ExtraBytes = 28;
  return [16, 24]
    .map((descriptorBytes) => entry.endOffset - descriptorBytes - entry.size)
    .find(
      (offset) =>
        offset % TORCH_ALIGNMENT === 0 &&
        offset >= earliest &&
        offset < earliest + zip64ExtraBytes + TORCH_ALIGNMENT,
    );
}

export class Zip {
  private constructor(
    private readonly source: ByteSource,
    private readonly signal: AbortSignal,
    /** Its files, by name. */
    readonly entries: ReadonlyMap<string, ZipEntry>,
    private readonly isFromTorch: boolean,
  ) {}

  static async open(source: ByteSource, signal: AbortSignal): Promise<Zip> {
    const head = await source.read(0, Math.min(source.size, 1024), signal);
    const entries = await readDirectory(source, signal);
    const firstExtra = LOCAL_HEADER_BYTES + (head[26] ?? 0) + 256 * (head[27] ?? 0);
    const files = entries.filter(({ name }) => !name.endsWith('/'));
    checkLimit(
      'decompressedBytes',
      files.reduce((sum, { method, size }) => sum + (method === STORED ? 0 : size), 0),
    );
    const byName = new Map(files.map((entry) => [entry.name, entry]));
    return new Zip(source, signal, byName, hasMagic(head, 'FB', firstExtra));
  }

  /** Where a member's bytes lie once inflated. */
  async locate(entry: ZipEntry): Promise<Span> {
    const offset = await this.dataOffset(entry);
    const span = unsliced({ origin: this.source.origin, offset, length: entry.compressedSize });
    if (entry.method === STORED) return span;
    return {
      origin: inflatedOrigin('deflate-raw', span, entry.size),
      offset: 0,
      length: entry.size,
    };
  }

  async member(entry: ZipEntry): Promise<ByteSource> {
    if (entry.method !== STORED) return sourceOf((await this.locate(entry)).origin);
    return partOf(this.source, await this.dataOffset(entry), entry.size);
  }

  async read(name: string): Promise<Uint8Array | undefined> {
    const entry = this.entries.get(name);
    if (!entry) return undefined;
    checkLimit('headerBytes', entry.size);
    return (await this.member(entry)).read(0, entry.size, this.signal);
  }

  private async dataOffset(entry: ZipEntry): Promise<number> {
    if (entry.flags & ENCRYPTED_FLAG)
      throw new ScopeError('unsupported', 'It is an encrypted zip. Unpack it and open its files.');
    if (entry.method !== STORED && entry.method !== DEFLATED) {
      throw new ScopeError(
        'unsupported',
        `It is a zip with compression method ${entry.method}, and only deflate is read. Unpack it and open its files.`,
      );
    }
    const offset =
      (this.isFromTorch ? alignedDataOffset(entry) : undefined) ??
      (await dataOffsetAt(this.source, entry.headerOffset, this.signal));
    const sizesAgree = entry.method !== STORED || entry.size === entry.compressedSize;
    if (!sizesAgree || offset + entry.compressedSize > entry.endOffset) throw damagedZip();
    return offset;
  }
}
