import type { Catalog, Checkpoint, Problem, RefusedFile } from '../model/checkpoint';
import type { Detail } from '../model/detail';
import { naturalOrder } from '../model/wording';
import { joinBundles } from './grouping/bundles';
import { LINKS_HINT, promisesWeights, sortLeftovers, withOrbaxNamed } from './grouping/leftovers';
import {
  epochNamed,
  isCompanionName,
  isWeightsName,
  namesEpoch,
  stepNamed,
} from './grouping/names';
import { withLogs, type LogFile } from './grouping/logs';
import { joinParts } from './grouping/parts';
import { runsOf } from './grouping/runs';
import { joinShards } from './grouping/shards';
import { joinStoredValues } from './grouping/stored-values';
import { homeOf, ownNameOf, type Placed, type Unit } from './grouping/unit';
import type { OpenedFile, Sidecar } from './opened';
import { folderOf, groupBy, nameOf } from '../formats/paths';

/** Beyond so many, the documents beside a series are data of its steps and no settings of them all. */
const MOST_SHARED_SIDECARS = 8;

const isProper = ({ contents }: OpenedFile): boolean => contents !== undefined && !contents.generic;

/** A document that fits no schema is a checkpoint only where no file is of this sort. */
function showsCheckpoint(file: OpenedFile): boolean {
  const isBrokenOne = file.refusal && !file.clutter && !/\.(jsonl?|txt|log)$/i.test(file.path);
  return Boolean(isProper(file) || isBrokenOne || file.sidecar?.shards || promisesWeights(file));
}

/** Such as the `training_args.bin` beside a Trainer's folders. */
const isMereSettings = ({ path, draft, files }: Unit): boolean =>
  draft.tensors.length === 0 && (isCompanionName(path) || files[0]?.contents?.generic === true);

function unitsOf(file: OpenedFile, byPath: ReadonlyMap<string, OpenedFile>): Unit[] {
  const { path, contents, references } = file;
  const attached = references
    .flatMap((wanted) => byPath.get(wanted) ?? [])
    .filter((other) => !isProper(other));
  const isFolder = nameOf(path) === '.metadata';
  return (contents?.checkpoints ?? []).map((draft, index, all) => ({
    path: isFolder ? folderOf(path) : path,
    isFolder,
    files: [file, ...attached.filter((other) => other !== file)],
    format: draft.format ?? contents?.format ?? '',
    draft,
    record: all.length > 1 ? index + 1 : undefined,
  }));
}

type Step = Pick<Checkpoint, 'step' | 'stepUnit' | 'stepSource'>;

function stepOf(unit: Unit, state?: Sidecar): Step {
  const { path, isFolder, draft } = unit;
  const stored = draft.step ?? state?.step ?? null;
  if (stored !== null)
    return { step: stored, stepUnit: draft.entry ? 'version' : 'step', stepSource: 'stored' };
  const [name, folder] = [ownNameOf(unit), isFolder ? '' : nameOf(folderOf(path))];
  const epoch = epochNamed(name);
  // The step of a folder is not that of each epoch within it.
  const named = stepNamed(name) ?? (epoch === undefined ? stepNamed(folder) : undefined);
  // `checkpoint_3` may count either, and the stored epoch tells which.
  const isEpoch =
    draft.epoch !== undefined &&
    !/step|iter|update/i.test(path) &&
    Math.abs(Number(named) - draft.epoch) <= 1;
  if (named !== undefined)
    return { step: named, stepUnit: isEpoch ? 'epoch' : 'step', stepSource: 'named' };
  if (draft.epoch !== undefined)
    return { step: draft.epoch, stepUnit: 'epoch', stepSource: 'stored' };
  const step = epoch ?? epochNamed(folder);
  if (step === undefined) return { step: null };
  return {
    step,
    stepUnit: namesEpoch(epoch === undefined ? folder : name) ? 'epoch' : 'step',
    stepSource: 'named',
  };
}

