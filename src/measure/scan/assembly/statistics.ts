import { answer, high, isFiniteLane, largest, low, products } from './lanes';
import { smallest, sumOfCounts, sumOfDoubles } from './lanes';
import { BF16, F16, quarter, scaleOf, splatOf, TYPE_F16, TYPE_F32 } from './stored';
import { widenBf16, widenF16 } from '../../../values/assembly/halves';

const EXTREMES = memory.data(48 + 96, 16);

/**
 * Halves order as sign and magnitude, so the extreme values are among the extreme integers. Answers
 * them, and returns whether all are finite.
 */
function answerExtremes<T>(mostSigned: v128, most: v128, least: v128): bool {
  v128.store(EXTREMES, mostSigned);
  v128.store(EXTREMES, most, 16);
  v128.store(EXTREMES, least, 32);
  if (isSigned<T>()) widenF16(EXTREMES, EXTREMES + 48, 24);
  else widenBf16(EXTREMES, EXTREMES + 48, 24);
  let lowest = f32x4.splat(Infinity);
  let highest = f32x4.splat(-Infinity);
  for (let at = EXTREMES + 48; at < EXTREMES + 144; at += 16) {
    if (!i32x4.all_true(isFiniteLane(v128.load(at)))) return false;
    lowest = f32x4.pmin(lowest, v128.load(at));
    highest = f32x4.pmax(highest, v128.load(at));
  }
  answer(0, smallest(lowest));
  answer(1, largest(highest));
  return true;
}

function sumsAs<T>(at: usize, count: usize, take: usize, length: usize, out: usize): void {
  const width = sizeof<T>();
  const scale = scaleOf<T>();
  const zero = i32x4.splat(0);
  let least = splatOf<T>(at);
  let most = least;
  let mostSigned = least;
  let zeros = zero;
  let sum = zero;
  let oddZeros = 0.0;
  let oddSum = 0.0;
  let allSquares = 0.0;
  for (; count > 0; count -= take, take = length, out += 8) {
    take = min(take, count);
    let squares = zero;
    for (const end = at + (take & ~7) * width; at < end; at += 8 * width) {
      const x = v128.load(at);
      if (isFloat<T>()) {
        const y = v128.load(at, 16);
        least = f32x4.pmin(least, f32x4.pmin(x, y));
        most = f32x4.pmax(most, f32x4.pmax(x, y));
        zeros = i32x4.sub(zeros, i32x4.add(f32x4.eq(x, zero), f32x4.eq(y, zero)));
      } else {
        mostSigned = i16x8.max_s(mostSigned, x);
        most = i16x8.max_u(most, x);
        least = i16x8.min_u(least, x);
        zeros = i16x8.sub(zeros, i16x8.eq(i16x8.add(x, x), zero));
      }
      const a = inline.always(quarter<T>(at, x, 0));
      const b = inline.always(quarter<T>(at, x, 1));
      const c = inline.always(quarter<T>(at, x, 2));
      const d = inline.always(quarter<T>(at, x, 3));
      sum = f64x2.add(sum, f64x2.add(f64x2.add(a, b), f64x2.add(c, d)));
      squares = f64x2.add(squares, f64x2.add(products(a, a, b, b), products(c, c, d, d)));
    }
    let segment = sumOfDoubles(squares);
    for (const end = at + (take & 7) * width; at < end; at += width) {
      const x = splatOf<T>(at);
      least = isFloat<T>() ? f32x4.pmin(least, x) : i16x8.min_u(least, x);
      most = isFloat<T>() ? f32x4.pmax(most, x) : i16x8.max_u(most, x);
      mostSigned = i16x8.max_s(mostSigned, x);
      const value = f64x2.extract_lane(inline.always(quarter<T>(at, x, 0)), 0);
      if (value == 0) oddZeros++;
      oddSum += value;
      segment += value * value;
    }
    store<f64>(out, segment * scale * scale);
    allSquares += segment;
  }
  let total = (sumOfDoubles(sum) + oddSum) * scale;
  if (isFloat<T>()) {
    answer(0, smallest(least));
    answer(1, largest(most));
  } else if (!answerExtremes<T>(mostSigned, most, least)) total = NaN;
  answer(2, oddZeros + sumOfCounts(isFloat<T>() ? zeros : i32x4.extadd_pairwise_i16x8_u(zeros)));
  answer(3, total);
  answer(4, allSquares * scale * scale);
}

/**
 * Answers min, max, zeros, the sum and the sum of squares, and writes to `out` the sum of squares of
 * the `first` values and of each `length` after them. The sum is not finite where a value is not,
 * and the rest is then void.
 */
export function sums(
  type: i32,
  at: usize,
  count: usize,
  first: usize,
  length: usize,
  out: usize,
): void {
  if (type == TYPE_F32) sumsAs<f32>(at, count, first, length, out);
  else if (type == TYPE_F16) sumsAs<F16>(at, count, first, length, out);
  else sumsAs<BF16>(at, count, first, length, out);
}

/**
 * The same of the finite f32 alone, with sums taken about `centre`; then the counts of NaN, +Inf and
 * −Inf. `count` is a multiple of 4.
 */
export function sumsOfFinite(at: usize, count: usize, centre: f32): void {
  const zero = i32x4.splat(0);
  const above = f32x4.splat(Infinity);
  const below = f32x4.splat(-Infinity);
  const centres = f32x4.splat(centre);
  const wideCentres = low(centres);
  let least = above;
  let most = below;
  let zeros = zero;
  let sum = zero;
  let squares = zero;
  let nan = zero;
  let posInf = zero;
  let negInf = zero;
  for (const end = at + count * 4; at < end; at += 16) {
    const x = v128.load(at);
    const isKept = isFiniteLane(x);
    nan = i32x4.sub(nan, f32x4.ne(x, x));
    posInf = i32x4.sub(posInf, f32x4.eq(x, above));
    negInf = i32x4.sub(negInf, f32x4.eq(x, below));
    zeros = i32x4.sub(zeros, f32x4.eq(x, zero));
    // All ones is a NaN, which `pmin` and `pmax` pass over.
    const ranked = v128.or(x, v128.not(isKept));
    least = f32x4.pmin(least, ranked);
    most = f32x4.pmax(most, ranked);
    const kept = v128.bitselect(x, centres, isKept);
    const a = f64x2.sub(low(kept), wideCentres);
    const b = f64x2.sub(high(kept), wideCentres);
    sum = f64x2.add(sum, f64x2.add(a, b));
    squares = f64x2.add(squares, products(a, a, b, b));
  }
  answer(0, smallest(least));
  answer(1, largest(most));
  answer(2, sumOfCounts(zeros));
  answer(3, sumOfDoubles(sum));
  answer(4, sumOfDoubles(squares));
  answer(5, sumOfCounts(nan));
  answer(6, sumOfCounts(posInf));
  answer(7, sumOfCounts(negInf));
}
