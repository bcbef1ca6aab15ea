// Both functions take float32 values in fours.

/** An infinity that stayed, as in a mask, has not moved. */
export function subtract(before: usize, after: usize, count: usize): void {
  for (const end = after + count * 4; after < end; before += 16, after += 16) {
    const a = v128.load(before);
    const b = v128.load(after);
    v128.store(after, v128.andnot(f32x4.sub(b, a), f32x4.eq(a, b)));
  }
}

function addLanes(total: usize, lanes: v128): void {
  v128.store(total, i32x4.sub(v128.load(total), lanes));
}

/**
 * Counts each value in `table`, which has a row of 1,024 bins for each exponent, so that one step
 * serves both the histogram and the octaves. `flushes` counts, in four lanes each, the magnitudes up
 * to 2^-25, 2^-10 and 2^-17. Returns false, having counted none, where a magnitude is subnormal, is
 * above 464 or is not finite. It overwrites the values.
 */
export function countValues(
  values: usize,
  count: usize,
  min: f32,
  binsPerUnit: f32,
  table: usize,
  flushes: usize,
): bool {
  const end = values + count * 4;
  const zero = i32x4.splat(0);
  const least = f32x4.splat(min);
  const scale = f32x4.splat(binsPerUnit);
  const lastBin = f32x4.splat(1023);
  // Adding it leaves a whole number in the low bits, which is quicker than a conversion that saturates.
  const shifter = f32x4.splat(8388608);
  const first = i32x4.splat(((127 - 25) << 23) + 1);
  const second = i32x4.splat(((127 - 10) << 23) + 1);
  const third = i32x4.splat(((127 - 17) << 23) + 1);
  let largest = zero;
  let smallest = i32x4.splat(-1);
  let firsts = zero;
  let seconds = zero;
  let thirds = zero;
  for (let at = values; at < end; at += 16) {
    const four = v128.load(at);
    const size = f32x4.abs(four);
    largest = i32x4.max_s(largest, size);
    smallest = i32x4.min_u(smallest, i32x4.sub(size, i32x4.splat(1)));
    firsts = i32x4.add(firsts, i32x4.gt_s(first, size));
    seconds = i32x4.add(seconds, i32x4.gt_s(second, size));
    thirds = i32x4.add(thirds, i32x4.gt_s(third, size));
    const place = f32x4.pmin(f32x4.pmax(f32x4.mul(f32x4.sub(four, least), scale), zero), lastBin);
    const bin = v128.and(f32x4.add(f32x4.floor(place), shifter), i32x4.splat(1023));
    const row = i32x4.shl(i32x4.shr_u(size, 23), 12);
    v128.store(at, v128.or(row, i32x4.shl(bin, 2)));
  }
  const isOdd = v128.or(
    i32x4.gt_s(largest, f32x4.splat(464)),
    i32x4.lt_u(smallest, i32x4.splat((1 << 23) - 1)),
  );
  if (v128.any_true(isOdd)) return false;
  addLanes(flushes, firsts);
  addLanes(flushes + 16, seconds);
  addLanes(flushes + 32, thirds);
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
