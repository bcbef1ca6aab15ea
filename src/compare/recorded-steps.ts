// A step that the flight recorder caught is a run of its own, so that nothing is compared with it.
// It is told and drawn with its host: the run in whose folder it lies.
import { greatest } from 'd3';
import { folderOf, lineageOf } from '../formats/paths';
import type { Catalog, Run } from '../model/checkpoint';
import { memoised } from '../model/memo';

export const isRecordedStep = ({ checkpoints }: Run): boolean =>
  checkpoints.every(({ incident }) => incident);

function foldersOf({ checkpoints }: Run): string[] {
  const { batch = '', files } = checkpoints[0]!;
  return lineageOf(folderOf(files[0] ?? '')).map((folder) => `${batch}/${folder}`);
}

/** Every run that is told by itself, with the recorded steps that belong to it. */
export const hostsOf = memoised(({ runs }: Catalog): ReadonlyMap<Run, readonly Run[]> => {
  const trained = runs.filter((run) => !isRecordedStep(run));
  // A run may fail before its first checkpoint.
  const candidates = trained.length > 0 ? trained : runs.slice(0, 1);
  const hosts = new Map(candidates.map((run): [Run, Run[]] => [run, []]));
  for (const run of runs.filter((it) => !hosts.has(it))) {
    const own = new Set(foldersOf(run));
    const nearness = (host: Run): number => foldersOf(host).filter((it) => own.has(it)).length;
    const nearest = greatest(candidates, nearness)!;
    const isClear = candidates.every((it) => it === nearest || nearness(it) < nearness(nearest));
    if (isClear) hosts.get(nearest)!.push(run);
    else hosts.set(run, []);
  }
  return hosts;
});

export const hostOf = (catalog: Catalog, run: Run): Run =>
  [...hostsOf(catalog)].find(([, steps]) => steps.includes(run))?.[0] ?? run;
