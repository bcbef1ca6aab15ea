// The files of one save: weights, and beside them an optimizer, a scheduler, a generator's state.
import type { Problem } from '../../model/checkpoint';
import type { Detail } from '../../model/detail';
import type { Role, Tensor } from '../../model/tensor';
import { uniqueNames } from '../../model/unique-names';
import { folderOf, groupBy, nameOf, stemOf } from '../../formats/paths';
import { roleOf } from '../../formats/roles';
import { countNamed, isCompanionName, isWeightsName, stepFolderOf } from './names';
import { isAverage, isState, stemBeside, twinFinder } from './companions';
import { homeOf, type Unit } from './unit';

interface Bundle {
  readonly path: string;
  readonly isFolder?: boolean;
  readonly root?: Unit;
  readonly others: readonly { readonly unit: Unit; readonly stem: string }[];
}

const isStandard = ({ path }: Unit): boolean =>
  isCompanionName(path) || isWeightsName(path.replace(/_\d(?=\.)/, ''));

const isGenerators = ({ path }: Unit): boolean => /^(rng_state|random_states)/.test(stemOf(path));

/** By the tensor, so that it stays the same object from one assembly to the next. */
const moved = new WeakMap<Tensor, Tensor>();

function under(stem: string, role: Role, tensor: Tensor): Tensor {
  const name = `${stem}/${tensor.name}`;
  if (moved.get(tensor)?.name !== name) {
    const inner = {
      ...(tensor.alias && { alias: `${stem}/${tensor.alias}` }),
      ...(tensor.slotOf && { slotOf: `${stem}/${tensor.slotOf}` }),
    };
    moved.set(tensor, { ...tensor, ...inner, name, role: role === 'weight' ? tensor.role : role });
  }
  return moved.get(tensor)!;
}

function merged({ path, isFolder, root, others }: Bundle): Unit {
  const all = [...(root ? [root] : []), ...others.map(({ unit }) => unit)];
  let tensors = root?.draft.tensors ?? [];
  const details = new Map<string, Detail>(root?.draft.details);
  const problems: Problem[] = [...(root?.draft.problems ?? [])];
  const unread = [...(root?.draft.unread ?? [])];
  const copies = [...(root?.draft.replicas ?? [])];
  const unique = uniqueNames();
  for (const { unit, stem: wanted } of others) {
    const isTaken = tensors.some(({ name }) => name.startsWith(`${wanted}/`));
    const stem = unique(isTaken ? nameOf(unit.path) : wanted);
    const isMaster = root && unit.draft.holdsMasterWeights;
    const role = isMaster ? 'optimizer' : isState(unit) ? roleOf(`${stem}/`) : 'weight';
    const move = (some: readonly Tensor[]): Tensor[] =>
      some.map((tensor) => under(stem, role, tensor));
    tensors = tensors.concat(move(unit.draft.tensors));
    for (const { rank, tensors: own } of unit.draft.replicas ?? [])
      copies.push({ rank, tensors: move(own) });
    if (unit.draft.details?.size) details.set(stem, unit.draft.details);
    for (const one of unit.draft.unread ?? []) unread.push({ ...one, name: `${stem}/${one.name}` });
    for (const problem of unit.draft.problems ?? [])
      problems.push({ ...problem, tensor: problem.tensor && `${stem}/${problem.tensor}` });
  }
  const replicas = [...groupBy(copies, ({ rank }) => rank)].map(([rank, parts]) => ({
    rank,
    tensors: parts.flatMap((part) => part.tensors),
  }));
  // Accelerate keeps its count of accumulated batches, as `step`, with the generators' states.
  const telling = all.filter((unit) => unit === root || !isGenerators(unit));
  const first = <Key extends 'step' | 'epoch' | 'loss' | 'sideLoss' | 'writers'>(
    key: Key,
  ): Unit['draft'][Key] | undefined =>
    telling.map(({ draft }) => draft[key] ?? undefined).find((value) => value !== undefined);
  const stated = {
    step: first('step'),
    epoch: first('epoch'),
    loss: first('loss'),
    sideLoss: first('sideLoss'),
    writers: first('writers'),
  };
  return {
    path,
    isFolder,
    files: all.flatMap(({ files }) => files),
    format: all[0]?.format ?? '',
    draft: {
      ...root?.draft,
      ...stated,
      details,
      problems,
      unread,
      tensors,
      ...(replicas.length > 0 && { replicas }),
    },
  };
}

const alone = (unit: Unit): Bundle => ({ ...unit, root: unit, others: [] });

/** safetensors before other formats, as the libraries choose. */
const weightsAmong = (units: readonly Unit[]): Unit | undefined =>
  units.find(({ path }) => isWeightsName(path) && path.endsWith('.safetensors')) ??
  units.find(({ path }) => isWeightsName(path));

/** Without its step, so that the names pair from one save to the next. */
const uncounted = (name: string): string =>
  countNamed(name) === undefined ? name : name.replace(/[-_]?\d+$/, '');

