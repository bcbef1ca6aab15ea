import { line, range, scaleLinear } from 'd3';
import type { ReactNode } from 'react';
import { placeName } from '../../../compare/places';
import { hasSpectrum, stableRankOf, type Spectrum } from '../../../model/spectrum';
import type { Tensor } from '../../../model/tensor';
import { useSize } from '../../kit/canvas';
import { useSelection } from '../../state/selection';
import { EDGE, HistoryChart, LEFT } from '../changes/HistoryChart';
import styles from '../changes/TensorHistory.module.css';
import { useAxis } from '../timeline/axis';
import { scaleFor } from '../timeline/scales';
import { ReadingStatus } from './ReadingStatus';
import { useReadings } from './use-readings';

const [VALUES_HEIGHT, RANK_HEIGHT] = [84, 48];
const MOST_CHECKPOINTS = 32;

/** The leading singular values and the stable rank through the run. */
export function SpectrumHistory({
  tensors,
}: {
  tensors: readonly (Tensor | undefined)[];
}): ReactNode {
  const { run, index } = useSelection();
  const { axis } = useAxis();
  const [sizeRef, { width }] = useSize();
  const { checkpoints } = run;
  const all = [...tensors.keys()].filter((at) => tensors[at] && hasSpectrum(tensors[at]));
  const stride = Math.ceil(all.length / MOST_CHECKPOINTS);
  const chosen = all.filter((_, at) => (all.length - 1 - at) % stride === 0);
  const readings = useReadings(
    'spectrum',
    chosen.map((at) => tensors[at]!),
  );

  const places = checkpoints.map(axis.placeOf);
  const x = scaleLinear([places[0]!, places.at(-1)!], [LEFT + 4, width - 4]);
  const moments = checkpoints.map((checkpoint, at) => ({
    checkpoint,
    x: x(places[at]!),
    statistics: undefined,
  }));
  const spectra = chosen.flatMap((at) => readings.resultOf(tensors[at]) ?? []);
  const sizes = scaleFor(
    [0, ...spectra.map(({ values }) => values[0]!)],
    [VALUES_HEIGHT - EDGE, EDGE],
  );
  const ranks = scaleFor(
    spectra.flatMap((it) => stableRankOf(it) ?? []),
    [RANK_HEIGHT - EDGE, EDGE],
  );
  function curve(heightOf: (spectrum: Spectrum) => number): string {
    const points = chosen.map((at): [number, number] => {
      const spectrum = readings.resultOf(tensors[at]);
      return [moments[at]!.x, spectrum ? heightOf(spectrum) : NaN];
    });
    return line().defined(([, y]) => Number.isFinite(y))(points) ?? '';
  }
  const frame = { width, moments, selected: index };
  const about = spectra.some(({ isEstimate }) => isEstimate) ? ', estimated' : '';
  return (
    <>
      <figure ref={sizeRef} className={styles.history}>
        {sizes && ranks && (
          <>
            <p>
              singular values through the run{about}
              {stride > 1 && ` (${chosen.length} of ${all.length})`}
            </p>
            <HistoryChart label="The singular values through the run" y={sizes} {...frame}>
              {range(spectra[0]!.values.length).map((rank) => (
                <path
                  key={rank}
                  className={styles.curve}
                  opacity={rank === 0 ? 1 : 0.25}
                  d={curve(({ values }) => sizes(values[rank] ?? NaN))}
                />
              ))}
            </HistoryChart>
            <p>stable rank</p>
            <HistoryChart label="The stable rank through the run" y={ranks} {...frame}>
              <path className={styles.curve} d={curve((it) => ranks(stableRankOf(it) ?? NaN))} />
            </HistoryChart>
            <figcaption style={{ marginLeft: LEFT }}>
              <span>{placeName(run, checkpoints[0]!)}</span>
              <span>{placeName(run, checkpoints.at(-1)!)}</span>
            </figcaption>
          </>
        )}
      </figure>
      <ReadingStatus of={readings} action="Through the run" />
    </>
  );
}
