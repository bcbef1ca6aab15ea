// These take float32 values in fours.

/**
 * Counts each value in `table`, whose rows have 1,024 bins, so that one step serves the histogram, the
 * octaves and the casts. Row 2e takes the magnitude 2^(e − 127), and the next row those up to twice that.
 * Returns false, having counted none, where a magnitude is subnormal, is above 464 or is not finite.
 * It overwrites the values.
 */
export function countValues(
  values: usize,
  count: usize,
  min: f32,
  binsPerUnit: f32,
  table: usize,
): bool {
  const end = values + count * 4;
  const zero = i32x4.splat(0);
  const least = f32x4.splat(min);
  const scale = f32x4.splat(binsPerUnit);
  const lastBin = f32x4.splat(1023);
  const mantissa = i32x4.splat(0x7fffff);
  const magnitude = i32x4.splat(0x7fffffff);
  const one = i32x4.splat(1);
  // Adding it leaves a whole number in the low bits, which is quicker than a conversion that saturates.
  const shifter = f32x4.splat(8388608);
  let largest = zero;
  let subnormal = zero;
  for (let at = values; at < end; at += 16) {
    const four = v128.load(at);
    const size = v128.and(four, magnitude);
    const row = i32x4.add(i32x4.shr_u(size, 23), i32x4.shr_u(i32x4.add(size, mantissa), 23));
    largest = i32x4.max_s(largest, size);
    subnormal = v128.or(subnormal, i32x4.eq(row, one));
    const place = f32x4.pmin(f32x4.pmax(f32x4.mul(f32x4.sub(four, least), scale), zero), lastBin);
    const bin = i32x4.shl(f32x4.add(f32x4.floor(place), shifter), 8);
    v128.store(at, i32x4.add(i32x4.shl(row, 12), i32x4.shr_u(bin, 6)));
  }
  if (v128.any_true(v128.or(subnormal, i32x4.gt_s(largest, f32x4.splat(464))))) return false;
  for (let at = values; at < end; at += 16) {
    bump(table + load<u32>(at));
    bump(table + load<u32>(at, 4));
    bump(table + load<u32>(at, 8));
    bump(table + load<u32>(at, 12));
  }
  return true;
}

function bump(cell: usize): void {
  store<u32>(cell, load<u32>(cell) + 1);
}

/** Counts each value by its bits above the lowest `shift`, which in a widened half are all that it has. */
export function countPatterns(values: usize, count: usize, shift: u32, table: usize): void {
  for (const end = values + count * 4; values < end; values += 16) {
    bump(table + ((load<u32>(values) >>> shift) << 2));
    bump(table + ((load<u32>(values, 4) >>> shift) << 2));
    bump(table + ((load<u32>(values, 8) >>> shift) << 2));
    bump(table + ((load<u32>(values, 12) >>> shift) << 2));
  }
}
