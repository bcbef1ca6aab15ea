export function low(floats: v128): v128 {
  return f64x2.promote_low_f32x4(floats);
}

export function high(floats: v128): v128 {
  return f64x2.promote_low_f32x4(i32x4.shuffle(floats, floats, 2, 3, 2, 3));
}

/** `a·b + c·d`, lane by lane. */
export function products(a: v128, b: v128, c: v128, d: v128): v128 {
  return f64x2.add(f64x2.mul(a, b), f64x2.mul(c, d));
}

export function isFiniteLane(floats: v128): v128 {
  return f32x4.lt(f32x4.abs(floats), f32x4.splat(Infinity));
}

export function sumOfDoubles(lanes: v128): f64 {
  return f64x2.extract_lane(lanes, 0) + f64x2.extract_lane(lanes, 1);
}

export function sumOfCounts(lanes: v128): f64 {
  const pairs = i32x4.add(lanes, i32x4.shuffle(lanes, lanes, 2, 3, 0, 1));
  return i32x4.extract_lane(pairs, 0) + i32x4.extract_lane(pairs, 1);
}

export function largest(floats: v128): f64 {
  const pairs = f64x2.pmax(low(floats), high(floats));
  return max(f64x2.extract_lane(pairs, 0), f64x2.extract_lane(pairs, 1));
}

export function smallest(floats: v128): f64 {
  return -largest(f32x4.neg(floats));
}

const RESULTS = memory.data(8 * 8, 8);

/** Where the doubles of the last answer lie. */
export function results(): usize {
  return RESULTS;
}

export function answer(slot: usize, value: f64): void {
  store<f64>(RESULTS + slot * 8, value);
}
