// A unit's step, loss and details, from itself, its name and the settings beside it.
import { LINKS_HINT } from '../../formats/clutter';
import { folderOf, groupBy, nameOf, plainNameOf } from '../../formats/paths';
import type { Checkpoint, Problem } from '../../model/checkpoint';
import type { Detail } from '../../model/detail';
import type { Exact } from '../../model/measurements';
import { contentsOf, settingsIn, type OpenedFile } from '../opened';
import { slotLabeller } from '../slots';
import { dequantised } from '../quantised/dequantise';
import { isSpareIndex, promisesWeights } from './leftovers';
import { epochNamed, isWeightsName, namesEpoch, stepNamed } from './names';
import { homeOf, ownNameOf, type Placed, type Unit } from './unit';

/** Beyond so many, the documents beside a series are data of its steps and no settings of them all. */
const MOST_SHARED_SIDECARS = 8;

type Step = Pick<Checkpoint, 'step' | 'stepUnit' | 'stepSource'>;

function stepOf(unit: Unit, stated?: Exact): Step {
  const { path, isFolder, draft } = unit;
  const stored = stated ?? draft.step ?? null;
  if (stored !== null)
    return {
      step: stored,
      stepUnit: draft.entry ? 'version' : 'step',
      stepSource: draft.stepSource ?? 'stored',
    };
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

function kindOf(file: OpenedFile): string {
  if (file.kind === 'state') return 'A Trainer’s state';
  if (settingsIn(file) !== undefined) return 'Settings';
  if (file.kind === 'part') return file.path.endsWith('.json') ? 'An index' : (file.format ?? '');
  if (file.kind === 'checkpoints' && file.save && file.path.endsWith('.json')) return 'An index';
  return contentsOf(file)?.format ?? 'Values';
}

/** `owns` says that the sidecars tell of this checkpoint alone. */
function place(
  unit: Unit,
  sidecars: readonly OpenedFile[],
  owns: boolean,
  label: ReturnType<typeof slotLabeller>,
): Placed {
  const {
    epoch: _epoch,
    part: _part,
    flow: _flow,
    holdsMasterWeights: _master,
    isInModelOrder = false,
    ...draft
  } = unit.draft;
  const files = [...new Set([...unit.files, ...(owns ? sidecars : [])])];
  const state = owns ? sidecars.find((file) => file.kind === 'state')?.state : undefined;
  const details = new Map<string, Detail>(draft.details);
  for (const file of [...unit.files.slice(1), ...sidecars]) {
    const settings = settingsIn(file);
    if (settings !== undefined) details.set(plainNameOf(file.path), settings);
  }
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const tensors = draft.graph ? draft.tensors : dequantised(draft.tensors, details);
  const checkpoint = {
    ...draft,
    files: files.map(({ path }) => path),
    format: unit.format,
    fileKinds: files.map(kindOf),
    bytes: draft.bytes ?? Math.round(bytes / (contentsOf(unit.files[0]!)?.checkpoints.length || 1)),
    ...stepOf(unit, state?.step),
    loss: draft.loss ?? state?.loss ?? null,
    details,
    tensors: draft.problems?.some(({ kind }) => kind === 'missing-shard')
      ? tensors
      : label(tensors, details, isInModelOrder),
    problems: problemsOf(unit, owns && unit.isFolder ? sidecars : []),
  };
  return { ...unit, files, checkpoint };
}

export function withSidecars(units: readonly Unit[], files: readonly OpenedFile[]): Placed[] {
  const used = new Set(units.flatMap((unit) => unit.files));
  const free = files.filter(
    (file) => settingsIn(file) !== undefined && !isSpareIndex(file) && !used.has(file),
  );
  const label = slotLabeller();
  const sidecarsIn = groupBy(free, ({ path }) => folderOf(path));
  return [...groupBy(units, homeOf)].flatMap(([home, group]) => {
    const sidecars = sidecarsIn.get(home) ?? [];
    const shared =
      sidecars.length > MOST_SHARED_SIDECARS ? sidecars.filter(promisesWeights) : sidecars;
    return group.map((unit) => {
      const owns = group.length === 1 || isWeightsName(unit.path);
      return place(unit, owns ? sidecars : shared, owns, label);
    });
  });
}
