// Deflate (RFC 1951). All that it knows between calls lies in one block of memory, `state`, which
// ends with the last 32 KiB of output. New output follows that directly.

const FAST_BITS: u32 = 11;
const FAST_MASK: u32 = (1 << FAST_BITS) - 1;

// A code: for each 11 bits `symbol << 4 | length`, or 0 where the code is longer; then how many codes
// have each length, and the symbols in the order of their codes.
const COUNTS: usize = 4096;
const SYMBOLS: usize = COUNTS + 32;
const CODE_BYTES: usize = SYMBOLS + 288 * 2;

// The state's fields. The caller reads the first three.
const STATUS: usize = 0;
const CONSUMED: usize = 4;
const PRODUCED: usize = 8;
const BIT: usize = 12;
const MODE: usize = 16;
const IS_LAST: usize = 20;
const STORED_LEFT: usize = 24;
const HISTORY: usize = 28;
const LITERALS: usize = 32;
const DISTANCES: usize = LITERALS + CODE_BYTES;
const OUTPUT: usize = 10_240 + 32_768;

const HEADER = 0;
const STORED = 1;
const CODED = 2;

const RUNNING = 0;
const ENDED = 1;
const DAMAGED = 2;

const LENGTHS = memory.data(320 + 138 + 32);
const NEXT = memory.data(64, 4);

/** At least 57 bits, from the bit at `position` on. */
function peek(input: usize, position: u32): u64 {
  return load<u64>(input + (position >> 3)) >> u64(position & 7);
}

/** False where the lengths ask for more codes than there are. */
function build(code: usize, lengths: usize, count: u32): bool {
  memory.fill(code, 0, SYMBOLS);
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const at = code + COUNTS + usize(load<u8>(lengths + symbol)) * 2;
    store<u16>(at, load<u16>(at) + 1);
  }
  for (let length: u32 = 1, first: u32 = 0, index: u32 = 0; length < 16; length++) {
    const codes = u32(load<u16>(code + COUNTS + length * 2));
    if (first + codes > u32(1) << length) return false;
    store<u16>(NEXT + length * 4, first);
    store<u16>(NEXT + length * 4, index, 2);
    first = (first + codes) << 1;
    index += codes;
  }
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const length = u32(load<u8>(lengths + symbol));
    if (length == 0) continue;
    const next = load<u32>(NEXT + length * 4);
    store<u32>(NEXT + length * 4, next + 0x10001);
    store<u16>(code + SYMBOLS + (next >> 16) * 2, symbol);
    if (length > FAST_BITS) continue;
    let bits: u32 = 0;
    for (let bit: u32 = 0; bit < length; bit++) bits = (bits << 1) | ((next >> bit) & 1);
    for (; bits <= FAST_MASK; bits += 1 << length)
      store<u16>(code + bits * 2, (symbol << 4) | length);
  }
  return true;
}

/** `symbol << 4 | length` of the code that the bits begin with; symbol 511 where there is none. */
function decode(code: usize, bits: u64): u32 {
  const entry = u32(load<u16>(code + (u32(bits) & FAST_MASK) * 2));
  if (entry != 0) return entry;
  for (let length: u32 = 1, rank: u32 = 0, index: u32 = 0; length < 16; length++, bits >>= 1) {
    rank = (rank << 1) | (u32(bits) & 1);
    const codes = u32(load<u16>(code + COUNTS + length * 2));
    if (rank < codes) return (u32(load<u16>(code + SYMBOLS + (index + rank) * 2)) << 4) | length;
    rank -= codes;
    index += codes;
  }
  return (511 << 4) | 15;
}

function buildFixed(state: usize): void {
  memory.fill(LENGTHS, 8, 288);
  memory.fill(LENGTHS + 144, 9, 112);
  memory.fill(LENGTHS + 256, 7, 24);
  memory.fill(LENGTHS + 288, 5, 30);
  build(state + LITERALS, LENGTHS, 288);
  build(state + DISTANCES, LENGTHS + 288, 30);
}

/** The symbol whose length comes at `index`: 16, 17, 18, 0, then outwards from 8. */
function lengthSymbol(index: u32): u32 {
  if (index < 4) return (16 + index) % 19;
  return index & 1 ? 8 - ((index - 3) >> 1) : 8 + ((index - 4) >> 1);
}

/** These two return the position after what they read, with the top bit set where it is wrong. */
const WRONG: u32 = 1 << 31;

function readCodes(state: usize, input: usize, position: u32): u32 {
  const sizes = u32(peek(input, position));
  const literals: u32 = 257 + (sizes & 31);
  const total: u32 = literals + 1 + ((sizes >> 5) & 31);
  position += 14;
  memory.fill(LENGTHS, 0, 19);
  for (let index: u32 = 0; index < 4 + ((sizes >> 10) & 15); index++, position += 3) {
    store<u8>(LENGTHS + lengthSymbol(index), u32(peek(input, position)) & 7);
  }
  if (literals > 286 || !build(state + DISTANCES, LENGTHS, 19)) return position | WRONG;
  let filled: u32 = 0;
  while (filled < total) {
    const entry = decode(state + DISTANCES, peek(input, position));
    const symbol = entry >> 4;
    position += entry & 15;
    if (symbol > 18 || (symbol == 16 && filled == 0)) return position | WRONG;
    if (symbol < 16) {
      store<u8>(LENGTHS + filled++, symbol);
      continue;
    }
    const extra: u32 = symbol == 16 ? 2 : symbol == 17 ? 3 : 7;
    const times: u32 = (symbol == 18 ? 11 : 3) + (u32(peek(input, position)) & ((1 << extra) - 1));
    memory.fill(LENGTHS + filled, symbol == 16 ? load<u8>(LENGTHS + filled - 1) : 0, times);
    position += extra;
    filled += times;
  }
  const isSound =
    filled == total &&
    build(state + LITERALS, LENGTHS, literals) &&
    build(state + DISTANCES, LENGTHS + literals, total - literals);
  return isSound ? position : position | WRONG;
}

