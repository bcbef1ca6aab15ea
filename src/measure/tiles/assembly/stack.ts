/** The largest magnitude among `count` float32 values, a multiple of 4; -1 if one is not finite. */
export function peakOf(values: usize, count: usize): f32 {
  const magnitude = i32x4.splat(0x7fffffff);
  let peaks = i32x4.splat(0);
  // Without their sign, floats order as their bits do, with Inf and NaN last.
  for (const end = values + count * 4; values < end; values += 16)
    peaks = i32x4.max_s(peaks, v128.and(v128.load(values), magnitude));
  peaks = i32x4.max_s(peaks, v128.shuffle<i32>(peaks, peaks, 2, 3, 0, 1));
  const bits = max(i32x4.extract_lane(peaks, 0), i32x4.extract_lane(peaks, 1));
  return bits < 0x7f800000 ? reinterpret<f32>(bits) : -1;
}

/** Adds each value to the figures of its own place: float32 extremes, a count, and float64 sums. */
export function stack(
  values: usize,
  count: usize,
  mins: usize,
  maxes: usize,
  counts: usize,
  sums: usize,
  squares: usize,
): void {
  for (let at: usize = 0; at < count * 4; at += 16) {
    const four = v128.load(values + at);
    v128.store(mins + at, f32x4.pmin(four, v128.load(mins + at)));
    v128.store(maxes + at, f32x4.pmax(four, v128.load(maxes + at)));
    v128.store(counts + at, i32x4.add(v128.load(counts + at), i32x4.splat(1)));
    const low = f64x2.promote_low_f32x4(four);
    const high = f64x2.promote_low_f32x4(v128.shuffle<f32>(four, four, 2, 3, 0, 1));
    const sum = sums + 2 * at;
    const square = squares + 2 * at;
    v128.store(sum, f64x2.add(v128.load(sum), low));
    v128.store(sum, f64x2.add(v128.load(sum, 16), high), 16);
    v128.store(square, f64x2.add(v128.load(square), f64x2.mul(low, low)));
    v128.store(square, f64x2.add(v128.load(square, 16), f64x2.mul(high, high)), 16);
  }
}
