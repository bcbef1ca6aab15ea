import { high, low } from './lanes';

/**
 * For values that take turns among `period` sums, from the `first` on: adds to them (b − a)², of f32, or of
 * b² where `a` is 0.
 */
export function columnSums(
  a: usize,
  b: usize,
  count: usize,
  first: usize,
  period: usize,
  sums: usize,
): void {
  for (let done: usize = 0; done < count; done += period - first, first = 0) {
    const length = min(period - first, count - done);
    const out = sums + first * 8;
    let index: usize = 0;
    for (; index + 4 <= length; index += 4) {
      const y = v128.load(b + (done + index) * 4);
      let left = low(y);
      let right = high(y);
      if (a) {
        const x = v128.load(a + (done + index) * 4);
        left = f64x2.sub(left, low(x));
        right = f64x2.sub(right, high(x));
      }
      const at = out + index * 8;
      v128.store(at, f64x2.add(v128.load(at), f64x2.mul(left, left)));
      v128.store(at, f64x2.add(v128.load(at, 16), f64x2.mul(right, right)), 16);
    }
    for (; index < length; index++) {
      const offset = (done + index) * 4;
      const step = f64(load<f32>(b + offset)) - (a ? f64(load<f32>(a + offset)) : 0);
      store<f64>(out + index * 8, load<f64>(out + index * 8) + step * step);
    }
  }
}