function problemsOf({ path, draft }: Unit, sidecars: readonly OpenedFile[]): readonly Problem[] {
  const { problems = [], tensors, graph } = draft;
  const promise = sidecars.find(promisesWeights);
  if (!promise || graph || tensors.some(({ role }) => role === 'weight')) return problems;
  const message = `${nameOf(folderOf(promise.path) || path)} has ${nameOf(promise.path)} and no weights that open. The save may have been cut short. ${LINKS_HINT}`;
  return [{ kind: 'missing-shard', message }, ...problems];
}

/** `owns` says that the sidecars tell of this checkpoint alone. */
function place(unit: Unit, sidecars: readonly OpenedFile[], owns: boolean): Placed {
  const { epoch: _epoch, part: _part, flow: _flow, isInModelOrder: _order, ...draft } = unit.draft;
  const files = [...new Set([...unit.files, ...(owns ? sidecars : [])])];
  const state = owns ? sidecars.find(({ sidecar }) => sidecar?.isTrainers)?.sidecar : undefined;
  const details = new Map<string, Detail>(draft.details);
  for (const { path, sidecar } of [...unit.files.slice(1), ...sidecars])
    if (sidecar) details.set(nameOf(path), sidecar.details);
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const checkpoint = {
    ...draft,
    files: files.map(({ path }) => path),
    format: unit.format,
    bytes: draft.bytes ?? Math.round(bytes / (unit.files[0]?.contents?.checkpoints.length || 1)),
    ...stepOf(unit, state),
    loss: draft.loss ?? state?.loss ?? null,
    details,
    problems: problemsOf(unit, owns && unit.isFolder ? sidecars : []),
  };
  return { ...unit, files, checkpoint };
}

function withSidecars(units: readonly Unit[], files: readonly OpenedFile[]): Placed[] {
  const used = new Set(units.flatMap((unit) => unit.files));
  const free = files.filter((file) => file.sidecar && !file.sidecar.shards && !used.has(file));
  const sidecarsIn = groupBy(free, ({ path }) => folderOf(path));
  return [...groupBy(units, homeOf)].flatMap(([home, group]) => {
    const sidecars = sidecarsIn.get(home) ?? [];
    const shared =
      sidecars.length > MOST_SHARED_SIDECARS ? sidecars.filter(promisesWeights) : sidecars;
    return group.map((unit) => {
      const owns = group.length === 1 || isWeightsName(unit.path);
      return place(unit, owns ? sidecars : shared, owns);
    });
  });
}

/** Groups opened files into checkpoints and runs. */
export function assemble(opened: readonly OpenedFile[]): Catalog {
  const files = withOrbaxNamed(opened).toSorted((a, b) => naturalOrder(a.path, b.path));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const holders = files.some(showsCheckpoint) ? files.filter(isProper) : files;
  const sharded = joinShards(
    holders.flatMap((file) => unitsOf(file, byPath)),
    byPath,
  );
  const joined = joinBundles(joinStoredValues(joinParts(sharded)));
  const weighty = joined.filter((unit) => !isMereSettings(unit));
  const placed = withSidecars(weighty.length > 0 ? weighty : joined, files);

  const recordedDeltas = files.flatMap(({ contents }) => contents?.recordedDeltas ?? []);
  const spoiled = files.flatMap(({ path, contents }) =>
    (contents?.errors ?? []).map((message): RefusedFile => ({
      file: path,
      kind: 'malformed',
      message,
    })),
  );
  const logs = files.filter((file): file is OpenedFile & LogFile => file.log !== undefined);
  const { runs, strays } = withLogs(runsOf(placed), logs);
  const used = new Set<unknown>([...placed.flatMap((one) => one.files), ...logs]);
  for (const stray of strays)
    if (stray.log.source !== 'trainer' || runs.length === 0) used.delete(stray);
  const leftovers = files.filter(
    (file) => !used.has(file) && !(isProper(file) && file.contents?.checkpoints.length === 0),
  );
  const { errors, skipped } = sortLeftovers(
    leftovers,
    placed.length + recordedDeltas.length + spoiled.length > 0,
  );
  return { runs, recordedDeltas, errors: [...errors, ...spoiled], skipped };
}
