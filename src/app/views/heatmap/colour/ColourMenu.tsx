import { useState, type ReactNode } from 'react';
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
  // One end may pass the other for as long as the other is still to be typed.
  const [waiting, setWaiting] = useState<Partial<Range>>({});
  const [fault, setFault] = useState<string>();
  function commit(end: 'low' | 'high', text: string): boolean {
    const value = text === '' ? NaN : Number(text.replace('−', '-'));
    const isNumber = Number.isFinite(value) && (scale !== 'log' || value > 0);
    const range = { low, high, unit, ...waiting, [end]: value };
    const isSound = isNumber && range.low < range.high;
    if (isNumber) setWaiting(isSound ? {} : { ...waiting, [end]: value });
    if (isSound) choose(range);
    const other =
      end === 'low'
        ? `Now give an upper end above ${value}.`
        : `Now give a lower end below ${value}.`;
    setFault(
      isSound ? undefined : isNumber ? other : `Give a number${scale === 'log' ? ' above 0' : ''}.`,
    );
    return isNumber;
  }
  function toggle(): void {
    setWaiting({});
    setFault(undefined);
    choose(chosen ? null : { low, high, unit });
  }
  return (
    <>
      <span>{title}</span>
      <span>
        <TypedField
          aria-label={`${title}, from`}
          value={String(waiting.low ?? low)}
          onCommit={(text) => commit('low', text)}
        />
        <TypedField
          aria-label={`${title}, to`}
          value={String(waiting.high ?? high)}
          onCommit={(text) => commit('high', text)}
        />
        <Button aria-pressed={!chosen} onClick={toggle}>
          Auto
        </Button>
        {fault && (
          <small role="alert" className={styles.fault}>
            {fault}
          </small>
        )}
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
