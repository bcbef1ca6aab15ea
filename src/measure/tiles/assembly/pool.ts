/**
 * Lays `count` float32 values on rows of `columns`, from `column` on, and keeps the largest key of each
 * column. A key is a value's magnitude and then its inverted sign, so Inf and NaN come last.
 */
export function raise(
  values: usize,
  count: usize,
  column: usize,
  columns: usize,
  keys: usize,
): void {
  const one = i32x4.splat(1);
  while (count > 0) {
    const length = min(count, columns - column);
    let key = keys + column * 4;
    const end = values + length * 4;
    for (; values + 16 <= end; values += 16, key += 16) {
      const four = v128.load(values);
      const turned = v128.xor(v128.or(i32x4.shl(four, 1), i32x4.shr_u(four, 31)), one);
      v128.store(key, i32x4.max_u(v128.load(key), turned));
    }
    for (; values < end; values += 4, key += 4)
      store<u32>(key, max(load<u32>(key), rotl(load<u32>(values), 1) ^ 1));
    count -= length;
    column = 0;
  }
}

/** An infinity that stayed, as in a mask, has not moved. It takes float32 values in fours. */
export function subtract(before: usize, after: usize, count: usize, out: usize): void {
  for (const end = after + count * 4; after < end; before += 16, after += 16, out += 16) {
    const a = v128.load(before);
    const b = v128.load(after);
    v128.store(out, v128.andnot(f32x4.sub(b, a), f32x4.eq(a, b)));
  }
}
