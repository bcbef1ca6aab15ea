import { useDeferredValue, useMemo, type ReactNode } from 'react';
import { statisticsOf } from '../../../model/measurements';
import { hasSpectrum, stableRankOf } from '../../../model/spectrum';
import type { Tensor } from '../../../model/tensor';
import { formatShare, formatValue } from '../../../model/wording';
import { Card } from '../../kit/cards';
import { Select } from '../../kit/controls';
import { healthOf } from '../../kit/HealthBadge';
import { Hint } from '../../kit/panels';
import { attentionOf } from '../../state/architecture';
import { useComparison } from '../../state/comparison';
import { choiceParam, textParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { useSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useChanges, useMeasuredInterval } from '../changes/use-changes';
import { ReadingStatus } from '../structure/ReadingStatus';
import { useReadings } from '../structure/use-readings';
import { CellGrid, RatioLegend, type GridCell } from './CellGrid';
import styles from './LayerGrid.module.css';
import { readingsOf, stacksOf, type Stack } from './layers';
import { LogitBounds } from './LogitBounds';
import { pooled, STATISTICS } from './pooled';

const TITLES = {
  rms: STATISTICS.rms.title,
  largest: STATISTICS.largest.title,
  std: STATISTICS.std.title,
  zeros: STATISTICS.zeros.title,
  l2: 'L2 norm',
  mean: 'Magnitude of the mean',
  change: 'Change (relative L2)',
  spectral: 'Spectral norm, estimated',
  rank: 'Stable rank, estimated',
  logits: 'Bound on attention logits',
};

type Statistic = keyof typeof TITLES;

const CHOICES = Object.keys(TITLES) as [Statistic, ...Statistic[]];
const STATISTIC = choiceParam('layer-colour', CHOICES);
const STACK = textParam('stack', null);

const [MOST_KINDS, MOST_LAYERS] = [48, 256];

interface WeightsProps {
  readonly stack: Stack;
  readonly statistic: Exclude<Statistic, 'logits'>;
}

function Weights({ stack, statistic }: WeightsProps): ReactNode {
  const { tensor: selected } = useSelection();
  const measurements = useDeferredValue(useSnapshot((snapshot) => snapshot.measurements));
  const whole = useComparison();
  const comparison = statistic === 'change' ? whole : { ...whole, interval: undefined };
  useMeasuredInterval(comparison);
  const moved = new Map(useChanges(comparison).map(({ after, delta }) => [after, delta?.relL2]));
  const isSpectral = statistic === 'spectral' || statistic === 'rank';
  const numbers = stack.numbers.slice(0, MOST_LAYERS);
  const kinds = stack.kinds
    .slice(0, MOST_KINDS)
    .filter(({ layers }) => !isSpectral || [...layers.values()].flat().some(hasSpectrum));
  const spectra = useReadings(
    'spectralNorm',
    isSpectral
      ? kinds.flatMap(({ layers }) => [...layers.values()].flat().filter(hasSpectrum))
      : [],
  );

  function valueOf(tensor: Tensor): number | null | undefined {
    const spectrum = isSpectral ? spectra.resultOf(tensor) : undefined;
    if (statistic === 'spectral') return spectrum?.values[0];
    if (statistic === 'rank') return spectrum && stableRankOf(spectrum);
    if (statistic === 'change') return moved.get(tensor);
    if (statistic !== 'l2' && statistic !== 'mean')
      return pooled(statistic, [tensor], measurements);
    const figure = statisticsOf(measurements, tensor)?.[statistic];
    return figure && Math.abs(figure);
  }
  const format = statistic === 'zeros' ? formatShare : (value: number) => formatValue(value, 2);
  const rows = kinds.map((kind) => {
    const readings = readingsOf(kind, (tensor) => valueOf(tensor) ?? undefined);
    function cellOf(layer: number): GridCell | undefined {
      const alike = kind.layers.get(layer);
      if (!alike) return undefined;
      const health = healthOf(alike, measurements);
      const { tensor, value, ratio } =
        health === 'fine'
          ? readings.get(layer)!
          : { tensor: alike.find((it) => healthOf([it], measurements) === health)! };
      const figure = value === undefined ? undefined : format(value);
      const isSelected = selected !== undefined && alike.includes(selected);
      return { name: tensor.name, tensor: tensor.name, figure, ratio, health, isSelected };
    }
    return { name: kind.name, cells: numbers.map(cellOf) };
  });
  return (
    <>
      <ReadingStatus of={spectra} action="Measure the matrices" />
      <CellGrid label="Layers by kind of weight" columns={numbers} rows={rows} />
      {(stack.kinds.length > MOST_KINDS || stack.numbers.length > MOST_LAYERS) && (
        <Hint>
          The first {MOST_KINDS} kinds and {MOST_LAYERS} layers. The Table has all.
        </Hint>
      )}
    </>
  );
}

/** Layers by kind of weight, or by head, so that the odd one stands out. */
export function LayerGrid(): ReactNode {
  const { checkpoint } = useSelection();
  const { grid } = useComparison();
  const stacks = useMemo(() => stacksOf(checkpoint.tensors), [checkpoint.tensors]);
  const [wanted, setStatistic] = useParam(STATISTIC);
  const [stackName, setStack] = useParam(STACK);
  const stack = stacks.find(({ name }) => name === stackName) ?? stacks[0];
  const attention = attentionOf(checkpoint);
  const offered = CHOICES.filter((id) =>
    id === 'logits'
      ? attention.length > 0
      : stack && (id !== 'change' || grid.intervals.length > 0),
  );
  const statistic = offered.includes(wanted) ? wanted : offered[0];
  if (!statistic) return null;
  const controls = (
    <span className={styles.controls}>
      <RatioLegend of={statistic === 'logits' ? 'the median' : 'the row’s median'} />
      {stacks.length > 1 && statistic !== 'logits' && (
        <Select
          label="Stack of layers"
          value={stack!.name}
          options={stacks.map(({ name }) => [name, name])}
          onChange={setStack}
        />
      )}
      <Select
        label="Statistic of the layers"
        value={statistic}
        options={offered.map((id) => [id, TITLES[id]])}
        onChange={setStatistic}
      />
    </span>
  );
  return (
    <div className={styles.layers}>
      <Card title="Layers" aside={controls}>
        {statistic === 'logits' ? (
          <LogitBounds layers={attention} />
        ) : (
          <Weights stack={stack!} statistic={statistic} />
        )}
      </Card>
    </div>
  );
}
