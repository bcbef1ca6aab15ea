// The user's corrections to the order of checkpoints and to their runs.
import type { Catalog, Checkpoint } from '../model/checkpoint';
import type { Move } from '../model/moves';

/** Makes the moves in turn. One whose checkpoint is not open does nothing, so links outlast their files. */
export function arranged(catalog: Catalog, moves: readonly Move[]): Catalog {
  if (moves.length === 0) return catalog;
  const lists = new Map(catalog.runs.map(({ name, checkpoints }) => [name, [...checkpoints]]));
  const homes = new Map([...lists.values()].flatMap((list) => list.map(({ id }) => [id, list])));
  const placeOf = (list: readonly Checkpoint[], id: string | null): number =>
    list.findIndex((checkpoint) => checkpoint.id === id);
  for (const { id, run, after } of moves) {
    const from = homes.get(id);
    if (!from) continue;
    const moved = from.splice(placeOf(from, id), 1);
    const to = lists.get(run) ?? [];
    const place = after === null ? 0 : placeOf(to, after) + 1 || to.length;
    to.splice(place, 0, ...moved);
    lists.set(run, to);
    homes.set(id, to);
  }
  const known = new Map(catalog.runs.map((run) => [run.name, run]));
  const runs = [...lists].flatMap(([name, checkpoints]) =>
    checkpoints.length > 0 ? { ...known.get(name), name, checkpoints } : [],
  );
  // What a summary found was found in another order.
  return { ...catalog, runs, diagnosis: undefined };
}
