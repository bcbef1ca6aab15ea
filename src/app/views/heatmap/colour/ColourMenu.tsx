import type { ReactNode } from 'react';
import { useParam, type Param } from '../../../state/params';
import { Button, Segmented } from '../../../kit/controls';
import { Popover } from '../../../kit/overlays';
import type { Colouring } from './colours';
import styles from '../controls/Menus.module.css';
import type { Range } from './range';
import { INVERTED, MAP, SCALE, useOwned, writeOwned } from '../settings';
import { TypedField } from '../controls/TypedField';

/** A colouring in use, and the parameter that fixes its range. */
export interface Dial {
  readonly title: string;
  readonly param: Param<Range | null>;
  readonly colouring: Colouring;
  readonly isLocked: boolean;
}

function RangeFields({ title, param, colouring }: Dial): ReactNode {
  const [chosen, choose] = useOwned(param);
  const { low, high, unit, scale } = colouring;
  function commit(end: 'low' | 'high', text: string): boolean {
    const range = { low, high, unit, [end]: text === '' ? NaN : Number(text.replace('−', '-')) };
    const isSound =
      Number.isFinite(range[end]) && range.low < range.high && (scale !== 'log' || range.low > 0);
    if (isSound) choose(range);
    return isSound;
  }
  return (
    <>
      <span>{title}</span>
      <span>
        <TypedField
          aria-label={`${title}, from`}
          value={String(low)}
          onCommit={(text) => commit('low', text)}
        />
        <TypedField
          aria-label={`${title}, to`}
          value={String(high)}
          onCommit={(text) => commit('high', text)}
        />
        <Button aria-pressed={!chosen} onClick={() => choose(chosen ? null : { low, high, unit })}>
          Auto
        </Button>
      </span>
    </>
  );
}

export function ColourMenu({ dials }: { dials: readonly Dial[] }): ReactNode {
  const [scale, setScale] = useParam(SCALE);
  const [map, setMap] = useParam(MAP);
  const [inverted, setInverted] = useParam(INVERTED);
  return (
    <Popover label="Colours">
      <div className={styles.settings}>
        {dials.map((dial) => (
          <RangeFields key={dial.param.name} {...dial} />
        ))}
        <span>Scale</span>
        <span>
          <Segmented
            label="Scale"
            value={scale}
            options={[
              ['linear', 'Linear'],
              ['log', 'Log'],
              ['symlog', 'Symlog'],
            ]}
            onChange={(next) => {
              setScale(next);
              // A range of magnitudes means something else as a range of values.
              if ((next === 'log') !== (scale === 'log'))
                for (const { param } of dials) writeOwned(param, null);
            }}
          />
        </span>
        <span>Map</span>
        <span>
          <Segmented
            label="Colour map"
            value={map}
            options={[
              ['auto', 'By sign'],
              ['ocean', 'Ocean'],
              ['grey', 'Grey'],
            ]}
            onChange={setMap}
          />
          <Button aria-pressed={inverted} onClick={() => setInverted(!inverted)}>
            Invert
          </Button>
        </span>
      </div>
    </Popover>
  );
}
