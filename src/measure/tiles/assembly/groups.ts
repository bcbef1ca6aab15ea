/**
 * Writes the minimum, maximum, sum and sum of squares of each `group` float32 values to `results`,
 * and raises each of `peaks` to its value's magnitude. A NaN or Inf shows in the sum of squares.
 */
export function reduceGroups(
  values: usize,
  count: usize,
  group: usize,
  results: usize,
  peaks: usize,
): void {
  const end = values + count * 4;
  while (values < end) {
    const groupEnd = values + group * 4;
    let min = v128.load(values);
    let max = min;
    let sum = f32x4.splat(0);
    let squares = sum;
    do {
      const four = v128.load(values);
      min = f32x4.pmin(four, min);
      max = f32x4.pmax(four, max);
      sum = f32x4.add(sum, four);
      squares = f32x4.add(squares, f32x4.mul(four, four));
      v128.store(peaks, f32x4.pmax(v128.load(peaks), f32x4.abs(four)));
      values += 16;
      peaks += 16;
    } while (values < groupEnd);

    // Lanes fold in pairs: (−min, max) by the larger, (sum, squares) by adding.
    min = f32x4.neg(min);
    let ends = f32x4.pmax(
      v128.shuffle<f32>(min, max, 0, 4, 1, 5),
      v128.shuffle<f32>(min, max, 2, 6, 3, 7),
    );
    ends = f32x4.pmax(ends, v128.shuffle<f32>(ends, ends, 2, 3, 0, 1));
    let sums = f32x4.add(
      v128.shuffle<f32>(sum, squares, 0, 4, 1, 5),
      v128.shuffle<f32>(sum, squares, 2, 6, 3, 7),
    );
    sums = f32x4.add(sums, v128.shuffle<f32>(sums, sums, 2, 3, 0, 1));
    v128.store(results, f32x4.mul(v128.shuffle<f32>(ends, sums, 0, 1, 4, 5), f32x4(-1, 1, 1, 1)));
    results += 16;
  }
}

/**
 * Adds the results of `groups` groups to their piles: a minimum, a maximum and a count, then two
 * float64 sums, in 32 bytes. Returns their peak; or -1, having added none, where a sum of squares
 * is not finite or has underflowed.
 */
export function pileGroups(results: usize, groups: usize, piles: usize): f32 {
  const end = results + groups * 16;
  let peaks = f32x4.splat(0);
  for (let at = results; at < end; at += 16) {
    const squares = load<f32>(at, 12);
    const isSound = squares < Infinity && squares > 1e-30;
    if (!isSound && (squares != 0 || load<f32>(at) != 0 || load<f32>(at, 4) != 0)) return -1;
    peaks = f32x4.pmax(peaks, f32x4.abs(v128.load(at)));
  }
  for (; results < end; results += 16, piles += 32) {
    const four = v128.load(results);
    const count = load<u32>(piles, 8);
    const ends = count == 0 ? four : v128.load(piles);
    v128.store(
      piles,
      v128.shuffle<f32>(f32x4.pmin(four, ends), f32x4.pmax(four, ends), 0, 5, 2, 3),
    );
    store<u32>(piles, count + 1, 8);
    const sums = f64x2.promote_low_f32x4(v128.shuffle<f32>(four, four, 2, 3, 0, 1));
    v128.store(piles, f64x2.add(v128.load(piles, 16), sums), 16);
  }
  return max(f32x4.extract_lane(peaks, 0), f32x4.extract_lane(peaks, 1));
}
