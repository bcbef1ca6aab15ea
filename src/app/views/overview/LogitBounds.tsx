import { max, median, range } from 'd3';
import type { ReactNode } from 'react';
import { hasValues } from '../../../model/tensor';
import { formatValue } from '../../../model/wording';
import { Hint } from '../../kit/panels';
import type { AttentionLayer } from '../../state/architecture';
import { ReadingStatus } from '../structure/ReadingStatus';
import { useReadings } from '../structure/use-readings';
import { CellGrid, type GridCell } from './CellGrid';

/** The parts of a path that every layer has, which would push its stack and number out of sight. */
const FILLER = /\b(model|transformer|blocks?|layers?)[./]/g;

/** For each layer and head, the most that Q and K can make of a logit. */
export function LogitBounds({ layers }: { layers: readonly AttentionLayer[] }): ReactNode {
  const readings = useReadings(
    'spectralNorm',
    layers.flatMap(({ heads }) => heads.flat()).filter(hasValues),
  );
  const bounds = layers.map(({ heads, factor }) =>
    heads.map((pair) => {
      const [q, k] = pair.map(readings.resultOf);
      if (q === null || k === null) return NaN;
      return q && k && factor * q.values[0]! * k.values[0]!;
    }),
  );
  const typical = median(bounds.flat());
  const rows = layers.map(({ name, tensor }, layer) => ({
    name: name.replace(FILLER, ''),
    cells: bounds[layer]!.map((bound, head): GridCell => {
      const isSpoiled = Number.isNaN(bound);
      const isKnown = bound !== undefined && !isSpoiled;
      return {
        name: `${name}, head ${head}`,
        tensor: tensor.name,
        figure: isSpoiled ? 'not finite' : isKnown ? formatValue(bound, 3) : undefined,
        ratio: isKnown && typical ? bound / typical : undefined,
        health: isSpoiled ? 'infinite' : 'fine',
        isSelected: false,
      };
    }),
  }));
  return (
    <>
      <Hint>
        The largest logit that each head can give, for inputs whose RMS is 1: about ‖Q‖₂ ‖K‖₂ ×
        width ÷ √head size (T5 does not divide). Biases and a norm’s gains are left out.
        {typical !== undefined &&
          ` The median is ${formatValue(typical, 3)}, and the largest ${formatValue(
            max(bounds.flat(), (it) => it),
            3,
          )}.`}
      </Hint>
      <ReadingStatus of={readings} action="Measure the heads" />
      {readings.done > 0 && (
        <CellGrid
          label="The bound on attention logits, by layer and head"
          columns={range(max(layers, ({ heads }) => heads.length)!)}
          rows={rows}
        />
      )}
    </>
  );
}
