import { range } from 'd3';
import { useMemo, type ReactNode } from 'react';
import { formatValue } from '../../../../model/wording';
import { usePalette, type Palette } from '../../../kit/palette';
import styles from './ColourBar.module.css';
import { isDiverging, placerOf, rampOf, type Colouring } from './colours';

const STOPS = 32;

export interface Legend {
  readonly stops: readonly string[];
  readonly ticks: readonly {
    readonly place: number;
    readonly sign: string;
    readonly text: string;
  }[];
}

function middleOf(colouring: Colouring): number {
  const { low, high, scale, unit } = colouring;
  if (isDiverging(colouring)) return 0;
  if (scale === 'log') return 10 ** Math.round((Math.log10(low) + Math.log10(high)) / 2);
  return scale === 'symlog' ? unit * (high > 0 ? 1 : -1) : low / 2 + high / 2;
}

export function legendOf(colouring: Colouring, palette: Palette): Legend {
  const { low, high } = colouring;
  const ramp = rampOf(colouring, palette);
  const place = placerOf(colouring);
  const digits = Math.min(
    15,
    3 + Math.max(0, Math.ceil(Math.log10(Math.abs(high) / (high - low)))),
  );
  const signs = [colouring.clips?.[0] ? '≤' : '', '', colouring.clips?.[1] ? '≥' : ''];
  const ticks = [low, middleOf(colouring), high].map((value, at) => ({
    sign: signs[at] ?? '',
    place: place(value),
    text: formatValue(value, digits),
  }));
  return {
    stops: range(STOPS + 1).map((stop) => ramp(stop / STOPS)),
    ticks: ticks.filter(
      (tick, at) => at !== 1 || (Math.abs(tick.place - 0.5) < 0.2 && tick.text.length < 9),
    ),
  };
}

export function ColourBar({ colouring }: { colouring: Colouring }): ReactNode {
  const palette = usePalette();
  const { stops, ticks } = useMemo(() => legendOf(colouring, palette), [colouring, palette]);
  const scale = colouring.scale === 'log' ? 'log magnitude' : colouring.scale;
  return (
    <div
      className={styles.bar}
      role="img"
      aria-label={`Colours, ${scale}, from ${ticks[0]!.text} to ${ticks.at(-1)!.text}`}
    >
      <div style={{ backgroundImage: `linear-gradient(to right, ${stops.join()})` }} />
      {ticks.map(({ place, sign, text }, at) => (
        <span key={at} style={{ left: `${place * 100}%`, translate: `${place * -100}%` }}>
          {sign + text}
        </span>
      ))}
    </div>
  );
}