function readHeader(state: usize, input: usize, position: u32): u32 {
  const kind = (u32(peek(input, position)) >> 1) & 3;
  position += 3;
  if (kind == 2) return readCodes(state, input, position);
  if (kind == 1) buildFixed(state);
  if (kind != 0) return kind == 1 ? position : position | WRONG;
  position = (position + 7) & ~7;
  const lengths = u32(peek(input, position));
  store<u32>(state + STORED_LEFT, lengths & 0xffff);
  return (lengths & 0xffff) == ~lengths >> 16 ? position + 32 : (position + 32) | WRONG;
}

/**
 * Decodes until the stream ends, `length` bytes of input are used up or `room` bytes are made. It reads
 * up to 1 KiB past the input, and writes up to 512 bytes past the room.
 */
export function inflate(state: usize, input: usize, length: u32, room: u32): void {
  const end = length * 8;
  const start = state + OUTPUT;
  const earliest = start - load<u32>(state + HISTORY);
  const full = start + room;
  let position = load<u32>(state + BIT);
  let mode = load<i32>(state + MODE);
  let out = start;
  let status = RUNNING;
  while (out < full) {
    if (mode == HEADER) {
      if (load<u32>(state + IS_LAST)) {
        status = ENDED;
        position = (position + 7) & ~7;
        break;
      }
      const after = readHeader(state, input, position);
      if ((after & ~WRONG) > end) break;
      if (after & WRONG) {
        status = DAMAGED;
        break;
      }
      const bits = u32(peek(input, position));
      store<u32>(state + IS_LAST, bits & 1);
      mode = bits & 6 ? CODED : STORED;
      position = after;
    } else if (mode == STORED) {
      const left = load<u32>(state + STORED_LEFT);
      const taken = min(min(left, (end - position) >> 3), u32(full - out));
      memory.copy(out, input + (position >> 3), taken);
      store<u32>(state + STORED_LEFT, left - taken);
      out += taken;
      position += taken * 8;
      if (taken < left) break;
      mode = HEADER;
    } else {
      // Weights are nearly all literals, so those take the short way, up to five from one load.
      while (position + 64 <= end && out < full) {
        let bits = peek(input, position);
        let entry: u32 = 0;
        let left = 5;
        do {
          entry = load<u16>(state + (u32(bits) & FAST_MASK) * 2, LITERALS);
          if (entry - 1 >= 256 << 4) break;
          store<u8>(out++, entry >> 4);
          bits >>= u64(entry & 15);
          position += entry & 15;
        } while (--left);
        if (left) break;
      }
      let bits = peek(input, position);
      let entry = inline.always(decode(state + LITERALS, bits));
      const symbol = entry >> 4;
      let used = entry & 15;
      let count: u32 = 0;
      let distance: u32 = 0;
      let isSound = symbol <= 285;
      if (symbol > 256 && isSound) {
        let rank = symbol - 257;
        let extra: u32 = rank < 8 || rank == 28 ? 0 : (rank >> 2) - 1;
        count = rank == 28 ? 258 : 3 + (rank < 8 ? rank : (4 + (rank & 3)) << extra);
        count += u32(bits >> u64(used)) & ((1 << extra) - 1);
        used += extra;
        entry = inline.always(decode(state + DISTANCES, bits >> u64(used)));
        used += entry & 15;
        rank = entry >> 4;
        extra = rank < 4 || rank > 29 ? 0 : (rank >> 1) - 1;
        distance = 1 + (rank < 4 ? rank : (2 + (rank & 1)) << extra);
        distance += u32(bits >> u64(used)) & ((1 << extra) - 1);
        used += extra;
        isSound = rank < 30 && distance <= u32(out - earliest);
      }
      if (position + used > end) break;
      if (!isSound) {
        status = DAMAGED;
        break;
      }
      position += used;
      if (symbol < 256) store<u8>(out++, symbol);
      else if (symbol == 256) mode = HEADER;
      else {
        const stop = out + count;
        if (distance >= 16)
          for (; out < stop; out += 16) v128.store(out, v128.load(out - distance));
        else for (; out < stop; out++) store<u8>(out, load<u8>(out - distance));
        out = stop;
      }
    }
  }
  store<i32>(state + STATUS, status);
  store<u32>(state + CONSUMED, position >> 3);
  store<u32>(state + PRODUCED, u32(out - start));
  store<u32>(state + BIT, position & 7);
  store<i32>(state + MODE, mode);
  store<u32>(state + HISTORY, min<u32>(32_768, u32(out - earliest)));
}
