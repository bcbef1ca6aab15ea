import type { Catalog, Problem, RefusedFile } from '../model/checkpoint';
import type { Detail } from '../model/detail';
import type { Exact } from '../model/measurements';
import { naturalOrder } from '../model/wording';
import { joinBundles } from './grouping/bundles';
import { LINKS_HINT, promisesWeights, sortLeftovers, withOrbaxNamed } from './grouping/leftovers';
import { epochNamed, isCompanionName, isWeightsName, stepNamed } from './grouping/names';
import { joinParts } from './grouping/parts';
import { runsOf } from './grouping/runs';
import { joinShards } from './grouping/shards';
import { joinStoredValues } from './grouping/stored-values';
import { homeOf, ownNameOf, type Placed, type Unit } from './grouping/unit';
import type { OpenedFile } from './opened';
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

function stepOf(unit: Unit): Exact | undefined {
  const { path, isFolder, draft } = unit;
  const [name, folder] = [ownNameOf(unit), isFolder ? '' : nameOf(folderOf(path))];
  const epoch = epochNamed(name);
  // The step of a folder is not that of each epoch within it.
  const named = stepNamed(name) ?? (epoch === undefined ? stepNamed(folder) : undefined);
  return named ?? draft.epoch ?? epoch ?? epochNamed(folder);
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
  const state = owns ? sidecars.find(({ sidecar }) => sidecar?.lossCurve)?.sidecar : undefined;
  const details = new Map<string, Detail>(draft.details);
  for (const { path, sidecar } of [...unit.files.slice(1), ...sidecars])
    if (sidecar) details.set(nameOf(path), sidecar.details);
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const checkpoint = {
    ...draft,
    files: files.map(({ path }) => path),
    format: unit.format,
    bytes: draft.bytes ?? Math.round(bytes / (unit.files[0]?.contents?.checkpoints.length || 1)),
    step: draft.step ?? state?.step ?? stepOf(unit) ?? null,
    loss: draft.loss ?? state?.loss ?? null,
    lossCurve: draft.lossCurve ?? state?.lossCurve,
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
  const used = new Set(placed.flatMap((one) => one.files));
  const leftovers = files.filter(
    (file) => !used.has(file) && !(isProper(file) && file.contents?.checkpoints.length === 0),
  );
  const { errors, skipped } = sortLeftovers(
    leftovers,
    placed.length + recordedDeltas.length + spoiled.length > 0,
  );
  return { runs: runsOf(placed), recordedDeltas, errors: [...errors, ...spoiled], skipped };
}
