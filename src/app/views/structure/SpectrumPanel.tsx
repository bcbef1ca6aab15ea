import { scaleBand, scaleLinear } from 'd3';
import { useState, type ReactNode } from 'react';
import { hasSpectrum, lowRankOf, stableRankOf, type Spectrum } from '../../../model/spectrum';
import { countOf, type Tensor } from '../../../model/tensor';
import { formatCount, formatShape, formatShare, formatValue } from '../../../model/wording';
import { useSize } from '../../kit/canvas';
import { Button } from '../../kit/controls';
import { Facts, Hint, Section } from '../../kit/panels';
import { ReadingStatus } from './ReadingStatus';
import { SpectrumHistory } from './SpectrumHistory';
import styles from './structure.module.css';
import { useReadings } from './use-readings';

const [HEIGHT, FOOT] = [78, 14];

function Bars({ spectrum }: { spectrum: Spectrum }): ReactNode {
  const { values } = spectrum;
  const [sizeRef, { width }] = useSize();
  const rank = lowRankOf(spectrum)?.rank ?? values.length;
  const x = scaleBand(values.keys(), [0, width]).paddingInner(0.2);
  const y = scaleLinear([0, values[0] || 1], [1, HEIGHT - FOOT]);
  const labelled = (place: number): boolean =>
    place === 1 || place % (values.length > 20 ? 16 : 4) === 0;
  return (
    <div ref={sizeRef}>
      <svg
        className={styles.bars}
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`The leading singular values: ${values.map((it) => formatValue(it, 3)).join(', ')}`}
      >
        {values.map((value, at) => (
          <g key={at} transform={`translate(${x(at)} 0)`} data-faint={at >= rank}>
            <title>{`σ${at + 1} = ${value ? formatValue(value, 3) : 'under a thousandth of the first'}`}</title>
            <rect y={HEIGHT - FOOT - y(value)} width={x.bandwidth()} height={y(value)} rx={1.5} />
            {labelled(at + 1) && (
              <text x={x.bandwidth() / 2} y={HEIGHT - 2}>
                {at + 1}
              </text>
            )}
          </g>
        ))}
      </svg>
    </div>
  );
}

interface SpectrumPanelProps {
  readonly tensor: Tensor;
  readonly isChange?: boolean;
  /** The like of it at each checkpoint of the run. */
  readonly throughRun: readonly (Tensor | undefined)[];
}

function Panel({ tensor, isChange, throughRun }: SpectrumPanelProps): ReactNode {
  const [longId, setLongId] = useState<string>();
  const readings = useReadings(longId === tensor.id ? 'longSpectrum' : 'spectrum', [tensor]);
  const spectrum = readings.resultOf(tensor);
  const matrix = [tensor.shape[0]!, countOf(tensor.shape.slice(1))];
  const about = spectrum?.isEstimate ? '≈ ' : '';
  const lowRank = spectrum && lowRankOf(spectrum);
  const hasMore = spectrum && longId !== tensor.id && spectrum.values.length < Math.min(...matrix);
  return (
    <Section
      title={isChange ? 'Spectrum of the change' : 'Spectrum'}
      aside={
        hasMore && !lowRank ? (
          <Button look="link" onClick={() => setLongId(tensor.id)}>
            More values
          </Button>
        ) : undefined
      }
    >
      <ReadingStatus of={readings} action="Measure it" />
      {spectrum === null && <Hint>It holds NaN or Inf, so it has none.</Hint>}
      {spectrum && (
        <>
          {lowRank && (
            <p>
              <strong>
                {isChange ? 'This change' : 'It'} is of rank {formatCount(lowRank.rank)}
              </strong>
              : those singular values hold {about}
              {formatShare(Math.min(lowRank.share, 0.9999))} of its squared norm.
            </p>
          )}
          <Bars spectrum={spectrum} />
          <Facts
            rows={[
              ['spectral norm', about + formatValue(spectrum.values[0], 3)],
              [
                'stable rank',
                `${about}${formatValue(stableRankOf(spectrum), 3)} of ${formatCount(Math.min(...matrix))}`,
              ],
              tensor.shape.length > 2 && ['as a matrix', formatShape(matrix)],
            ]}
          />
          {spectrum.isEstimate && <Hint>Estimated, to about 1%.</Hint>}
        </>
      )}
      {throughRun.filter(Boolean).length > 1 && <SpectrumHistory tensors={throughRun} />}
    </Section>
  );
}

/** The leading singular values of a matrix or a difference. */
export function SpectrumPanel(props: SpectrumPanelProps): ReactNode {
  const { tensor } = props;
  const isMatrix =
    hasSpectrum(tensor) && tensor.shape[0]! > 1 && countOf(tensor.shape.slice(1)) > 1;
  return isMatrix && <Panel {...props} />;
}
