// Each kernel answers min, max, zeros, the sum and the sum of squares. Counts are multiples of 8.
import { widenBf16, widenF16 } from '../../../values/assembly/halves';
import { answer, answered, high, isFiniteLane, largest, low, products } from './lanes';
import { smallest, sumOfCounts, sumOfDoubles } from './lanes';

/** The sum is not finite where a value is not, and the rest is then void. */
export function sumsOfF32(at: usize, count: usize): void {
  const zero = i32x4.splat(0);
  let least = f32x4.splat(Infinity);
  let most = f32x4.splat(-Infinity);
  let zeros = zero;
  let sum = zero;
  let squares = zero;
  for (const end = at + count * 4; at < end; at += 32) {
    const x = v128.load(at);
    const y = v128.load(at, 16);
    least = f32x4.pmin(least, f32x4.pmin(x, y));
    most = f32x4.pmax(most, f32x4.pmax(x, y));
    zeros = i32x4.sub(zeros, i32x4.add(f32x4.eq(x, zero), f32x4.eq(y, zero)));
    const a = low(v128.load64_zero(at));
    const b = low(v128.load64_zero(at, 8));
    const c = low(v128.load64_zero(at, 16));
    const d = low(v128.load64_zero(at, 24));
    sum = f64x2.add(sum, f64x2.add(f64x2.add(a, b), f64x2.add(c, d)));
    squares = f64x2.add(squares, f64x2.add(products(a, a, b, b), products(c, c, d, d)));
  }
  answer(0, smallest(least));
  answer(1, largest(most));
  answer(2, sumOfCounts(zeros));
  answer(3, sumOfDoubles(sum));
  answer(4, sumOfDoubles(squares));
}

const EXTREMES = memory.data(48 + 96, 16);

/** Halves order as sign and magnitude, so the extreme values are among the extreme integers. */
function answerExtremes(mostSigned: v128, most: v128, least: v128, isF16: bool): void {
  v128.store(EXTREMES, mostSigned);
  v128.store(EXTREMES, most, 16);
  v128.store(EXTREMES, least, 32);
  if (isF16) widenF16(EXTREMES, EXTREMES + 48, 24);
  else widenBf16(EXTREMES, EXTREMES + 48, 24);
  sumsOfF32(EXTREMES + 48, 24);
}

/** As `sumsOfF32`, of f16 or bf16. */
export function sumsOfHalves(at: usize, count: usize, isF16: bool): void {
  const zero = i32x4.splat(0);
  // An f16 with its fields moved to where an f32 has them is its value times 2^-112.
  const fields = i32x4.splat(isF16 ? 0x8fffe000 : 0xffff0000);
  let mostSigned = v128.load16_splat(at);
  let most = mostSigned;
  let least = mostSigned;
  let zeros = zero;
  let sum = zero;
  let squares = zero;
  for (const end = at + count * 2; at < end; at += 16) {
    const halves = v128.load(at);
    mostSigned = i16x8.max_s(mostSigned, halves);
    most = i16x8.max_u(most, halves);
    least = i16x8.min_u(least, halves);
    zeros = i16x8.sub(zeros, i16x8.eq(i16x8.add(halves, halves), zero));
    let x = i32x4.shl(halves, 16);
    let y = halves;
    if (isF16) {
      x = v128.and(i32x4.shr_s(x, 3), fields);
      y = i32x4.shr_s(y, 3);
    }
    y = v128.and(y, fields);
    const a = low(x);
    const b = high(x);
    const c = low(y);
    const d = high(y);
    sum = f64x2.add(sum, f64x2.add(f64x2.add(a, b), f64x2.add(c, d)));
    squares = f64x2.add(squares, f64x2.add(products(a, a, b, b), products(c, c, d, d)));
  }
  answerExtremes(mostSigned, most, least, isF16);
  const scale = isF16 ? reinterpret<f64>(u64(1023 + 112) << 52) : 1.0;
  answer(2, sumOfCounts(i32x4.extadd_pairwise_i16x8_u(zeros)));
  if (isFinite(answered(3))) answer(3, sumOfDoubles(sum) * scale);
  answer(4, sumOfDoubles(squares) * scale * scale);
}

/** Of the finite f32 alone, with sums taken about `centre`; then the counts of NaN, +Inf, −Inf. */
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
