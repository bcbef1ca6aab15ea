// An Orbax checkpoint: one tree of arrays, or a folder of items that are trees or JSON.
import { hasCheckpointExtension } from '../../formats/clutter';
import type { CheckpointDraft } from '../../formats/format';
import { Curves } from '../../formats/logs/log';
import { folderOf, groupBy, lineageOf, nameOf } from '../../formats/paths';
import { numberIn, progressFrom } from '../../formats/progress';
import { roleOf } from '../../formats/roles';
import type { Problem } from '../../model/checkpoint';
import { fieldAt, isDetailMap, textAt, type Detail } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import type { Exact } from '../../model/measurements';
import { claimsBy, readJson, within } from '../claims';
import { DataFiles } from '../data-files';
import type { Claim, Layout, LayoutContext, LogOfSave, Save } from '../layout';
import { hostsOf } from './hosts';
import { faultOf, readTree, type Item, type Tree } from './tree';

const HEADER = '_CHECKPOINT_METADATA';
const TEMPORARY = /\.orbax-checkpoint-tmp(-\d+)?(\/|$)/;
/** Where nothing can be renamed, as on Google Cloud Storage, this marks the end of a save. */
const COMMIT = 'commit_success.txt';
const METRICS = 'metrics/metrics';
const STEP_FOLDER = /^(?:(?!.*(?:epoch|seed)_\d+$).*_)?(\d{1,20})$/i;
const JSON_ITEM = /^([^/]+)\/(metadata|metrics)$/;

/** The folder of the tree that a file shows to be there. */
function treeMarkedBy(path: string): string | undefined {
  const [name, folder] = [nameOf(path), folderOf(path)];
  if (name === '.zarray') return folderOf(folder);
  if (name === 'manifest.ocdbt')
    return nameOf(folder).startsWith('ocdbt.process_') ? folderOf(folder) : folder;
  return name === '_METADATA' ? folder : undefined;
}

/** Of trees within one another the outermost counts, since a key may hold a slash. */
function treesAmong(paths: readonly string[]): Set<string> {
  const trees = new Set(paths.flatMap((path) => treeMarkedBy(path) ?? []));
  return new Set(
    [...trees].filter(
      (tree) =>
        !lineageOf(tree)
          .slice(1)
          .some((above) => trees.has(above)),
    ),
  );
}

/** Orbax's files have no names or content of their own to tell by, so their folder speaks for them. */
export const claim: Layout['claim'] = (paths) => {
  const roots = new Set(paths.filter((path) => nameOf(path) === HEADER).map(folderOf));
  for (const tree of treesAmong(paths)) {
    const above = folderOf(tree);
    if (roots.has(tree) || roots.has(above)) continue;
    // Older versions write no header, and then only the names tell a step from an item.
    const [own, outer] = [nameOf(tree), nameOf(above).replace(TEMPORARY, '')];
    roots.add(
      own.startsWith('default') ||
        (STEP_FOLDER.test(outer) && !/\d/.test(own.replace(TEMPORARY, '')))
        ? above
        : tree,
    );
  }
  return claimsBy(paths, (path) => {
    const folders = lineageOf(folderOf(path));
    const root =
      folders.findLast((above) => TEMPORARY.test(nameOf(above))) ??
      folders.find((above) => roots.has(above));
    // An exported model may lie beside the items.
    return hasCheckpointExtension(path) ? undefined : root;
  });
};

function checkFinished(
  names: readonly string[],
  { path }: Claim,
  header: Detail | undefined,
): void {
  const isUncommitted =
    !names.includes(COMMIT) &&
    (fieldAt(header, 'commit_timestamp_nsecs') === null ||
      (header !== undefined && names.some((name) => nameOf(name) === COMMIT)));
  if (isUncommitted || [nameOf(path), ...names].some((name) => TEMPORARY.test(name))) {
    throw new ScopeError(
      'truncated',
      'It is an unfinished Orbax save: it is still being written, or its job stopped before the save did. Orbax does not restore it. Use an earlier step.',
    );
  }
}

function itemsOf(root: string, names: readonly string[]): Item[] {
  const trees = treesAmong(names);
  const byTree = groupBy(names, (name) =>
    lineageOf(folderOf(name)).find((above) => trees.has(above)),
  );
  return [...trees].map((tree) => ({
    folder: tree ? within(root, tree) : root,
    names: (byTree.get(tree) ?? []).map((name) => name.slice(tree ? tree.length + 1 : 0)),
    prefix: tree === 'default' ? '' : tree,
  }));
}

/** The trees that the header lists and that have no files. */
function missingItems(header: Detail | undefined, items: readonly Item[]): Problem[] {
  const handlers = fieldAt(header, 'item_handlers');
  const present = new Set(items.map(({ prefix }) => prefix || 'default'));
  return [...(isDetailMap(handlers) ? handlers : [])]
    .filter(
      ([name, handler]) =>
        /(PyTree|Standard)\w*Handler$/.test(textAt(handler)) && !present.has(name),
    )
    .map(([name]) => ({
      kind: 'missing-shard',
      message: `Its item ${name} is missing. Open the step’s whole folder, or copy it again.`,
    }));
}

