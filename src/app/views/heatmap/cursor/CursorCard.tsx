import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { cropOf } from '../../../../model/derived';
import { hasValues, type Box } from '../../../../model/tensor';
import { formatShape } from '../../../../model/wording';
import { Button } from '../../../kit/controls';
import { Hint } from '../../../kit/panels';
import { TensorFacts } from '../../tensor/TensorFacts';
import styles from './Cards.module.css';
import { Readout, type Subject } from './Readout';
import type { Cursor } from './use-cursor';
import { namesAt, type Meanings } from '../../../../model/axes';

/** As NumPy would slice it: `[3, 10:20]`. */
const boxText = ({ start, shape }: Box): string =>
  `[${start.map((from, axis) => (shape[axis] === 1 ? from : `${from}:${from + shape[axis]!}`)).join(', ')}]`;

interface CardProps {
  readonly subjects: readonly Subject[];
  readonly meanings: Meanings;
  readonly cursor: Cursor;
  /** The panes stand one above another. */
  readonly isStacked: boolean;
  readonly corner: 'top' | 'bottom';
}

/** The picked value, or the statistics of the selected rectangle. */
export function CursorCard({
  subjects,
  meanings,
  cursor: { index, box, isDragging, set },
  isStacked,
  corner,
}: CardProps): ReactNode {
  const { tensor, title } = subjects.at(-1)!;
  // It must not cover the last pane, which is the one that people look at.
  const isOverFirst = subjects.length > 1;
  const corners = box
    ? [box.start, box.start.map((from, axis) => from + box.shape[axis]! - 1)]
    : [index ?? []];
  return (
    <div
      role="status"
      aria-label="Selection"
      className={index ? styles.card : undefined}
      data-corner={isOverFirst && (box || isStacked) ? 'top' : corner}
      style={isOverFirst ? { left: 14, right: 'auto' } : undefined}
    >
      {index && (
        <>
          <div>
            <code>
              {[...new Set(corners.map((at) => namesAt(meanings, at)))].filter(Boolean).join(' … ')}
            </code>
            {box ? (
              <>
                <p className={styles.readout}>
                  <strong>{boxText(box)}</strong>{' '}
                  <span>{isDragging ? formatShape(box.shape) : title?.toLowerCase()}</span>
                </p>
                {!isDragging &&
                  (hasValues(tensor) ? (
                    <TensorFacts tensor={cropOf(tensor, box)} />
                  ) : (
                    <Hint>Full values are absent.</Hint>
                  ))}
              </>
            ) : (
              <Readout subjects={subjects} index={index} />
            )}
          </div>
          <Button look="quiet" aria-label="Clear the selection" onClick={() => set(null)}>
            <X size={14} />
          </Button>
        </>
      )}
    </div>
  );
}
