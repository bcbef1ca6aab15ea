import { answer, isFiniteLane, low, products, sumOfCounts, sumOfDoubles } from './lanes';
import { BF16, F16, quarter, scaleOf, splatOf, TYPE_F16, TYPE_F32 } from './stored';

function stepsAs<T>(
  a: usize,
  b: usize,
  count: usize,
  take: usize,
  length: usize,
  out: usize,
): void {
  const width = sizeof<T>();
  const scale = scaleOf<T>();
  const zero = i32x4.splat(0);
  let same = zero;
  let most = zero;
  let oddSame = 0.0;
  let allSteps = 0.0;
  for (let left = count; left > 0; left -= take, take = length, out += 8) {
    take = min(take, left);
    let steps = zero;
    for (const end = a + (take & ~7) * width; a < end; a += 8 * width, b += 8 * width) {
      const x = v128.load(a);
      const y = v128.load(b);
      if (isFloat<T>()) {
        same = i32x4.sub(
          same,
          i32x4.add(f32x4.eq(x, y), f32x4.eq(v128.load(a, 16), v128.load(b, 16))),
        );
      } else {
        const either = v128.or(x, y);
        same = i16x8.sub(same, v128.or(i16x8.eq(x, y), i16x8.eq(i16x8.add(either, either), zero)));
      }
      const p = inline.always(squaredStep<T>(a, b, x, y, 0));
      const q = inline.always(squaredStep<T>(a, b, x, y, 1));
      const r = inline.always(squaredStep<T>(a, b, x, y, 2));
      const s = inline.always(squaredStep<T>(a, b, x, y, 3));
      most = f64x2.pmax(most, f64x2.pmax(f64x2.pmax(p, q), f64x2.pmax(r, s)));
      steps = f64x2.add(steps, f64x2.add(f64x2.add(p, q), f64x2.add(r, s)));
    }
    let segment = sumOfDoubles(steps);
    for (const end = a + (take & 7) * width; a < end; a += width, b += width) {
      const pair = inline.always(squaredStep<T>(a, b, splatOf<T>(a), splatOf<T>(b), 0));
      const square = f64x2.extract_lane(pair, 0);
      if (square == 0) oddSame++;
      most = f64x2.pmax(most, f64x2.splat(square));
      segment += square;
    }
    store<f64>(out, segment * scale * scale);
    allSteps += segment;
  }
  const lanes = isFloat<T>() ? same : i32x4.extadd_pairwise_i16x8_u(same);
  answer(0, f64(count) - oddSame - sumOfCounts(lanes));
  answer(1, sqrt(max(f64x2.extract_lane(most, 0), f64x2.extract_lane(most, 1))) * scale);
  answer(2, allSteps * scale * scale);
}

function squaredStep<T>(a: usize, b: usize, x: v128, y: v128, which: i32): v128 {
  const step = f64x2.sub(
    inline.always(quarter<T>(b, y, which)),
    inline.always(quarter<T>(a, x, which)),
  );
  return f64x2.mul(step, step);
}

/**
 * Of finite values of one type: answers how many differ, the largest |b − a| and the sum of (b − a)²,
 * and writes to `out` that sum for the `first` values and for each `length` after them.
 */
export function steps(
  type: i32,
  a: usize,
  b: usize,
  count: usize,
  first: usize,
  length: usize,
  out: usize,
): void {
  if (type == TYPE_F32) stepsAs<f32>(a, b, count, first, length, out);
  else if (type == TYPE_F16) stepsAs<F16>(a, b, count, first, length, out);
  else stepsAs<BF16>(a, b, count, first, length, out);
}

// The two kernels below take runs of f32 whose count is a multiple of 4.

/**
 * Answers how many values differ, the largest |b − a|, and the sums of (b − a)², a², b² and a·b.
 * The first sum is not finite where a value is not, and the rest is then void.
 */
export function sumsOfPair(a: usize, b: usize, count: usize): void {
  let changed = i32x4.splat(0);
  let most = changed;
  let steps = changed;
  let squaresA = changed;
  let squaresB = changed;
  let dot = changed;
  for (const end = a + count * 4; a < end; a += 16, b += 16) {
    changed = i32x4.sub(changed, f32x4.ne(v128.load(a), v128.load(b)));
    const a0 = low(v128.load64_zero(a));
    const a1 = low(v128.load64_zero(a, 8));
    const b0 = low(v128.load64_zero(b));
    const b1 = low(v128.load64_zero(b, 8));
    const step0 = f64x2.sub(b0, a0);
    const step1 = f64x2.sub(b1, a1);
    const square0 = f64x2.mul(step0, step0);
    const square1 = f64x2.mul(step1, step1);
    most = f64x2.pmax(most, f64x2.pmax(square0, square1));
    steps = f64x2.add(steps, f64x2.add(square0, square1));
    squaresA = f64x2.add(squaresA, products(a0, a0, a1, a1));
    squaresB = f64x2.add(squaresB, products(b0, b0, b1, b1));
    dot = f64x2.add(dot, products(a0, b0, a1, b1));
  }
  answer(0, sumOfCounts(changed));
  // The root of a rounded square is the number itself, in binary floating point.
  answer(1, sqrt(max(f64x2.extract_lane(most, 0), f64x2.extract_lane(most, 1))));
  answer(2, sumOfDoubles(steps));
  answer(3, sumOfDoubles(squaresA));
  answer(4, sumOfDoubles(squaresB));
  answer(5, sumOfDoubles(dot));
}

/** Sets both to zero where either is not finite. Answers how many of those differ, and their count. */
export function clearNonFinite(a: usize, b: usize, count: usize): void {
  let changed = i32x4.splat(0);
  let kept = changed;
  for (const end = a + count * 4; a < end; a += 16, b += 16) {
    const x = v128.load(a);
    const y = v128.load(b);
    const isKept = v128.and(isFiniteLane(x), isFiniteLane(y));
    const differs = v128.and(f32x4.ne(x, y), v128.or(f32x4.eq(x, x), f32x4.eq(y, y)));
    changed = i32x4.sub(changed, v128.andnot(differs, isKept));
    kept = i32x4.sub(kept, isKept);
    v128.store(a, v128.and(x, isKept));
    v128.store(b, v128.and(y, isKept));
  }
  answer(0, sumOfCounts(changed));
  answer(1, f64(count) - sumOfCounts(kept));
}