function inStepFolder(folder: string, units: readonly Unit[]): Bundle {
  const all = units.filter((unit) => !isState(unit));
  const weights = all.every(isAverage) ? all : all.filter((unit) => !isAverage(unit));
  const root =
    weights.length === 1
      ? weights[0]
      : (weights.find(({ path }) => path === folder) ??
        weightsAmong(weights.filter(({ path }) => folderOf(path) === folder)) ??
        weights.find(({ path, isFolder }) => isFolder && nameOf(path) === 'actor'));
  const others = units
    .filter((unit) => unit !== root)
    .map((unit) => {
      const subfolder = folderOf(unit.path) === folder ? '' : nameOf(folderOf(unit.path));
      const within = uncounted(subfolder);
      return {
        unit,
        stem:
          (within && `${within}/`) +
          (unit.isFolder ? uncounted(nameOf(unit.path)) : stemOf(unit.path)),
      };
    });
  return { path: folder, isFolder: true, root, others };
}

/** `rng_state_3.pth` is numbered by its rank and `optimizer_1.bin` by its place, not by a step. */
const isUnnumbered = (unit: Unit): boolean =>
  isGenerators(unit) || /^\D*(_[0-2])?$/.test(stemOf(unit.path));

/** `optimizer_100.pt` and `ema_100.pt` go with `model_100.pt`, and `optimizer.pt` with the folder's own weights. */
function inPlainFolder([folder, units]: [string, Unit[]]): Bundle[] {
  const weights = units.filter((unit) => !isState(unit));
  if (
    weights.length === 0 &&
    units.length > 1 &&
    units.every(({ path }) => !/\d/.test(stemOf(path)))
  )
    return [inStepFolder(folder, units)];
  // A model and its average, opened as a pair, are there to be compared.
  const isPair =
    units.length === 2 && units.every(({ path }) => countNamed(stemOf(path)) === undefined);
  const plain = weights.filter((unit) => isPair || !isAverage(unit));
  const roots = new Set(plain.length > 0 ? plain : weights);
  const twinOf = twinFinder([...roots]);
  const main = roots.size === 1 ? [...roots][0] : weightsAmong([...roots]);
  const companions = groupBy(
    units.filter((unit) => !roots.has(unit)),
    (unit) => twinOf(unit) ?? (isUnnumbered(unit) ? main : undefined),
  );
  const bundles = [...roots].map((root) => ({
    ...alone(root),
    others: (companions.get(root) ?? []).map((unit) => ({ unit, stem: stemBeside(root, unit) })),
  }));
  return [...bundles, ...(companions.get(undefined) ?? []).map(alone)];
}

/** Files that state different steps are no one save, whatever their folder is called. */
function isOneSave(folder: string, units: readonly Unit[]): boolean {
  const distinct = (values: unknown[]): number =>
    new Set(values.filter((value) => value !== undefined && value !== null)).size;
  const weights = units.filter((unit) => !isState(unit));
  const stems = new Set(weights.map(({ path }) => stemOf(path)));
  // Accelerate numbers the models after the first: `model`, `model_1`.
  const isPlace = (stem: string): boolean => {
    const [, name, place] = /^(.*)_(\d)$/.exec(stem) ?? [];
    return (
      name !== undefined &&
      stems.has(name) &&
      (place === '1' || stems.has(`${name}_${Number(place) - 1}`))
    );
  };
  const counts = [nameOf(folder), ...[...stems].filter((stem) => !isPlace(stem))].map(countNamed);
  return (
    distinct(counts) <= 1 &&
    distinct(weights.map(({ draft }) => draft.step ?? draft.epoch)) <= 1 &&
    weights.filter(({ draft }) => draft.graph).length <= 1
  );
}

/** `saveFolders` are known to hold one save each. Other folders are judged by their names. */
export function joinBundles(units: readonly Unit[], saveFolders: ReadonlySet<string>): Unit[] {
  const files = units.filter(({ record }) => record === undefined);
  const loose: Unit[][] = [];
  const bundles: Bundle[] = [];
  function saveFolderOf(unit: Unit): string | undefined {
    const home = homeOf(unit);
    // DeepSpeed counts its own steps, which may be a few behind the Trainer's.
    if (unit.draft.holdsMasterWeights && saveFolders.has(folderOf(home))) return folderOf(home);
    return stepFolderOf(home) ?? (saveFolders.has(home) && isStandard(unit) ? home : undefined);
  }
  for (const [folder, group] of groupBy(files, saveFolderOf)) {
    if (folder !== undefined && (saveFolders.has(folder) || isOneSave(folder, group)))
      bundles.push(inStepFolder(folder, group));
    else loose.push(group);
  }
  const rest = [...groupBy(loose.flat(), ({ path }) => folderOf(path))].flatMap(inPlainFolder);
  const joined = [...bundles, ...rest].map((bundle) => {
    const { root, others, path, isFolder } = bundle;
    return root && others.length === 0 ? { ...root, path, isFolder } : merged(bundle);
  });
  return [...joined, ...units.filter(({ record }) => record !== undefined)];
}
