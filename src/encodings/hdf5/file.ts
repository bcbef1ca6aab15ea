// The superblock, the heaps and the object headers of an HDF5 file.
import type { ByteSource } from '../../bytes/source';
import { hasMagic, textOf } from '../../bytes/view';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import { ByteReader } from '../byte-reader';

export interface Reading {
  readonly signal: AbortSignal;
  progress(doneBytes: number): Promise<void>;
}

export interface Message {
  readonly type: number;
  /** Its content lies in another object. */
  readonly isShared: boolean;
  readonly body: ByteReader;
  /** Of its body, in the file. */
  readonly address: number;
}

const CONTINUATION = 0x10;
const SUPERBLOCK_BYTES = 96;
/** A read counts as this much at the least, so that countless small ones meet the limit too. */
const LEAST_BYTES = 64;

export const isDefined = (address: number): boolean => address < 2 ** 63;

export const padded = (length: number): number => Math.ceil(length / 8) * 8;

export const textUpToZero = (bytes: Uint8Array): string =>
  textOf(bytes.subarray(0, bytes.includes(0) ? bytes.indexOf(0) : undefined));

export const unsupportedHdf5 = (what: string): ScopeError =>
  new ScopeError(
    'unsupported',
    `It is an HDF5 file with ${what}, which Keras does not write and ckptscope does not read. Save it again with h5py’s default settings.`,
  );

export class Hdf5File {
  private spent = 0;
  private readonly entered = new Set<number>();
  private readonly collections = new Map<number, Promise<Map<number, Uint8Array>>>();

  constructor(
    readonly source: ByteSource,
    private readonly reading: Reading,
  ) {}

  spend(bytes: number): void {
    checkLimit('headerBytes', (this.spent += Math.max(bytes, LEAST_BYTES)));
  }

  async read(address: number, length: number): Promise<ByteReader> {
    this.spend(Math.min(length, this.source.size));
    await this.reading.progress(Math.min(this.spent, this.source.size));
    return new ByteReader(
      await this.source.read(address, length, this.reading.signal),
      'HDF5 metadata',
    );
  }

  /** Reads a node of a tree or a chain, to which only damage leads twice. */
  async enter(address: number, length: number): Promise<ByteReader> {
    const reader = await this.read(address, length);
    if (this.entered.has(address)) throw reader.damaged();
    this.entered.add(address);
    return reader;
  }

  /** Where the root group lies, and where the file should end. */
  async superblock(): Promise<{ root: number; end: number }> {
    const block = await this.read(0, SUPERBLOCK_BYTES);
    block.skip(8);
    const version = block.u8();
    if (version > 3) throw unsupportedHdf5(`a superblock of version ${version}`);
    block.skip(version < 2 ? 4 : 0);
    if (block.u8() !== 8 || block.u8() !== 8) throw unsupportedHdf5('addresses of under 8 bytes');
    block.skip([9, 13][version] ?? 1);
    block.skip(16);
    const end = block.u64();
    block.skip(version < 2 ? 16 : 0);
    return { root: block.u64(), end };
  }

  async messagesAt(address: number): Promise<Message[]> {
    const prefix = await this.read(address, 16);
    const isOld = !hasMagic(prefix.bytes, 'OHDR');
    const flags = isOld ? 0 : (prefix.bytes[5] ?? 0);
    if (isOld) prefix.expect('\x01\0');
    const sizeAt = isOld ? 8 : 6 + (flags & 0x20 ? 16 : 0) + (flags & 0x10 ? 4 : 0);
    const sizeBytes = isOld ? 4 : 1 << (flags & 3);
    const size = (await this.read(address + sizeAt, sizeBytes)).unsigned(sizeBytes);
    const blocks = [{ start: address + (isOld ? 16 : sizeAt + sizeBytes), size }];
    const headBytes = isOld ? 8 : flags & 4 ? 6 : 4;
    const messages: Message[] = [];
    for (const { start, size } of blocks) {
      const block = await this.enter(start, size);
      while (block.left >= headBytes) {
        const head = block.part(headBytes);
        const [type, length] = [isOld ? head.u16() : head.u8(), head.u16()];
        const isShared = (head.u8() & 2) !== 0;
        const message = { type, isShared, address: start + block.at, body: block.part(length) };
        if (type === CONTINUATION) {
          // A newer block lies between a signature and a checksum.
          const frame = isOld ? 0 : 4;
          blocks.push({ start: message.body.u64() + frame, size: message.body.u64() - 2 * frame });
        } else if (type !== 0) messages.push(message);
      }
    }
    return messages;
  }

  /** A string of any length, by its place in the global heap. */
  async heapText(collection: number, index: number): Promise<string> {
    const objects = this.collections.get(collection) ?? this.collectionAt(collection);
    this.collections.set(collection, objects);
    const bytes = (await objects).get(index) ?? new Uint8Array();
    this.spend(bytes.length);
    return textOf(bytes);
  }

  private async collectionAt(address: number): Promise<Map<number, Uint8Array>> {
    const head = await this.read(address, 16);
    head.expect('GCOL\x01\0\0\0');
    const heap = await this.read(address + 16, head.u64() - 16);
    const objects = new Map<number, Uint8Array>();
    // Object 0 is the free space at the end.
    for (let index; heap.left >= 16 && (index = heap.u16()) !== 0;) {
      heap.skip(6);
      const length = heap.u64();
      objects.set(index, heap.take(padded(length)).subarray(0, length));
    }
    return objects;
  }
}
