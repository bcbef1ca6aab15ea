import { ChevronsDownUp, ChevronsUpDown, Minus, Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { nodeLabel } from '../../../model/graph';
import { Button } from '../../kit/controls';
import { useKeys } from '../../kit/use-keys';
import type { Look } from './brush';
import type { Camera } from './camera';
import styles from './GraphCanvas.module.css';
import { setFocus, unfoldEverything, useFocus } from './params';

const ZOOM_STEP = 1.5;

export function Controls({ look, camera }: { look: Look; camera: Camera }): ReactNode {
  const focus = useFocus(look.flat);
  const zoomIn = (): void => camera.zoomBy(ZOOM_STEP);
  const zoomOut = (): void => camera.zoomBy(1 / ZOOM_STEP);
  useKeys({ 0: () => camera.fit(), '+': zoomIn, '=': zoomIn, '-': zoomOut });
  const label = focus && nodeLabel(look.flat, focus.node);
  return (
    <>
      {look.flat.derived === 'modules' && !focus && (
        <p className={styles.remark}>
          The modules in their order. The edges between them are not known.
        </p>
      )}
      {focus && (
        <div className={styles.focus}>
          <span>
            {focus.kind === 'before' && `Only what feeds ${label}`}
            {focus.kind === 'after' && `Only what ${label} feeds`}
            {focus.kind === 'nan' && `Only what the NaN of ${label} reached`}
          </span>
          <Button look="quiet" aria-label="Show the whole graph" onClick={() => setFocus(null)}>
            <X size={14} />
          </Button>
        </div>
      )}
      <div className={styles.controls} role="group" aria-label="Graph view">
        {look.tree.folding.groups.length > 1 && (
          <>
            <Button look="quiet" aria-label="Unfold all" onClick={() => unfoldEverything('all')}>
              <ChevronsUpDown size={15} />
            </Button>
            <Button look="quiet" aria-label="Fold all" onClick={() => unfoldEverything('none')}>
              <ChevronsDownUp size={15} />
            </Button>
          </>
        )}
        <Button look="quiet" aria-label="Zoom out" onClick={zoomOut}>
          <Minus size={15} />
        </Button>
        <Button look="quiet" aria-label="Zoom in" onClick={zoomIn}>
          <Plus size={15} />
        </Button>
        <Button look="quiet" onClick={() => camera.fit()}>
          Fit
        </Button>
      </div>
    </>
  );
}
