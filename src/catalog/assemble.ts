import { folderOf, nameOf } from '../formats/paths';
import type { Catalog, RefusedFile, Run } from '../model/checkpoint';
import type { RecordedDelta } from '../model/records';
import { naturalOrder } from '../model/wording';
import { joinBundles } from './grouping/bundles';
import { promisesWeights, sortLeftovers } from './grouping/leftovers';
import { withLogs } from './grouping/logs';
import { isCompanionName } from './grouping/names';
import { runFinder } from './grouping/nearest';
import { joinParts } from './grouping/parts';
import { withSidecars } from './grouping/place';
import { isRecordedStep, recordedRuns } from './grouping/recorded-steps';
import { runsOf } from './grouping/runs';
import { joinStoredValues } from './grouping/stored-values';
import type { Unit } from './grouping/unit';
import { contentsOf, type OpenedFile } from './opened';
import { withTokenizers } from './grouping/tokenizers';
import { withChecksums } from './checksums';

/** A document that fits no schema is a checkpoint only where no file is of this sort. */
function showsCheckpoint(file: OpenedFile): boolean {
  const isBrokenOne = file.kind === 'refused' && !/\.(jsonl?|txt|log)$/i.test(file.path);
  return file.kind === 'checkpoints' || isBrokenOne || promisesWeights(file);
}

/** Such as the `training_args.bin` beside a Trainer's folders. */
const isMereSettings = ({ path, draft, files }: Unit): boolean =>
  draft.tensors.length === 0 && (isCompanionName(path) || files[0]?.kind === 'document');

/** A Trainer's state, or the generators' states that Accelerate writes with each save. */
const marksSave = ({ kind, path }: OpenedFile): boolean =>
  kind === 'state' || nameOf(path) === 'random_states_0.pkl';

function unitsOf(file: OpenedFile, byPath: ReadonlyMap<string, OpenedFile>): Unit[] {
  const contents = contentsOf(file);
  const save = file.kind === 'checkpoints' ? file.save : undefined;
  const attached = (save?.files ?? file.references)
    .flatMap((wanted) => byPath.get(wanted) ?? [])
    .filter((other) => other !== file && other.kind !== 'checkpoints');
  return (contents?.checkpoints ?? []).map((draft, index, all) => ({
    path: save?.path ?? file.path,
    isFolder: save?.isFolder,
    files: [file, ...attached],
    format: draft.format ?? contents?.format ?? '',
    draft,
    record: all.length > 1 ? index + 1 : undefined,
  }));
}

const faultsIn = (file: OpenedFile): RefusedFile[] =>
  (contentsOf(file)?.errors ?? []).map((message) => ({
    file: file.path,
    kind: 'malformed',
    message,
  }));

function recordedDeltasOf(files: readonly OpenedFile[], runs: readonly Run[]): RecordedDelta[] {
  const holders = files.filter((file) => contentsOf(file)?.recordedDeltas?.length);
  const runAt = runFinder(runs.length > 1 && holders.length > 0 ? runs : []);
  return holders.flatMap((file) => {
    const run = runAt(file.path)?.name;
    return contentsOf(file)!.recordedDeltas!.map((delta) => (run ? { ...delta, run } : delta));
  });
}

/** Groups opened files into checkpoints and runs. What no layout settled is guessed from names. */
export function assemble(opened: readonly OpenedFile[]): Catalog {
  const files = opened
    .filter((file) => !isRecordedStep(file))
    .sort((a, b) => naturalOrder(a.path, b.path));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const holders = opened.some(showsCheckpoint)
    ? files.filter(({ kind }) => kind === 'checkpoints')
    : files;
  const units = joinStoredValues(joinParts(holders.flatMap((file) => unitsOf(file, byPath))));
  const saveFolders = new Set(files.filter(marksSave).map(({ path }) => folderOf(path)));
  const joined = joinBundles(units, saveFolders);
  const weighty = joined.filter((unit) => !isMereSettings(unit));
  const placed = withSidecars(weighty.length > 0 ? weighty : joined, files);

  const logs = files.flatMap((file) =>
    'log' in file && file.log ? { path: file.path, log: file.log } : [],
  );
  const trained = runsOf(placed, logs);
  const recorded = recordedRuns(
    opened
      .filter(isRecordedStep)
      .flatMap((file) => runsOf(withSidecars(unitsOf(file, byPath), []), [])),
  );
  // In a run that failed before its first checkpoint, the first recording holds the logs.
  const hosts = trained.length > 0 ? trained : recorded.splice(0, 1);
  const { runs, strays } = withLogs(hosts, logs);
  const recordedDeltas = recordedDeltasOf(files, runs);
  const spoiled = files.flatMap(faultsIn);
  const used = new Set(placed.flatMap((one) => one.files));
  const strayPaths = new Set(strays.map(({ path }) => path));
  const isLeft = (file: OpenedFile): boolean => {
    if (file.kind === 'log' || (file.kind === 'state' && file.log))
      return strayPaths.has(file.path) && !used.has(file);
    return (
      !used.has(file) && !(file.kind === 'checkpoints' && file.contents.checkpoints.length === 0)
    );
  };
  const { errors, skipped } = sortLeftovers(
    files.filter(isLeft),
    runs.length + recordedDeltas.length + spoiled.length > 0,
  );
  return {
    runs: [...withChecksums(withTokenizers(runs, byPath), byPath), ...recorded],
    recordedDeltas,
    errors: [...errors, ...spoiled],
    skipped,
  };
}
