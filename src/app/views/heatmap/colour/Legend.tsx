import type { ReactNode } from 'react';
import { usePalette } from '../../../kit/palette';
import { SPOT_SHAPES, spotColour } from '../draw/draw-spots';
import styles from '../Heatmap.module.css';
import type { SpotKind } from '../draw/spots';

export type Sign = SpotKind | 'dead' | 'peaks';

export const SIGN_NAMES: Readonly<Record<Sign, string>> = {
  nan: 'NaN',
  posInf: '+Inf',
  negInf: '−Inf',
  outlier: 'outlier',
  dead: 'all-zero row or column',
  peaks: 'row/column max |x|',
};

/** Explains the marks that are in view. */
export function Legend({ signs }: { signs: readonly Sign[] }): ReactNode {
  const palette = usePalette();
  return (Object.keys(SIGN_NAMES) as Sign[])
    .filter((sign) => signs.includes(sign))
    .map((sign) => (
      <span key={sign} className={styles.sign}>
        <svg viewBox="-8 -8 16 16" width={13} height={13} aria-hidden>
          {sign === 'dead' ? (
            <path d="M-6 0H6" stroke={palette.warning} strokeWidth={3} />
          ) : sign === 'peaks' ? (
            <path d="M-7-5H3M-7 0H7M-7 5H0" stroke={palette.lineStrong} strokeWidth={3.5} />
          ) : (
            <path
              d={SPOT_SHAPES[sign]}
              stroke={spotColour(sign, palette)}
              strokeWidth={1.75}
              fill={sign === 'outlier' ? 'none' : spotColour(sign, palette)}
            />
          )}
        </svg>
        {SIGN_NAMES[sign]}
      </span>
    ));
}
