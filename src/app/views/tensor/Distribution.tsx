import { sum } from 'd3';
import type { ReactNode } from 'react';
import { DTYPES, isDType } from '../../../model/dtypes';
import type { Histogram } from '../../../model/portrait';
import type { Tensor } from '../../../model/tensor';
import { formatCount, formatShare } from '../../../model/wording';
import { flagParam } from '../../state/param-kinds';
import { useParam, writeParam, type Param } from '../../state/params';
import { CountedHistogram } from '../heatmap/histogram/Histogram';
import type { Range } from '../heatmap/colour/range';
import { SCALE, useOwned } from '../heatmap/settings';
import { useHistogram } from '../heatmap/histogram/use-histogram';
import { Hint, Section } from '../../kit/panels';
import styles from './Distribution.module.css';

const LOG_COUNTS = flagParam('logcounts');
const LOG_VALUES = flagParam('logvalues');

const CASTS = [
  ['f16', 'f16'],
  ['f8e4m3', 'fp8 e4m3'],
  ['f8e5m2', 'fp8 e5m2'],
] as const;

function Casts({ histogram }: { histogram: Histogram }): ReactNode {
  const finite = sum(histogram.counts);
  return (
    <table className={styles.casts}>
      <thead>
        <tr>
          <th scope="col">cast to</th>
          <th scope="col">overflow</th>
          <th scope="col">flush to 0</th>
        </tr>
      </thead>
      <tbody>
        {CASTS.map(([type, name]) => (
          <tr key={type}>
            <th scope="row">{name}</th>
            {histogram[type].map((count, at) => (
              <td
                key={at}
                data-state={count === 0 ? 'none' : at === 0 ? 'overflow' : 'flush'}
                title={`${formatCount(count)} of ${formatCount(finite)} finite values`}
              >
                {count === 0 ? 'none' : formatShare(count / finite)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Toggle({
  param,
  label,
  children,
}: {
  param: Param<boolean>;
  label: string;
  children: string;
}): ReactNode {
  const [isOn, set] = useParam(param);
  return (
    <button
      type="button"
      className={styles.toggle}
      aria-pressed={isOn}
      title={label}
      onClick={() => set(!isOn)}
    >
      {children}
    </button>
  );
}

interface DistributionProps {
  readonly tensor: Tensor;
  readonly title: string;
  /** The colour range that brushing sets. */
  readonly range: Param<Range | null>;
  readonly isBrushable: boolean;
  readonly showsCasts?: boolean;
}

export function Distribution({
  tensor,
  title,
  range: param,
  isBrushable,
  showsCasts,
}: DistributionProps): ReactNode {
  const counted = useHistogram(tensor);
  const [logCounts] = useParam(LOG_COUNTS);
  const [logValues] = useParam(LOG_VALUES);
  const [scale] = useParam(SCALE);
  const [range, setRange] = useOwned(param);
  const { histogram } = counted;
  const hasBars = histogram !== undefined && histogram.counts.length > 0;
  const isWhole = isDType(tensor.dtype) && ['int', 'bool'].includes(DTYPES[tensor.dtype].kind);

  function brush(interval: readonly [number, number] | null): void {
    const unit = interval && (Math.max(interval[1], -interval[0]) / 100 || Number.MIN_VALUE);
    setRange(interval && { low: interval[0], high: interval[1], unit: unit! });
    if (interval && logValues !== (scale === 'log'))
      writeParam(SCALE, logValues ? 'log' : 'linear');
  }

  const toggles = (
    <>
      <Toggle param={LOG_VALUES} label="Magnitudes on a log axis">
        log x
      </Toggle>
      <Toggle param={LOG_COUNTS} label="Counts on a log axis">
        log y
      </Toggle>
    </>
  );
  return (
    <Section title={title} aside={hasBars ? toggles : undefined}>
      <CountedHistogram
        isWhole={isDType(tensor.dtype) && ['int', 'bool'].includes(DTYPES[tensor.dtype].kind)}
        counted={counted}
        logCounts={logCounts}
        logValues={logValues}
        brushed={range && [range.low, range.high]}
        onBrush={isBrushable ? brush : undefined}
      />
      {histogram?.isSampled && <Hint>Counted on a sample of the values.</Hint>}
      {hasBars && isBrushable && histogram.min < histogram.max && (
        <Hint>
          {range
            ? 'Click beside the range to free the colours.'
            : 'Drag across it to set the colours.'}
        </Hint>
      )}
      {hasBars && showsCasts && !isWhole && <Casts histogram={histogram} />}
    </Section>
  );
}
