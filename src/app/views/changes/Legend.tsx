import { useMemo, type ReactNode } from 'react';
import { usePalette } from '../../kit/palette';
import type { Mark, Reading } from './cells';
import styles from './ChangesView.module.css';
import { MARKS, rampOf } from './looks';
import { useSelection } from '../../state/selection';

interface LegendProps {
  readonly reading: Reading;
  readonly domain: readonly [number, number];
}

function MarkGlyph({ mark }: { mark: Mark }): ReactNode {
  const palette = usePalette();
  const { glyph, fill, ink } = MARKS[mark];
  return (
    <span
      className={styles.glyph}
      style={{ background: palette[fill], color: palette[ink] }}
      aria-hidden
    >
      {glyph}
    </span>
  );
}

export function Legend({
  reading: { metric, perStep, tolerance },
  domain,
}: LegendProps): ReactNode {
  const palette = usePalette();
  const { tensors } = useSelection().checkpoint;
  const hasExperts = useMemo(
    () => tensors.some(({ name }) => /expert|_exps/.test(name)),
    [tensors],
  );
  const marks: Mark[] = [
    'same',
    ...(tolerance > 0 ? (['close'] as const) : []),
    'added',
    'removed',
    'reshaped',
    'nan',
    'inf',
  ];
  return (
    <ul className={styles.legend} aria-label="Legend">
      <li>
        {metric.legend}
        {perStep && ' per step'}
        <code>{metric.format(domain[0])}</code>
        <span
          className={styles.ramp}
          style={{ background: `linear-gradient(to right, ${rampOf(palette).join()})` }}
        />
        <code>{metric.format(domain[1])}</code>
      </li>
      {marks.map((mark) => (
        <li key={mark}>
          <MarkGlyph mark={mark} />
          {MARKS[mark].word}
        </li>
      ))}
      {hasExperts && (
        <li>
          <span style={{ color: palette.warning }} aria-hidden>
            ◤
          </span>
          an expert stood still
        </li>
      )}
    </ul>
  );
}
