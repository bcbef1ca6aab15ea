import { useState, type ReactNode } from 'react';
import type { Series } from '../../../model/series';
import { formatCount } from '../../../model/wording';
import { Button, Input, Segmented, Select } from '../../kit/controls';
import { Popover } from '../../kit/overlays';
import { matcherOf } from '../../kit/tensor-names';
import { useParam } from '../../state/params';
import { MARKED_SERIES } from '../../state/selection';
import { CURVE_SCALE, CURVES, SMOOTHING } from './curves';
import { markStep } from './marking';
import styles from './Timeline.module.css';

const WEIGHTS = [0, 0.6, 0.9, 0.99, 0.999, 0.9999];
const MOST_LISTED = 100;
const FEWEST_FILTERED = 10;

interface CurveMenuProps {
  /** One of each name. */
  readonly all: readonly Series[];
  readonly shown: readonly string[];
}

export function CurveMenu({ all, shown }: CurveMenuProps): ReactNode {
  const [chosen, setChosen] = useParam(CURVES);
  const [smoothing, setSmoothing] = useParam(SMOOTHING);
  const [mode, setMode] = useParam(CURVE_SCALE);
  const [marked] = useParam(MARKED_SERIES);
  const [query, setQuery] = useState('');
  const matches = matcherOf(query);
  const listed = all.filter(({ name }) => matches(name));
  function toggle(name: string): void {
    if (name === marked) markStep(null);
    setChosen(shown.includes(name) ? shown.filter((it) => it !== name) : [...shown, name]);
  }
  return (
    <Popover label="Curves" look="quiet">
      <div className={styles.menu}>
        {all.length >= FEWEST_FILTERED && (
          <Input
            type="search"
            aria-label="Filter the curves"
            placeholder="Filter"
            value={query}
            onChange={(event) => setQuery(event.target.value)}
          />
        )}
        <div role="group" aria-label="Curves to show" className="shaded-ends">
          {listed.slice(0, MOST_LISTED).map(({ name, steps }) => (
            <label key={name} title={name}>
              <input type="checkbox" checked={shown.includes(name)} onChange={() => toggle(name)} />
              <span>{name}</span>
              <small aria-hidden>{formatCount(steps.length)}</small>
            </label>
          ))}
          {listed.length > MOST_LISTED && (
            <small>{formatCount(listed.length - MOST_LISTED)} more: filter to find them</small>
          )}
        </div>
        {chosen && (
          <Button look="link" onClick={() => setChosen(null)}>
            Show the usual ones
          </Button>
        )}
        <p>
          Smoothing
          <Select
            label="Smoothing"
            value={String(smoothing)}
            options={[...new Set([...WEIGHTS, smoothing])].map((weight) => [
              String(weight),
              weight === 0 ? 'None' : String(weight),
            ])}
            onChange={(weight) => setSmoothing(Number(weight))}
          />
        </p>
        <p>
          Scale
          <Segmented
            label="Scale of the curves"
            value={mode}
            options={[
              ['auto', 'Auto'],
              ['linear', 'Linear'],
              ['log', 'Log'],
            ]}
            onChange={setMode}
          />
        </p>
      </div>
    </Popover>
  );
}
