// Both kernels take two runs of f32, whose count is a multiple of 4.
import { answer, isFiniteLane, low, products, sumOfCounts, sumOfDoubles } from './lanes';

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
