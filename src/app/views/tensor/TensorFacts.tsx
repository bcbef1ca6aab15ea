import type { ReactNode } from 'react';
import { shapeText } from '../../../model/shape-text';
import { countOf, hasValues, type Tensor } from '../../../model/tensor';
import { formatBytes, formatCount, formatShare, formatValue } from '../../../model/wording';
import { useMeasured } from '../heatmap/loading/use-measured';
import { useAbsence } from '../heatmap/loading/absence';
import { Button } from '../../kit/controls';
import { Badge, Facts } from '../../kit/panels';

/** `960 (15.6%)`. */
const countAndShare = (part: number, count: number): string =>
  part === 0 ? '0' : `${formatCount(part)} (${formatShare(part / count)})`;

/** A tensor's statistics, measured now if the scan has not come to it. */
export function TensorFacts({ tensor }: { tensor: Tensor }): ReactNode {
  const { statistics, askBytes, allow } = useMeasured(tensor);
  const absence = useAbsence(tensor);
  const count = countOf(tensor.shape);
  const type = ['type', `${tensor.dtype} · ${shapeText(tensor)}`] as const;
  if (askBytes) {
    return (
      <>
        <Facts rows={[type]} />
        <Button onClick={allow}>Fetch {formatBytes(askBytes)} to measure</Button>
      </>
    );
  }
  if (count === 0 || (!statistics && (absence || !hasValues(tensor))))
    return <Facts rows={[type]} />;
  const { nan = 0, posInf = 0, negInf = 0, zeros = 0, min, max, mean, std, l2 } = statistics ?? {};
  const shown = (text: string): string => (statistics ? text : '…');
  return (
    <Facts
      rows={[
        type,
        nan > 0 && [
          <Badge key="nan" tone="nan">
            NaN
          </Badge>,
          countAndShare(nan, count),
        ],
        tensor.masked !== undefined && [
          'masked, drawn as NaN',
          countAndShare(tensor.masked, count),
        ],
        posInf > 0 && ['+Inf', countAndShare(posInf, count)],
        negInf > 0 && ['−Inf', countAndShare(negInf, count)],
        nan + posInf + negInf === 0 && ['NaN or Inf', shown('none')],
        min !== null && ['range', shown(`${formatValue(min)} … ${formatValue(max)}`)],
        min !== null && ['mean ± std', shown(`${formatValue(mean, 3)} ± ${formatValue(std, 3)}`)],
        min !== null && ['L2 norm', shown(formatValue(l2))],
        ['zeros', shown(countAndShare(zeros, count))],
      ]}
    />
  );
}