/** What the first item that stores a step or a loss at its top says. An optimizer counts other steps. */
async function storedProgress(
  items: readonly Item[],
  trees: readonly Tree[],
  context: LayoutContext,
): Promise<Pick<CheckpointDraft, 'step' | 'epoch' | 'loss'>> {
  let found: Pick<CheckpointDraft, 'step' | 'epoch' | 'loss'> = {};
  for (const [at, { prefix }] of items.entries()) {
    if (roleOf(`${prefix}/`) !== 'weight') continue;
    const tensors = trees[at]!.tensors.map((tensor) => ({
      ...tensor,
      name: tensor.name.slice(prefix ? prefix.length + 1 : 0),
    }));
    const own = await progressFrom(trees[at]!.details, tensors, context.signal).catch(
      (error: unknown) => void faultOf(error),
    );
    found = {
      step: found.step ?? own?.step,
      epoch: found.epoch ?? own?.epoch,
      loss: found.loss ?? own?.loss,
    };
  }
  return found;
}

/** A manager's metrics are a log with one row in each step. */
function logOf(
  path: string,
  metrics: Detail | undefined,
  step: Exact | null | undefined,
): LogOfSave[] {
  const curves = new Curves();
  for (const [name, value] of isDetailMap(metrics) ? metrics : [])
    if (typeof value === 'number') curves.add(name, Number(step ?? NaN), value);
  const log = { source: 'log', curves: curves.finish('step') } as const;
  return log.curves.length > 0 ? [{ kind: 'log', path, log }] : [];
}

export const open: Layout['open'] = async (own, context) => {
  const { path: root, files } = own;
  const names = files.map((path) => path.slice(root ? root.length + 1 : 0));
  const json = (name: string): Promise<Detail | undefined> =>
    readJson(within(root, name), context).catch(
      (error: unknown) => `It cannot be read. ${faultOf(error)}`,
    );
  const header = await json(HEADER);
  checkFinished(names, own, header);

  // A host that lists no folders is asked for these.
  const handlers = fieldAt(header, 'item_handlers');
  for (const item of isDetailMap(handlers) ? handlers.keys() : [])
    context.source(within(root, item === 'metrics' ? METRICS : `${item}/_METADATA`));
  if (!isDetailMap(handlers)) context.source(within(root, '_METADATA'));

  const items = itemsOf(root, names);
  if (items.length === 0 && missingItems(header, items).length === 0)
    throw new ScopeError(
      'unsupported',
      'It is an Orbax checkpoint without a tree of arrays. Open the step’s whole folder.',
    );
  const data = new DataFiles(context, root);
  const trees: Tree[] = [];
  for (const item of items) trees.push(await readTree(item, data, context));
  const details = new Map<string, Detail>(
    trees.flatMap((tree, at) =>
      items[at]!.prefix && tree.details.size > 0
        ? [[items[at]!.prefix, tree.details]]
        : [...tree.details],
    ),
  );
  for (const name of names.filter((one) => JSON_ITEM.test(one)))
    details.set(folderOf(name), (await json(name)) ?? null);
  if (header !== undefined) details.set(HEADER, header);

  const stored = await storedProgress(items, trees, context);
  const step = stored.step ?? numberIn(STEP_FOLDER.exec(nameOf(root))?.[1]);
  const metrics = names.includes(METRICS) ? details.get('metrics') : fieldAt(header, 'metrics');
  const loss = stored.loss ?? numberIn(fieldAt(metrics, 'loss'));
  const devices = [...new Set(trees.flatMap((tree) => tree.devices))].sort((a, b) => a - b);
  const hosts = hostsOf(names, data.lostPaths);
  const logs = names.includes(METRICS) ? logOf(within(root, METRICS), metrics, step) : [];
  const save: Save = {
    kind: 'save',
    path: root,
    isFolder: true,
    files: files.filter((path) => path !== logs[0]?.path),
    format: 'Orbax',
    draft: {
      tensors: trees.flatMap((tree) => tree.tensors),
      details,
      problems: [
        ...missingItems(header, items),
        ...data.problems(),
        ...trees.flatMap((tree) => tree.problems),
      ],
      step,
      epoch: stored.epoch,
      ...(step !== undefined && stored.step === undefined && { stepSource: 'named' }),
      loss: loss === undefined ? undefined : Number(loss),
      ...(devices.length > 0 && {
        writers: {
          kind: 'ranks',
          ranks: devices.map((rank) => ({ rank, present: true, files: [] })),
          ...(hosts && { hosts }),
        },
      }),
    },
  };
  return [save, ...logs];
};
