import { useMemo, useState } from 'react';
import { shallow } from 'zustand/shallow';
import type { Reduction, Tile } from '../../../../measure/tiles/tile';
import type { Tensor } from '../../../../model/tensor';
import { usePlayback } from '../../../state/playback';
import type { Pictures } from '../loading/use-pictures';
import type { Colouring } from './colours';
import { outlierLimitOf, robustRange, surveyOf, type Range, type Scale } from './range';

/** What the user chooses of a colouring. */
export type Style = Pick<Colouring, 'reduction' | 'scale' | 'map' | 'inverted'>;

const PLAIN_STYLE: Style = { reduction: 'largest', scale: 'linear', map: 'auto', inverted: false };

interface Fitted {
  /** Null where the tiles hold nothing to take a range from. */
  readonly range: Range | null;
  readonly outlier: number;
  readonly min: number;
  readonly max: number;
  readonly isUnused: boolean;
}

function fitTo(
  tiles: readonly Tile[],
  reduction: Reduction,
  scale: Scale,
  isSigned: boolean,
): Fitted {
  const largest = surveyOf(tiles, 'largest');
  const survey = reduction === 'largest' ? largest : surveyOf(tiles, reduction);
  return {
    range: robustRange(survey, scale, isSigned && reduction !== 'rms'),
    outlier: Number(outlierLimitOf(largest).toPrecision(1)),
    min: survey.min,
    max: survey.max,
    isUnused: tiles.length > 0 && survey.min > survey.max,
  };
}

/** `chosen` overrules the fitted range, as far as the scale allows. */
function colouringOf(style: Style, fitted: Fitted, chosen?: Range | null, quiet = 0): Colouring {
  const fallback = fitted.range ?? { low: style.scale === 'log' ? 0.1 : 0, high: 1, unit: 1 };
  let range = chosen ?? fallback;
  if (style.scale === 'log' && range.low <= 0) {
    const high = Math.max(range.high, -range.low);
    range = { ...range, low: Math.min(fallback.low, high / 10), high };
  }
  const clips = [style.scale !== 'log' && fitted.min < range.low, fitted.max > range.high] as const;
  return {
    ...style,
    ...range,
    quiet,
    clips,
    isUnused: fitted.isUnused && !chosen,
    outlier: Math.max(quiet, fitted.outlier),
  };
}

export const plainColouring = (tiles: readonly Tile[]): Colouring =>
  colouringOf(PLAIN_STYLE, fitTo(tiles, 'largest', 'linear', false));

export const isDifference = ({ differenceIn }: Tensor): boolean => differenceIn !== undefined;

interface Choices {
  readonly style?: Style;
  readonly range?: Range | null;
  readonly quiet?: number;
}

/**
 * One colouring for the pictures of those tensors that are differences, or of the others. It
 * follows what is in view, but holds while the timeline plays and while a zoom is being read.
 */
export function useColouring(
  tensors: readonly Tensor[],
  { pictures: all, subject }: Pictures,
  ofDifferences: boolean,
  { style = PLAIN_STYLE, range, quiet }: Choices = {},
): Colouring {
  const pictures = all.filter((_, at) => isDifference(tensors[at]!) === ofDifferences);
  const tiles = pictures.flatMap((picture) => picture.tiles);
  const key = JSON.stringify([subject, style.reduction, style.scale]);
  const fit = () => ({
    key,
    tiles,
    fitted: fitTo(tiles, style.reduction, style.scale, ofDifferences),
  });
  const [last, setLast] = useState(fit);
  const isPlaying = usePlayback(({ playing }) => playing);
  const holds =
    last.fitted.range && (isPlaying || pictures.some(({ quality }) => quality === 'coarse'));
  if (last.key !== key || (!holds && !shallow(last.tiles, tiles))) setLast(fit());
  return useMemo(() => colouringOf(style, last.fitted, range, quiet), [style, last, range, quiet]);
}
