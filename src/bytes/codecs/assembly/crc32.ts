// CRC-32 without a carry-less multiply. x^300 + x^155 + x^117 + x^89 + 1 is a multiple of its
// polynomial, and so is that raised to the 128th power (S. Russell's "Chorba"). A 16-byte word can
// therefore be cancelled by adding it to four later ones, until only the last 300 are left.
// For Castagnoli's polynomial, x^209 + x^144 + x^54 + x^39 + x^14 + 1 serves alike.

/** Fills eight tables of 256 words, for eight bytes a step. */
export function prepare(tables: usize, polynomial: u32): void {
  for (let byte: u32 = 0; byte < 256; byte++) {
    let crc = byte;
    for (let table: u32 = 0; table < 8; table++) {
      for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? polynomial : 0);
      store<u32>(tables + table * 1024 + byte * 4, crc);
    }
  }
}

function lookUp(tables: usize, word: u32): u32 {
  return (
    load<u32>(tables + (word & 255) * 4, 3072) ^
    load<u32>(tables + ((word >> 8) & 255) * 4, 2048) ^
    load<u32>(tables + ((word >> 16) & 255) * 4, 1024) ^
    load<u32>(tables + (word >> 24) * 4)
  );
}

function byTable(tables: usize, crc: u32, at: usize, end: usize): u32 {
  for (; at + 8 <= end; at += 8) {
    crc = lookUp(tables + 4096, load<u32>(at) ^ crc) ^ lookUp(tables, load<u32>(at, 4));
  }
  for (; at < end; at++) crc = (crc >> 8) ^ load<u32>(tables + ((crc ^ load<u8>(at)) & 255) * 4);
  return crc;
}

/** What the words before it add to the one that is 300 or 209 words after `at`. */
function carried(at: usize, isCastagnoli: bool): v128 {
  if (isCastagnoli) {
    const near = v128.xor(v128.xor(v128.load(at), v128.load(at, 14 * 16)), v128.load(at, 39 * 16));
    return v128.xor(near, v128.xor(v128.load(at, 54 * 16), v128.load(at, 144 * 16)));
  }
  return v128.xor(
    v128.xor(v128.load(at), v128.load(at, 89 * 16)),
    v128.xor(v128.load(at, 117 * 16), v128.load(at, 155 * 16)),
  );
}

/** The scratch space is small, to stay in the first-level cache, and slides back when it is full. */
const SLIDE: usize = 12_288;

function fold(
  tables: usize,
  scratch: usize,
  crc: u32,
  at: usize,
  length: usize,
  isCastagnoli: bool,
): u32 {
  const kept: usize = isCastagnoli ? 209 * 16 : 300 * 16;
  const end = at + length;
  if (length < 2 * kept) return byTable(tables, crc, at, end);
  memory.fill(scratch, 0, kept);
  v128.store(scratch + kept, v128.xor(v128.load(at), i32x4.replace_lane(i32x4.splat(0), 0, crc)));
  let back = scratch + 16;
  at += 16;
  for (const stop = end - (length & 15) - kept; at < stop;) {
    for (const until = min(stop, at + SLIDE); at < until; at += 16, back += 16) {
      v128.store(back + kept, v128.xor(v128.load(at), inline.always(carried(back, isCastagnoli))));
    }
    memory.copy(scratch, back, kept);
    back = scratch;
  }
  memory.fill(back + kept, 0, kept);
  const left = back + 2 * kept;
  for (let word: usize = 0; word < kept; word += 16) {
    v128.store(left + word, v128.xor(v128.load(at + word), carried(back + word, isCastagnoli)));
  }
  return byTable(tables, byTable(tables, 0, left, left + kept), at + kept, end);
}

/** Continues the register `crc` over the bytes. `scratch` has room for 24 KiB. */
export function update(
  tables: usize,
  scratch: usize,
  crc: u32,
  at: usize,
  length: usize,
  isCastagnoli: bool,
): u32 {
  if (isCastagnoli) return inline.always(fold(tables, scratch, crc, at, length, true));
  return inline.always(fold(tables, scratch, crc, at, length, false));
}
