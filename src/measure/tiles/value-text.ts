import type { Exact } from '../../model/measurements';
import { formatValue } from '../../model/wording';
import type { Complex } from '../../values/read';

/** The fewest digits that read back as the same float32. */
export function float32Text(value: number): string {
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

/** All the digits that a value of this dtype has. */
export function exactText(value: Exact | Complex, dtype: string): string {
  if (typeof value === 'object') {
    const part = (number: number): string => exactText(number, dtype === 'c64' ? 'f32' : 'f64');
    return `${part(value.real)} ${value.imaginary < 0 ? '−' : '+'} ${part(Math.abs(value.imaginary))}i`;
  }
  if (typeof value === 'bigint' || !Number.isFinite(value)) return formatValue(value);
  if (Object.is(value, -0)) return '-0';
  if (dtype === 'bool') return String(value !== 0);
  const isNarrow = dtype !== 'f64' && !Number.isSafeInteger(value) && Math.fround(value) === value;
  return isNarrow ? float32Text(value) : String(value);
}

export const indexText = (index: readonly number[]): string => `[${index.join(', ')}]`;
