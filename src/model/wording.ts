// Numbers and names as people read them, the same in findings, the page and the terminal.
import type { Exact, Statistics } from './measurements';

const grouped = new Intl.NumberFormat('en-US');
const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export const formatCount = (count: Exact): string => grouped.format(count);

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

function scaled(amount: number, units: readonly string[]): string {
  const rounded = Number(amount.toPrecision(3));
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(rounded, 1)) / 3));
  return `${threeDigits.format(rounded / 1000 ** power)} ${units[power]}`;
}

export const formatBytes = (bytes: Exact): string =>
  scaled(Number(bytes), ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB']);

/** `768`, `7.1 M`. */
export const formatCompact = (count: number): string =>
  count < 10_000 ? formatCount(count) : scaled(count, ['', 'k', 'M', 'B', 'T']);

export function formatValue(value: Exact | null | undefined, digits = 4): string {
  if (value === null || value === undefined) return '–';
  if (typeof value === 'bigint' || Number.isNaN(value)) return String(value);
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '−Inf';
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e9) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return size < 1e-4 || size >= 1e6 ? rounded.toExponential().replace('e+', 'e') : String(rounded);
}

/** Never rounds a few to none, or most to all. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.0001) return '<0.01%';
  if (share < 1 && share > 0.999) return '>99.9%';
  return `${threeDigits.format(share * 100)}%`;
}

export const formatShape = (shape: readonly (number | string)[]): string =>
  shape.length === 0 ? 'scalar' : shape.join('×');

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400
    ? `${Math.round(seconds / 60)} min`
    : `${threeDigits.format(seconds / 3600)} h`;
}

/** `960 NaN`, `3 +Inf and 23 −Inf`. */
export function describeNonFinite({ nan, posInf, negInf }: Statistics): string {
  const counts = [
    [nan, 'NaN'],
    [posInf, '+Inf'],
    [negInf, '−Inf'],
  ] as const;
  return counts
    .flatMap(([count, word]) => (count > 0 ? `${formatCount(count)} ${word}` : []))
    .join(' and ');
}

/** The worst that the values hold. */
export function nonFiniteWord({ nan, posInf, negInf }: Statistics): string {
  if (nan > 0) return 'NaN';
  return posInf > 0 && negInf > 0 ? '±Inf' : posInf > 0 ? '+Inf' : '−Inf';
}

/** Numbers within names compare as numbers: `layer.2` before `layer.10`. */
export const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;

export const formatRatio = (ratio: number): string =>
  ratio < 1e6 ? formatCount(Math.round(ratio)) : formatValue(ratio, 2);
