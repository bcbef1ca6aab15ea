// The user's own order and grouping of checkpoints, which the link keeps.
import { useEffect } from 'react';
import type { Checkpoint, Run } from '../../model/checkpoint';
import type { Move } from '../../model/moves';
import { textsParam } from './param-kinds';
import { readParam, useParam, writeParam, type Param } from './params';
import { select } from './selection';
import { backend } from './session';

const MOVE_TEXTS = textsParam('move');

/** In a link, a list of texts: each move's checkpoint, its run, and the checkpoint before it or nothing. */
export const MOVES: Param<readonly Move[]> = {
  name: MOVE_TEXTS.name,
  fallback: [],
  parse(text) {
    const texts = MOVE_TEXTS.parse(text);
    if (!texts || texts.length % 3 !== 0) return undefined;
    return texts.flatMap((id, at) =>
      at % 3 === 0 ? { id, run: texts[at + 1]!, after: texts[at + 2] || null } : [],
    );
  },
  print: (moves) => MOVE_TEXTS.print(moves.flatMap(({ id, run, after }) => [id, run, after ?? ''])),
};

/** Puts it at `place` among the run's others, and keeps it selected. */
export function moveCheckpoint(
  { id }: Checkpoint,
  run: Pick<Run, 'name' | 'checkpoints'>,
  place: number,
): void {
  const others = run.checkpoints.filter((other) => other.id !== id);
  const moves = readParam(MOVES);
  const earlier = moves.at(-1)?.id === id ? moves.slice(0, -1) : moves;
  writeParam(MOVES, [...earlier, { id, run: run.name, after: others[place - 1]?.id ?? null }]);
  select({ checkpoint: id });
}

/** Keeps the session's runs in step with the link. The shell mounts it once. */
export function useArrangement(): void {
  const [moves] = useParam(MOVES);
  useEffect(() => backend.configure({ moves }), [moves]);
}
