import { useMemo, type ReactNode } from 'react';
import { useComparison } from '../../state/comparison';
import { numberParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { GraphCanvas } from '../graph/GraphCanvas';
import { Sheet } from '../../kit/cards';
import { Hint } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';
import { pairDecisions } from './comparing';
import styles from './compile.module.css';
import { Decisions } from './Decisions';
import { Estimates } from './Estimates';
import { TapeCard } from './TapeCard';

const DECISION = numberParam('decision', null, (index) => Number.isInteger(index) && index >= 0);

export default function CompileView(): ReactNode {
  const { from, to: checkpoint } = useComparison();
  const [chosen, setChosen] = useParam(DECISION);
  const { compilation } = checkpoint;
  const other = from?.compilation;
  const lit = useMemo(() => {
    const nodes = compilation?.decisions[chosen ?? -1]?.nodes ?? [];
    return nodes.length > 0 ? new Set(nodes) : undefined;
  }, [compilation, chosen]);
  if (!compilation) return null;
  const { rows, gone } = pairDecisions(compilation.decisions, other?.decisions ?? []);
  return (
    <Sheet>
      <Toolbar>{other && <Hint>against {from.label}</Hint>}</Toolbar>
      <Estimates figures={compilation.estimates} before={other?.estimates} />
      <div className={styles.columns}>
        <div className={styles.graph}>
          <GraphCanvas checkpoint={checkpoint} lit={lit} />
        </div>
        <div className={styles.tables}>
          <Decisions rows={rows} gone={other && gone} chosen={chosen} onChoose={setChosen} />
          <TapeCard tape={compilation.tape} />
        </div>
      </div>
    </Sheet>
  );
}
