import { useMemo, type ReactNode } from 'react';
import { useComparison } from '../../state/comparison';
import { textParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { GraphCanvas } from '../graph/GraphCanvas';
import { Sheet } from '../../kit/cards';
import { Hint } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';
import { decisionKeys, pairDecisions } from './comparing';
import styles from './compile.module.css';
import { Decisions } from './Decisions';
import { Estimates } from './Estimates';
import { TapeCard } from './TapeCard';

/** A decision's key, or in links of version 1 also its place. */
const DECISION = textParam('decision', null);

export default function CompileView(): ReactNode {
  const { from, to: checkpoint } = useComparison();
  const [key, setKey] = useParam(DECISION);
  const { compilation } = checkpoint;
  const keys = decisionKeys(compilation?.decisions ?? []);
  const place = keys.findIndex((own, at) => own === key || String(at) === key);
  const chosen = place < 0 ? null : place;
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
          <Decisions
            rows={rows}
            gone={other && gone}
            chosen={chosen}
            onChoose={(index) => setKey(keys[index ?? -1] ?? null)}
          />
          <TapeCard tape={compilation.tape} />
        </div>
      </div>
    </Sheet>
  );
}
