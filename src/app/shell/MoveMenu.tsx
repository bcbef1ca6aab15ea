import { ArrowUpDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { runTitle } from '../../compare/places';
import type { Run } from '../../model/checkpoint';
import { uniqueNames } from '../../model/unique-names';
import { MenuItem, Popover } from '../kit/overlays';
import { moveCheckpoint, MOVES } from '../state/arrangement';
import { useParam } from '../state/params';
import { select, useSelection } from '../state/selection';
import { useSnapshot } from '../state/session';

/** For where the order or the runs were guessed wrongly. */
export function MoveMenu(): ReactNode {
  const { run, checkpoint, index } = useSelection();
  const runs = useSnapshot(({ catalog }) => catalog.runs);
  const [moves, setMoves] = useParam(MOVES);
  const { length } = run.checkpoints;
  if (length === 1 && runs.length === 1) return null;

  function moveTo(other: Run): void {
    const { step } = checkpoint;
    const later = other.checkpoints.findIndex(
      (it) => step !== null && it.step !== null && it.step > step,
    );
    moveCheckpoint(checkpoint, other, later < 0 ? other.checkpoints.length : later);
  }

  /** The checkpoints from the selected one up to `end` become a run. */
  function split(end: number): void {
    const unique = uniqueNames();
    for (const { name } of runs) unique(name);
    const name = unique(checkpoint.label);
    const leaving = run.checkpoints.slice(index, end);
    setMoves([
      ...moves,
      ...leaving.map(({ id }, at) => ({ id, run: name, after: leaving[at - 1]?.id ?? null })),
    ]);
    select({ checkpoint: checkpoint.id });
  }

  return (
    <Popover
      label={<ArrowUpDown size={13} role="img" aria-label="Move" aria-hidden={false} />}
      look="quiet"
    >
      <MenuItem disabled={index === 0} onClick={() => moveCheckpoint(checkpoint, run, index - 1)}>
        Move earlier
      </MenuItem>
      <MenuItem
        disabled={index === length - 1}
        onClick={() => moveCheckpoint(checkpoint, run, index + 1)}
      >
        Move later
      </MenuItem>
      {runs.map(
        (other) =>
          other !== run && (
            <MenuItem key={other.name} onClick={() => moveTo(other)}>
              To run {runTitle(other)}
            </MenuItem>
          ),
      )}
      {length > 1 && <MenuItem onClick={() => split(index + 1)}>To a new run</MenuItem>}
      {index > 0 && index < length - 1 && (
        <MenuItem onClick={() => split(length)}>To a new run, with all after it</MenuItem>
      )}
      {moves.length > 0 && <MenuItem onClick={() => setMoves([])}>Undo all moves</MenuItem>}
    </Popover>
  );
}
