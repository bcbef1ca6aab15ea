// What the decoders of GGUF blocks share. Codes are sixteen signed bytes at a time.

export function halfOf(bits: u32): f32 {
  const size = bits & 0x7fff;
  const rebias: u32 = size >= 0x7c00 ? 224 << 23 : 112 << 23;
  const value = size < 0x400 ? f32(size) / 16_777_216 : reinterpret<f32>((size << 13) + rebias);
  return bits & 0x8000 ? -value : value;
}

export function half(at: usize): f32 {
  return halfOf(load<u16>(at));
}

export function byte(at: usize): u32 {
  return load<u8>(at);
}

/** The bits of each byte from `shift` on, under `mask`. */
export function field(bytes: v128, shift: u32, mask: i8): v128 {
  return v128.and(i16x8.shr_u(bytes, shift), i8x16.splat(mask));
}

function scaled(codes: v128, scale: v128, less: v128): v128 {
  return f32x4.sub(f32x4.mul(f32x4.convert_i32x4_s(codes), scale), less);
}

/** Writes `code × scale − less` for eight codes of 16 bits. */
export function emit8(out: usize, codes: v128, scale: f32, less: f32): void {
  const scales = f32x4.splat(scale);
  const lesses = f32x4.splat(less);
  v128.store(out, scaled(i32x4.extend_low_i16x8_s(codes), scales, lesses));
  v128.store(out, scaled(i32x4.extend_high_i16x8_s(codes), scales, lesses), 16);
}

/** The same for sixteen. */
export function emit(out: usize, codes: v128, scale: f32, less: f32 = 0): void {
  inline.always(emit8(out, i16x8.extend_low_i8x16_s(codes), scale, less));
  inline.always(emit8(out + 32, i16x8.extend_high_i8x16_s(codes), scale, less));
}

export function minus(codes: v128, centre: i8): v128 {
  return i8x16.sub(codes, i8x16.splat(centre));
}

/** All ones in each byte whose bit, of the low sixteen, is set. */
export function spread(bits: u32): v128 {
  const bytes = i8x16.swizzle(i32x4.splat(bits), i64x2(0, 0x0101010101010101));
  const masks = i64x2.splat(0x8040201008040201);
  return i8x16.eq(v128.and(bytes, masks), masks);
}
