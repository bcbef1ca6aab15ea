import { interpolateRgbBasis, lab, quantize } from 'd3';
import { useDeferredValue, useMemo, type KeyboardEvent, type ReactNode } from 'react';
import { statisticsOf } from '../../../model/measurements';
import type { Tensor } from '../../../model/tensor';
import { formatValue } from '../../../model/wording';
import { Card } from '../../kit/cards';
import { Select } from '../../kit/controls';
import { HEALTH_WORDS, healthOf } from '../../kit/HealthBadge';
import { usePalette } from '../../kit/palette';
import { useComparison } from '../../state/comparison';
import { choiceParam, textParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { select, showTab, useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useChanges } from '../changes/use-changes';
import styles from './LayerGrid.module.css';
import { readingsOf, stacksOf, type Stack } from './layers';
import { formatStatistic, pooled, STATISTICS } from './pooled';
import { Hint } from '../../kit/panels';

const STATISTIC = choiceParam('layer-colour', [
  'rms',
  'largest',
  'std',
  'zeros',
  'l2',
  'mean',
  'change',
]);
const STACK = textParam('stack', null);

const TITLES: Record<typeof STATISTIC.fallback, string> = {
  rms: STATISTICS.rms.title,
  largest: STATISTICS.largest.title,
  std: STATISTICS.std.title,
  zeros: STATISTICS.zeros.title,
  l2: 'L2 norm',
  mean: 'Magnitude of the mean',
  change: 'Change (relative L2)',
};

/** The ratio to the median at which a colour is at its fullest. */
const FULL_RATIO = 4;
const [MOST_KINDS, MOST_LAYERS, MOST_WITH_FIGURES] = [48, 256, 12];
const MOVES: Record<string, readonly [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

function moveFocus(event: KeyboardEvent<HTMLTableElement>): void {
  const [cell, move] = [(event.target as Element).closest('td'), MOVES[event.key]];
  if (!cell || !move) return;
  event.preventDefault();
  let [row, column] = [cell.closest('tr')!.rowIndex, cell.cellIndex];
  for (;;) {
    const next = event.currentTarget.rows[(row += move[0])]?.cells[(column += move[1])];
    const button = next?.querySelector('button');
    if (!next || button) return button?.focus();
  }
}

function Grid({ stacks }: { stacks: readonly Stack[] }): ReactNode {
  const { tensor: selected } = useSelection();
  const measurements = useDeferredValue(useSnapshot((snapshot) => snapshot.measurements));
  const [statistic, setStatistic] = useParam(STATISTIC);
  const [stackName, setStack] = useParam(STACK);
  const { dark, hover } = usePalette();
  const comparison = useComparison();
  const changes = useChanges(
    statistic === 'change' ? comparison : { ...comparison, interval: undefined },
  );
  const stack = stacks.find(({ name }) => name === stackName) ?? stacks[0]!;
  const numbers = stack.numbers.slice(0, MOST_LAYERS);
  const rows = useMemo(() => {
    const moved = new Map(changes.map(({ after, delta }) => [after, delta?.relL2]));
    function valueOf(tensor: Tensor): number | undefined {
      const { l2, mean } = statisticsOf(measurements, tensor) ?? {};
      if (statistic === 'change') return moved.get(tensor) ?? undefined;
      if (statistic === 'l2') return l2 ?? undefined;
      if (statistic === 'mean') return typeof mean === 'number' ? Math.abs(mean) : undefined;
      return pooled(statistic, [tensor], measurements);
    }
    return stack.kinds
      .slice(0, MOST_KINDS)
      .map((kind) => ({ ...kind, readings: readingsOf(kind, valueOf) }));
  }, [stack, statistic, measurements, changes]);

  const ramp = interpolateRgbBasis(
    dark
      ? ['#8cc4ff', '#2f6fc4', hover, hover, '#c0612b', '#ffc08a']
      : ['#14508f', '#6aa9d8', hover, hover, '#ee9564', '#9c2f14'],
  );
  const colourOf = (ratio: number): string =>
    ramp(0.5 + Math.max(-0.5, Math.min(0.5, Math.log(ratio) / Math.log(FULL_RATIO) / 2)));
  const format = (value: number): string =>
    statistic === 'zeros' ? formatStatistic('zeros', value) : formatValue(value, 2);
  const holds = (alike?: readonly Tensor[]): boolean =>
    Boolean(selected && alike?.includes(selected));
  const hasSelected = rows.some(({ layers }) => numbers.some((it) => holds(layers.get(it))));
  const [firstLayer] = rows[0]!.layers.keys();
  const labelEvery = numbers.length <= 16 ? 1 : numbers.length <= 48 ? 4 : 10;
  const isCut = stack.kinds.length > MOST_KINDS || stack.numbers.length > MOST_LAYERS;

  const controls = (
    <span className={styles.controls}>
      <span>
        ÷{FULL_RATIO}
        <i style={{ background: `linear-gradient(90deg, ${quantize(ramp, 9).join()})` }} />×
        {FULL_RATIO} of the row’s median
      </span>
      {stacks.length > 1 && (
        <Select
          label="Stack of layers"
          value={stack.name}
          options={stacks.map(({ name }) => [name, name])}
          onChange={setStack}
        />
      )}
      <Select
        label="Statistic of the layers"
        value={statistic}
        options={(Object.entries(TITLES) as [typeof statistic, string][]).filter(
          ([id]) => id !== 'change' || id === statistic || comparison.grid.intervals.length > 0,
        )}
        onChange={setStatistic}
      />
    </span>
  );
  return (
    <Card title="Layers" aside={controls}>
      <div className={styles.frame}>
        <table aria-label="Layers by kind of weight" onKeyDown={moveFocus}>
          <thead>
            <tr>
              <th scope="col">
                <span className="visually-hidden">Weight</span>
              </th>
              {numbers.map((layer) => (
                <th key={layer} scope="col">
                  <span className={layer % labelEvery === 0 ? undefined : 'visually-hidden'}>
                    {layer}
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, layers, readings }, row) => (
              <tr key={name}>
                <th scope="row" title={name}>
                  <bdi>{name}</bdi>
                </th>
                {numbers.map((layer) => {
                  const [reading, alike] = [readings.get(layer), layers.get(layer)];
                  if (!reading || !alike) return <td key={layer} aria-label="none" />;
                  const health = healthOf(alike, measurements);
                  const { value, ratio } = health === 'fine' ? reading : {};
                  const tensor =
                    health === 'fine'
                      ? reading.tensor
                      : alike.find((it) => healthOf([it], measurements) === health)!;
                  const figure = value === undefined ? HEALTH_WORDS[health] : format(value);
                  const times =
                    ratio !== undefined &&
                    ratio < Infinity &&
                    `${formatValue(ratio, 2)} times the median`;
                  const label = [tensor.name, figure, times].filter(Boolean).join(' · ');
                  const background = ratio === undefined ? undefined : colourOf(ratio);
                  const isFirst = !hasSelected && row === 0 && layer === firstLayer;
                  return (
                    <td key={layer}>
                      <button
                        type="button"
                        style={
                          background
                            ? { background, color: lab(background).l > 49.5 ? '#000' : '#fff' }
                            : undefined
                        }
                        data-health={health}
                        aria-label={label}
                        title={label}
                        aria-current={holds(alike)}
                        tabIndex={holds(alike) || isFirst ? 0 : -1}
                        onClick={() => select({ tensor: tensor.name })}
                        onDoubleClick={() => showTab('tensor')}
                      >
                        {numbers.length <= MOST_WITH_FIGURES && figure}
                      </button>
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {isCut && (
        <Hint>
          The first {MOST_KINDS} kinds and {MOST_LAYERS} layers. The Table has all.
        </Hint>
      )}
    </Card>
  );
}

export function LayerGrid(): ReactNode {
  const { tensors } = useSelection().checkpoint;
  const stacks = useMemo(() => stacksOf(tensors), [tensors]);
  return stacks.length > 0 && <Grid stacks={stacks} />;
}
