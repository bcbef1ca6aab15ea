import { assemble } from '../catalog/assemble';
import type { OpenedFile } from '../catalog/opened';
import { checkpointsOf, type Catalog, type Run } from '../model/checkpoint';

/** Links hold ids and names of runs, so each stays as it is unless it is taken. */
function claim(taken: Set<string>, wanted: string): string {
  let name = wanted;
  for (let copy = 2; taken.has(name); copy++) name = `${wanted} (${copy})`;
  taken.add(name);
  return name;
}

/** The summaries' runs stand after those of the other files. */
export function catalogOf(opened: readonly OpenedFile[]): Catalog {
  const own = assemble(opened.filter((file) => !file.restored));
  const restored = opened.flatMap((file) => file.restored?.catalog ?? []);
  if (restored.length === 0) return own;
  if (opened.length === 1) return restored[0]!;
  const ids = new Set(checkpointsOf(own).map(({ id }) => id));
  const names = new Set(own.runs.map(({ name }) => name));
  const apart = ({ name, checkpoints, ...rest }: Run): Run => ({
    ...rest,
    name: claim(names, name),
    checkpoints: checkpoints.map((checkpoint) => ({
      ...checkpoint,
      id: claim(ids, checkpoint.id),
    })),
  });
  const parts = [own, ...restored];
  return {
    runs: [...own.runs, ...restored.flatMap((part) => part.runs).map(apart)],
    recordedDeltas: parts.flatMap((part) => part.recordedDeltas),
    errors: parts.flatMap((part) => part.errors),
    skipped: parts.flatMap((part) => part.skipped),
  };
}
