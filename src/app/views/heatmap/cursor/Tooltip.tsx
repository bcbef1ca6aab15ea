import type { ReactNode } from 'react';
import { cellOf, overlaps, pairOf, type Sheet } from '../../../../measure/tiles/sheet';
import { binsOf, FINITE, reduced, type Reduction } from '../../../../measure/tiles/tile';
import { formatValue } from '../../../../model/wording';
import styles from './Cards.module.css';
import { kindsIn } from '../draw/spots';
import { SIGN_NAMES } from '../colour/Legend';
import { Readout, type Subject } from './Readout';
import type { Picture } from '../loading/tile-loader';
import type { Index } from './use-cursor';
import { namesAt, type Meanings } from '../../../../model/axes';

export const REDUCTION_NAMES: Readonly<Record<Reduction, string>> = {
  largest: 'Largest magnitude',
  mean: 'Mean',
  rms: 'RMS',
  min: 'Minimum',
  max: 'Maximum',
};

/** What the pixel over a value shows, where that is more than the value. */
function pixelText(
  { layers, quality }: Picture,
  sheet: Sheet,
  index: Index,
  chosen: Reduction,
): string | undefined {
  const cell = cellOf(sheet, index);
  const tile = layers.findLast(({ area }) =>
    overlaps(area, { start: cell, end: pairOf((d) => cell[d] + 1) }),
  );
  if (!tile || (tile.peaks ? tile.bin[0] * tile.bin[1] === 1 : quality !== 'stored'))
    return undefined;
  const [row, column] = pairOf((d) => Math.floor((cell[d] - tile.area.start[d]) / tile.bin[d]));
  const at = row * binsOf(tile)[1] + column;
  const flags = tile.flags[at]!;
  const reduction = tile.peaks ? chosen : 'largest';
  const figure = `${REDUCTION_NAMES[reduction].toLowerCase()} ${tile.peaks ? '' : '≈ '}${formatValue(reduced(tile, reduction, at), 3)}`;
  const parts = [
    ...kindsIn(flags).map((kind) => SIGN_NAMES[kind]),
    ...(flags & FINITE ? [figure] : []),
  ];
  return `${tile.bin.join('×')} here: ${parts.join(', ')}`;
}

interface TooltipProps {
  readonly subjects: readonly Subject[];
  readonly meanings: Meanings;
  readonly picture: Picture;
  readonly sheet: Sheet;
  readonly reduction: Reduction;
  readonly index: Index;
  /** The pointer's place, as shares of the area that holds the tooltip. */
  readonly place: readonly [top: number, left: number];
}

export function Tooltip({
  subjects,
  meanings,
  picture,
  sheet,
  reduction,
  index,
  place: [top, left],
}: TooltipProps): ReactNode {
  const pixel = pixelText(picture, sheet, index, reduction);
  const away = (share: number): string => (share > 0.6 ? 'calc(-100% - 14px)' : '14px');
  return (
    <div
      role="tooltip"
      className={styles.tooltip}
      style={{
        top: `${top * 100}%`,
        left: `${left * 100}%`,
        translate: `${away(left)} ${away(top)}`,
      }}
    >
      <code>{namesAt(meanings, index)}</code>
      <Readout subjects={subjects} index={index} />
      {pixel && <small>{pixel}</small>}
    </div>
  );
}
