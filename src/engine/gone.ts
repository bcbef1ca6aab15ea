// A run that is going on deletes its old checkpoints. What was measured of them stays.
import { hasCheckpointExtension } from '../formats/clutter';
import { checkpointsOf, type Catalog, type Checkpoint } from '../model/checkpoint';
import { statisticsOf, type Measurements } from '../model/measurements';
import { memoised } from '../model/memo';
import { hasValues, type Tensor, type Values } from '../model/tensor';

const DELETED: Values = {
  kind: 'absent',
  reason: 'Its checkpoint was deleted. What was measured before that stays.',
  summarised: true,
};

/** Those of the deleted paths that make up whole checkpoints, of which something is known. */
export function worthKeeping(
  catalog: Catalog,
  deleted: ReadonlySet<string>,
  measurements: Measurements,
): Set<string> {
  const isGone = ({ files }: Checkpoint): boolean =>
    files.every((path, at) => deleted.has(path) || (at > 0 && !hasCheckpointExtension(path)));
  const isKnown = ({ problems, tensors }: Checkpoint): boolean =>
    problems.length === 0 && tensors.some((tensor) => statisticsOf(measurements, tensor));
  const kept = checkpointsOf(catalog).filter((it) => isGone(it) && isKnown(it));
  return new Set(kept.flatMap(({ files }) => files.filter((path) => deleted.has(path))));
}

const withoutValues = memoised((tensors: readonly Tensor[]): readonly Tensor[] =>
  tensors.map((tensor) => (hasValues(tensor) ? { ...tensor, values: DELETED } : tensor)),
);

export function withGone(catalog: Catalog, deleted: ReadonlySet<string>): Catalog {
  if (deleted.size === 0) return catalog;
  const mark = (checkpoint: Checkpoint): Checkpoint =>
    checkpoint.files.some((path) => deleted.has(path))
      ? {
          ...checkpoint,
          gone: true,
          tensors: withoutValues(checkpoint.tensors),
          replicas: checkpoint.replicas?.map((it) => ({
            ...it,
            tensors: withoutValues(it.tensors),
          })),
        }
      : checkpoint;
  const runs = catalog.runs.map((run) => ({ ...run, checkpoints: run.checkpoints.map(mark) }));
  return { ...catalog, runs };
}
