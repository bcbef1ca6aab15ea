import type { ReactNode } from 'react';
import { shownName } from '../../../model/tensor';
import { useSelection } from '../../state/selection';
import { Hint } from '../../kit/panels';
import { GroupPanel } from './GroupPanel';
import { NodePanel } from './NodePanel';
import { ResultPanel } from './ResultPanel';
import { ResumePanel } from './ResumePanel';
import { useShown } from './shown';

export default function GraphInspector(): ReactNode {
  const { tensor } = useSelection();
  const { look } = useShown();
  if (!look) return null;
  const { tree, selected = tree.root, status } = look;
  return (
    <>
      {tree.group(selected) ? (
        <GroupPanel look={look} item={selected} />
      ) : (
        <NodePanel look={look} index={selected} />
      )}
      {selected === tree.root && tensor && (
        <ResultPanel title="Tensor" tensor={tensor}>
          <Hint>{shownName(tensor)}</Hint>
        </ResultPanel>
      )}
      {status.resume && <ResumePanel look={look} resume={status.resume} />}
    </>
  );
}
