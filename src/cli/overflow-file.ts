// Measurements in a temporary file, for a run that has more of them than memory holds.
import { randomUUID } from 'node:crypto';
import { openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DELTAS, STATISTICS, type Codec } from '../engine/packing/measurements';
import { ScopeError } from '../model/errors';
import type { Overflow, Overflows } from '../model/measurement-store';
import { LazilySampled } from './lazily-sampled';

const ENTRIES_IN_MEMORY = 2 ** 16;
/** In doubles, as addresses are. */
const BLOCK_LENGTH = 2 ** 13;
const BLOCKS_IN_MEMORY = 2 ** 10;
/** No record lies here, so it marks a slot that is free. */
const NOWHERE = 0;
const DELETED = 1;

interface Block {
  readonly numbers: Float64Array;
  readonly characters: Uint16Array;
}

function newBlock(): Block {
  const numbers = new Float64Array(BLOCK_LENGTH);
  return { numbers, characters: new Uint16Array(numbers.buffer) };
}

/** Blocks that are written once, in order. */
class BlockFile {
  /** The one being filled, and how many came before it. */
  readonly last = newBlock();
  count = 0;
  private descriptor?: number;
  private readonly kept = new Map<number, Block>();

  /** Good until the next call. Blocks are used again, since each new one hastens a full collection. */
  at(place: number): Block {
    if (place === this.count) return this.last;
    let block = this.kept.get(place);
    if (block) return block;
    const [oldest] = this.kept.size === BLOCKS_IN_MEMORY ? this.kept : [];
    if (oldest) this.kept.delete(oldest[0]);
    const { numbers } = (block = oldest?.[1] ?? newBlock());
    readSync(this.descriptor!, numbers, 0, numbers.byteLength, place * numbers.byteLength);
    this.kept.set(place, block);
    return block;
  }

  advance(): void {
    try {
      writeFileSync((this.descriptor ??= namelessFile()), this.last.numbers);
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code;
      const message = `The measurements of this run need room in ${tmpdir()} (${cause}). Set TMPDIR to another folder.`;
      throw new ScopeError('limit', message);
    }
    this.count++;
  }
}

/** With no name left, it goes when the process does, however that ends. */
function namelessFile(): number {
  const path = join(tmpdir(), `ckptscope-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return descriptor;
}

/** FNV-1a. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}

/** A record begins with the length of its key, and then the key. */
const keyLengthOf = (characters: number): number => Math.ceil((characters + 1) / 4);

/** An open hash table of the records' addresses: a Map would take ten times the memory, with its keys. */
export class OverflowFile<Value extends object> implements Overflow<Value> {
  size = 0;
  private readonly file = new BlockFile();
  private filled = DELETED + 1;
  /** A hash and an address for each slot. */
  private slots = new Uint32Array(2 ** 10);
  private used = 0;
  private readonly rests = new Map<number, Partial<Value>>();

  constructor(
    private readonly codec: Codec<Value>,
    /** What is `read` lies in a block, and the result must not. */
    private readonly detached: (read: () => Value) => Value,
    readonly after = ENTRIES_IN_MEMORY,
  ) {}

  get(key: string): Value | undefined {
    const address = this.size > 0 ? this.slots[this.slotOf(key, hashOf(key)) + 1]! : NOWHERE;
    if (address === NOWHERE) return undefined;
    const read = (): Value => {
      const { numbers } = this.file.at(Math.floor(address / BLOCK_LENGTH));
      return this.codec.read(numbers, (address % BLOCK_LENGTH) + keyLengthOf(key.length));
    };
    return Object.assign(this.detached(read), this.rests.get(address));
  }

  set(key: string, value: Value): void {
    const address = this.append(key, value);
    const hash = hashOf(key);
    const slot = this.slotOf(key, hash);
    const isNew = this.slots[slot + 1] === NOWHERE;
    [this.slots[slot], this.slots[slot + 1]] = [hash, address];
    this.size += Number(isNew);
    if (isNew && ++this.used > this.slots.length / 3) this.grow();
  }

  delete(key: string): boolean {
    const slot = this.slotOf(key, hashOf(key));
    if (this.slots[slot + 1] === NOWHERE) return false;
    this.slots[slot + 1] = DELETED;
    this.size--;
    return true;
  }

  *keys(): Generator<string> {
    const addresses = this.slots.filter((address, at) => at % 2 === 1 && address > DELETED);
    for (const address of addresses.sort()) {
      const { characters } = this.file.at(Math.floor(address / BLOCK_LENGTH));
      const at = 4 * (address % BLOCK_LENGTH);
      yield String.fromCharCode(...characters.subarray(at + 1, at + 1 + characters[at]!));
    }
  }

  private append(key: string, value: Value): number {
    const { file, codec } = this;
    const length = keyLengthOf(key.length) + codec.lengthOf(value);
    if (this.filled + length > BLOCK_LENGTH) {
      file.advance();
      this.filled = 0;
    }
    const { filled: at } = this;
    const { numbers, characters } = file.last;
    characters[4 * at] = key.length;
    for (let place = 0; place < key.length; place++)
      characters[4 * at + 1 + place] = key.charCodeAt(place);
    const rest = codec.write(value, numbers, at + keyLengthOf(key.length));
    const address = file.count * BLOCK_LENGTH + at;
    if (rest) this.rests.set(address, rest);
    this.filled += length;
    return address;
  }

  private hasKeyAt(address: number, key: string): boolean {
    const { characters } = this.file.at(Math.floor(address / BLOCK_LENGTH));
    const at = 4 * (address % BLOCK_LENGTH);
    for (let place = 0; place < key.length; place++)
      if (characters[at + 1 + place] !== key.charCodeAt(place)) return false;
    return characters[at] === key.length;
  }

  /** The slot that has the key, or else the free one where it belongs. */
  private slotOf(key: string | undefined, hash: number): number {
    const { slots } = this;
    const mask = slots.length - 2;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const address = slots[slot + 1]!;
      if (address === NOWHERE) return slot;
      const mayBe = key !== undefined && address !== DELETED && slots[slot] === hash;
      if (mayBe && this.hasKeyAt(address, key)) return slot;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Uint32Array(2 * old.length);
    this.used = this.size;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1]! <= DELETED) continue;
      const slot = this.slotOf(undefined, old[at]!);
      [this.slots[slot], this.slots[slot + 1]] = [old[at]!, old[at + 1]!];
    }
  }
}

export const overflowFiles = (after?: number): Overflows => ({
  statistics: new OverflowFile(STATISTICS, (read) => new LazilySampled(read), after),
  deltas: new OverflowFile(DELTAS, (read) => read(), after),
});
