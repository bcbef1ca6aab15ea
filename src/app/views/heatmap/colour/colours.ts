import { interpolateLab, piecewise, rgb } from 'd3';
import type { Reduction } from '../../../../measure/tiles/tile';
import type { Palette } from '../../../kit/palette';
import type { Range, Scale } from './range';

export const MAPS = ['auto', 'ocean', 'grey'] as const;

export type ColourMap = (typeof MAPS)[number];

export interface Colouring extends Range {
  readonly reduction: Reduction;
  readonly scale: Scale;
  readonly map: ColourMap;
  readonly inverted: boolean;
  /** Magnitudes up to this are drawn as zero: the tolerance of a difference. */
  readonly quiet: number;
  /** Magnitudes above this are marked. */
  readonly outlier: number;
  /** Whether values in view lie below and above the range, and take the colours of its ends. */
  readonly clips?: readonly [low: boolean, high: boolean];
  /** No value in view is finite, so there is no scale to show. */
  readonly isUnused?: boolean;
}

// Each runs outwards from zero, changing steadily in lightness, in hues that all readers tell apart.
const RAMPS = {
  light: {
    negative: ['#eeeeec', '#bcd9ec', '#6aaad6', '#2a6fb8', '#0c306b'],
    positive: ['#eeeeec', '#f9d0b0', '#ec8f5c', '#c4452b', '#6e0d14'],
    ocean: ['#f3f8d8', '#a9dcb7', '#45b0c2', '#2468ae', '#0c1f5c'],
    grey: ['#eeeeee', '#111111'],
  },
  dark: {
    negative: ['#20232a', '#24436e', '#2f72c0', '#62a9ee', '#c2e4ff'],
    positive: ['#20232a', '#683524', '#b85a2b', '#ee9553', '#ffddb0'],
    ocean: ['#18203a', '#20508f', '#2f96b4', '#8fd2b4', '#f3f8d8'],
    grey: ['#22242a', '#f4f4f4'],
  },
};

/** Neither is a green, which stands for a completed node. */
export const INF_COLOURS = { positive: '#ffd60a', negative: '#00e1ff' };

export const STEPS = 255;

export const isDiverging = ({ low, high }: Range): boolean => low < 0 && high > 0;

/** Evens out a scale: colours are spaced evenly in what this gives. */
export function warpOf({
  scale,
  unit,
}: Pick<Colouring, 'scale' | 'unit'>): (value: number) => number {
  if (scale === 'log') return (value) => Math.log(Math.abs(value));
  if (scale === 'symlog')
    return (value) =>
      Math.sign(value) * Math.log1p(Math.min(Number.MAX_VALUE, Math.abs(value) / unit));
  // Halved, since the width of a float64 range may itself overflow.
  return (value) => value / 2;
}

/** A value's place between the low end, 0, and the high end, 1. */
export function placerOf(colouring: Colouring): (value: number) => number {
  const warp = warpOf(colouring);
  const low = warp(colouring.low);
  const width = warp(colouring.high) - low;
  return (value) => {
    const place = (warp(value) - low) / width;
    return place > 0 ? Math.min(1, place) : 0;
  };
}

/** The colour at each place. Zero keeps the middle colour of a diverging range, however lopsided. */
export function rampOf(colouring: Colouring, { dark }: Palette): (place: number) => string {
  const { map, inverted, high } = colouring;
  const ramps = RAMPS[dark ? 'dark' : 'light'];
  const blend = (colours: string[]): ((share: number) => string) =>
    piecewise(interpolateLab, colours);
  if (map === 'auto' && isDiverging(colouring)) {
    const zero = placerOf(colouring)(0);
    const [below, above] = [blend(ramps.negative), blend(ramps.positive)];
    return (place) =>
      (place < zero !== inverted ? below : above)(
        Math.abs(place - zero) / Math.max(zero, 1 - zero),
      );
  }
  const isNegative = map === 'auto' && high <= 0;
  const ramp = blend(ramps[map !== 'auto' ? map : isNegative ? 'negative' : 'positive']);
  return (place) => ramp(inverted !== isNegative ? 1 - place : place);
}

/** As a pixel of `ImageData`. */
export function pixelOf(colour: string): number {
  const { r, g, b } = rgb(colour);
  return new Uint32Array(Uint8ClampedArray.of(r, g, b, 255).buffer)[0]!;
}

export const keyOf = (colouring: Colouring, palette: Palette): string =>
  JSON.stringify([colouring, palette.dark]);
