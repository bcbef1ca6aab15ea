import type { ReactNode } from 'react';
import { byteSizeOf, countOf, hasValues, shownName } from '../../../model/tensor';
import { formatBytes, formatCompact } from '../../../model/wording';
import { useParam } from '../../state/params';
import { select, TAB, useSelection } from '../../state/selection';
import { TensorHistory } from '../changes/TensorHistory';
import { useAbsence } from '../heatmap/loading/absence';
import { RANGE } from '../heatmap/settings';
import { TensorPreview } from '../heatmap/TensorPreview';
import { Button } from '../../kit/controls';
import { Hint, Section, Subject } from '../../kit/panels';
import { Distribution } from './Distribution';
import { Relatives } from './Relatives';
import { TensorFacts } from './TensorFacts';
import { trackName } from '../../kit/tensor-names';
import { Ranking } from '../structure/Ranking';
import { SpectrumPanel } from '../structure/SpectrumPanel';

export default function TensorInspector(): ReactNode {
  const { tensor, track } = useSelection();
  const isBesideHeatmap = useParam(TAB)[0] === 'tensor';
  const absence = useAbsence(...(tensor ? [tensor] : []));
  if (!tensor) {
    return (
      <>
        <Section title="Tensor">
          {track && <Subject name={trackName(track.tensors)} />}
          <Hint>
            {track ? 'It is not in this checkpoint.' : 'Select a tensor to see its values.'}
          </Hint>
        </Section>
        <TensorHistory />
      </>
    );
  }
  const count = countOf(tensor.shape);
  const size = `${formatCompact(count)} ${count === 1 ? 'value' : 'values'} · ${formatBytes(byteSizeOf(tensor))}`;
  const hasHistogram =
    count > 1 && (hasValues(tensor) ? !absence : tensor.portrait?.histogram !== undefined);
  const open = (
    <Button look="link" onClick={() => select({ tab: 'tensor' })}>
      Open ↗
    </Button>
  );
  return (
    <>
      <Section title="Tensor" aside={isBesideHeatmap ? undefined : open}>
        <Subject
          name={shownName(tensor)}
          detail={tensor.alias ? `${tensor.name} · ${size}` : size}
        />
        <Relatives tensor={tensor} />
        {!isBesideHeatmap && <TensorPreview tensor={tensor} />}
      </Section>
      <Section title="Values">
        <TensorFacts tensor={tensor} />
      </Section>
      {hasHistogram && (
        <Distribution
          tensor={tensor}
          title="Distribution"
          range={RANGE}
          isBrushable={isBesideHeatmap}
          showsCasts
        />
      )}
      <Ranking tensor={tensor} />
      <SpectrumPanel tensor={tensor} throughRun={track?.tensors ?? []} />
      <TensorHistory />
    </>
  );
}
