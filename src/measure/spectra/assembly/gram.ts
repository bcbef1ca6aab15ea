// Vectors and rows are float32, and `bytes` long: a multiple of 16.

function total(lanes: v128): f32 {
  const halves = f32x4.add(lanes, v128.shuffle<f32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(halves, 0) + f32x4.extract_lane(halves, 1);
}

function plusProduct(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

/**
 * out += AᵀA · vectors, for a multiple of 4 rows of A and an even count of vectors. Four rows meet
 * every vector while they are in the cache, so the matrix is read from memory once.
 */
export function applyGram(
  matrix: usize,
  rows: usize,
  bytes: usize,
  vectors: usize,
  count: usize,
  out: usize,
): void {
  for (const end = matrix + rows * bytes; matrix < end; matrix += 4 * bytes) {
    const second = matrix + bytes;
    const third = second + bytes;
    const fourth = third + bytes;
    for (let pair: usize = 0; pair < count * bytes; pair += 2 * bytes) {
      let u0 = f32x4.splat(0),
        u1 = u0,
        u2 = u0,
        u3 = u0;
      let v0 = u0,
        v1 = u0,
        v2 = u0,
        v3 = u0;
      const us = vectors + pair;
      const vs = us + bytes;
      for (let at: usize = 0; at < bytes; at += 16) {
        const u = v128.load(us + at);
        const v = v128.load(vs + at);
        let a = v128.load(matrix + at);
        u0 = plusProduct(u0, a, u);
        v0 = plusProduct(v0, a, v);
        a = v128.load(second + at);
        u1 = plusProduct(u1, a, u);
        v1 = plusProduct(v1, a, v);
        a = v128.load(third + at);
        u2 = plusProduct(u2, a, u);
        v2 = plusProduct(v2, a, v);
        a = v128.load(fourth + at);
        u3 = plusProduct(u3, a, u);
        v3 = plusProduct(v3, a, v);
      }
      u0 = f32x4.splat(total(u0));
      u1 = f32x4.splat(total(u1));
      u2 = f32x4.splat(total(u2));
      u3 = f32x4.splat(total(u3));
      v0 = f32x4.splat(total(v0));
      v1 = f32x4.splat(total(v1));
      v2 = f32x4.splat(total(v2));
      v3 = f32x4.splat(total(v3));
      const uOut = out + pair;
      const vOut = uOut + bytes;
      for (let at: usize = 0; at < bytes; at += 16) {
        let a = v128.load(matrix + at);
        let u = plusProduct(v128.load(uOut + at), a, u0);
        let v = plusProduct(v128.load(vOut + at), a, v0);
        a = v128.load(second + at);
        u = plusProduct(u, a, u1);
        v = plusProduct(v, a, v1);
        a = v128.load(third + at);
        u = plusProduct(u, a, u2);
        v = plusProduct(v, a, v2);
        a = v128.load(fourth + at);
        v128.store(uOut + at, plusProduct(u, a, u3));
        v128.store(vOut + at, plusProduct(v, a, v3));
      }
    }
  }
}

/** Summed in float64, which no float32 overflows. */
export function dot(a: usize, b: usize, bytes: usize): f64 {
  let low = f64x2.splat(0);
  let high = low;
  for (let at: usize = 0; at < bytes; at += 16) {
    const a0 = f64x2.promote_low_f32x4(v128.load64_zero(a + at));
    const b0 = f64x2.promote_low_f32x4(v128.load64_zero(b + at));
    const a1 = f64x2.promote_low_f32x4(v128.load64_zero(a + at, 8));
    const b1 = f64x2.promote_low_f32x4(v128.load64_zero(b + at, 8));
    low = f64x2.add(low, f64x2.mul(a0, b0));
    high = f64x2.add(high, f64x2.mul(a1, b1));
  }
  low = f64x2.add(low, high);
  return f64x2.extract_lane(low, 0) + f64x2.extract_lane(low, 1);
}

/** out += factor · values */
export function addScaled(out: usize, values: usize, bytes: usize, factor: f32): void {
  const factors = f32x4.splat(factor);
  for (let at: usize = 0; at < bytes; at += 16)
    v128.store(out + at, plusProduct(v128.load(out + at), v128.load(values + at), factors));
}

export function scale(values: usize, bytes: usize, factor: f32): void {
  const factors = f32x4.splat(factor);
  for (const end = values + bytes; values < end; values += 16)
    v128.store(values, f32x4.mul(v128.load(values), factors));
}
