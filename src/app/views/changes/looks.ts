import { interpolateYlGnBu, quantize } from 'd3';
import { KIND_WORDS } from '../../../compare/summary';
import { formatShape, plural } from '../../../model/wording';
import type { Palette } from '../../kit/palette';
import type { Cell, Mark } from './cells';
import type { Metric } from './metrics';

const SHADES = 64;
const LIGHT_RAMP = quantize((at) => interpolateYlGnBu(0.06 + 0.94 * at), SHADES);
const DARK_RAMP = quantize((at) => interpolateYlGnBu(0.94 - 0.9 * at), SHADES);

/** Further is always more unlike the page: darker on a light one, lighter on a dark one. */
export const rampOf = ({ dark }: Palette): readonly string[] => (dark ? DARK_RAMP : LIGHT_RAMP);

/** From 0 to 1, on a log scale. */
const levelOf = (value: number, [low, high]: readonly [number, number]): number =>
  Math.max(0, Math.min(1, Math.log(value / low) / Math.log(high / low)));

type Token = Exclude<keyof Palette, 'dark'>;

interface MarkLook {
  readonly glyph: string;
  readonly word: string;
  readonly fill: Token;
  readonly ink: Token;
}

export const MARKS: Readonly<Record<Mark, MarkLook>> = {
  changed: { glyph: '', word: KIND_WORDS.changed, fill: 'lineStrong', ink: 'text' },
  same: { glyph: '=', word: 'unchanged', fill: 'line', ink: 'muted' },
  close: { glyph: '≈', word: KIND_WORDS.close, fill: 'line', ink: 'muted' },
  added: { glyph: '+', word: KIND_WORDS.added, fill: 'good', ink: 'panel' },
  removed: { glyph: '−', word: KIND_WORDS.removed, fill: 'error', ink: 'panel' },
  reshaped: { glyph: '↔', word: KIND_WORDS.reshaped, fill: 'warning', ink: 'panel' },
  nan: { glyph: '×', word: 'NaN', fill: 'nanWash', ink: 'nanText' },
  inf: { glyph: '∞', word: 'Inf', fill: 'text', ink: 'panel' },
  unknown: { glyph: '?', word: KIND_WORDS.unknown, fill: 'hover', ink: 'error' },
  pending: { glyph: '·', word: KIND_WORDS.pending, fill: 'hover', ink: 'muted' },
};

export function coloursOf(
  { mark, value }: Cell,
  domain: readonly [number, number],
  palette: Palette,
): { fill: string; ink: string } {
  if (mark !== 'changed' || value === null)
    return { fill: palette[MARKS[mark].fill], ink: palette[MARKS[mark].ink] };
  const level = levelOf(value, domain);
  const isDark = palette.dark ? level < 0.37 : level > 0.58;
  return {
    fill: rampOf(palette)[Math.round(level * (SHADES - 1))]!,
    ink: isDark ? '#ffffff' : '#10141c',
  };
}

export const stillText = ({ stillExperts }: Cell): string =>
  stillExperts ? `${plural(stillExperts, 'expert')} still` : '';

/** A cell in words. */
export function cellText({ mark, value, change: { before, after } }: Cell, metric: Metric): string {
  const size = value === null ? '' : metric.format(value);
  if (mark === 'changed') return size || MARKS.changed.word;
  if (mark === 'reshaped' && before && after)
    return `${formatShape(before.shape)} → ${formatShape(after.shape)}`;
  return MARKS[mark].word;
}
