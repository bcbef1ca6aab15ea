// Checkpoints into runs: their order, and the names that they go by.
import type { Exact } from '../../model/measurements';
import type { Checkpoint, Run } from '../../model/checkpoint';
import { naturalOrder } from '../../model/wording';
import { uniqueNames } from '../../model/unique-names';
import { folderOf, groupBy, lineageOf, nameOf, stemOf } from '../../formats/paths';

import { attemptFolders } from './attempts';
import { withNamedLosses } from './named-losses';
import { isWeightsName } from './names';
import { seriesAmong } from './series';
import { withCountedSteps, withEpochsInOrder } from './steps';
import type { LogFile } from './logs';
import { precedenceAmong } from './precedence';
import { homeOf, type Placed } from './unit';

const below = (folder: string, path: string): string =>
  folder ? path.slice(folder.length + 1) : path;

function commonFolder(placed: readonly Placed[]): string {
  let folder = folderOf(placed[0]?.path ?? '');
  for (const { path } of placed)
    while (folder !== '' && !path.startsWith(`${folder}/`)) folder = folderOf(folder);
  return folder;
}

const inPathOrder = (a: { path: string }, b: { path: string }): number =>
  naturalOrder(a.path, b.path);

const liesAbove = (one: Placed, other: Placed): boolean =>
  one.checkpoint.step !== null &&
  homeOf(one) !== homeOf(other) &&
  lineageOf(homeOf(other)).includes(homeOf(one));

function inTimeOrder(members: Placed[]): Placed[] {
  const precedence = precedenceAmong(members);
  const placeOf = (one: Placed): Exact =>
    one.checkpoint.step ?? (precedence.get(one)?.[0] === -1 ? -Infinity : Infinity);
  const sorted = members.sort((a, b) => {
    if (placeOf(a) !== placeOf(b)) return placeOf(a) < placeOf(b) ? -1 : 1;
    const [own = [], theirs = []] = [precedence.get(a), precedence.get(b)];
    const precedes = own.map((key, at) => key - (theirs[at] ?? key)).find(Boolean);
    // A Trainer's last `save_model` lies above its checkpoints, and follows that of its step.
    const isAbove = Number(liesAbove(a, b)) - Number(liesAbove(b, a));
    return precedes || isAbove || inPathOrder(a, b) || (a.record ?? 0) - (b.record ?? 0);
  });
  const bases = sorted.filter((one) => placeOf(one) === -Infinity);
  return [...bases, ...withEpochsInOrder(sorted.slice(bases.length))];
}

/** A Trainer's final model is the folder that holds its checkpoints. It counts as lying among them. */
function amongTheirSaves(placed: readonly Placed[]): (one: Placed) => Placed {
  const holding = new Set(placed.map(({ path }) => folderOf(path)));
  return (one) => (one.isFolder && holding.has(one.path) ? { ...one, path: `${one.path}/.` } : one);
}

/** The folders that hold a series: of files, or of folders with one checkpoint each. */
function seriesFolders(placed: readonly Placed[]): Set<string> {
  const byFolder = groupBy(placed, ({ path }) => folderOf(path));
  // `model.safetensors` beside `pytorch_model.bin` is one model twice.
  const isSeries = (group: Placed[]): boolean =>
    group.length > 1 &&
    !group.every(({ path, record }) => record === undefined && isWeightsName(path));
  const series = [...byFolder].flatMap(([folder, group]) => (isSeries(group) ? [folder] : []));
  const direct = new Set(series);
  const holdsSeries = new Set(series.flatMap(lineageOf));
  const singles = [...byFolder.keys()].filter((folder) => folder !== '' && !direct.has(folder));
  const above = [...groupBy(singles, folderOf)].flatMap(([folder, held]) =>
    held.length > 1 && !holdsSeries.has(folder) ? [folder] : [],
  );
  return new Set([...series, ...above]);
}

/** The shortest end of each path that no other has. What all paths begin with plays no part. */
function shortNames(placed: readonly Placed[]): Map<string, string> {
  const top = commonFolder(placed);
  const ownParts = new Map(
    placed.map(({ path, isFolder }) => {
      const folders = below(top, folderOf(path)).split('/').filter(Boolean);
      const stem = isFolder ? nameOf(path) : stemOf(path);
      return [
        path,
        isWeightsName(path) && folders.length > 0 ? folders : [...folders, stem || 'checkpoint'],
      ];
    }),
  );
  const names = new Map<string, string>();
  for (let length = 1, open = [...ownParts]; open.length > 0; length++) {
    const groups = groupBy(open, ([, parts]) => parts.slice(-length).join('/'));
    open = [...groups].flatMap(([name, group]) => {
      if (group.length > 1 && group.some(([, parts]) => parts.length > length)) return group;
      // Only their extensions differ.
      for (const [path] of group) names.set(path, group.length > 1 ? below(top, path) : name);
      return [];
    });
  }
  return names;
}

function labelOf(
  { path, record, checkpoint }: Placed,
  name: string,
  run: readonly Placed[],
  sharesFile: boolean,
): string {
  if (record === undefined) {
    const folder = run.length === 1 && isWeightsName(path) ? nameOf(folderOf(path)) : '';
    return checkpoint.label || folder || name;
  }
  const own = checkpoint.step === null ? `#${record}` : `step ${checkpoint.step}`;
  return checkpoint.label || (sharesFile ? own : `${name} ${own}`);
}

export function runsOf(placed: readonly Placed[], logs: readonly LogFile[]): Run[] {
  const inside = amongTheirSaves(placed);
  const series = new Set([...seriesFolders(placed.map(inside)), ...attemptFolders(placed, logs)]);
  const seriesOf = (folder: string): string | undefined =>
    lineageOf(folder).find((above) => series.has(above));
  const groups = [
    ...groupBy(withCountedSteps(placed), (one) =>
      series.size > 1 ? seriesOf(folderOf(inside(one).path)) : undefined,
    ).values(),
  ]
    .flatMap((group) =>
      seriesAmong(group).map(([pattern, members]) => ({
        path: [commonFolder(members.map(inside)), pattern].filter(Boolean).join('/'),
        members: withNamedLosses(inTimeOrder(members)),
      })),
    )
    .sort(inPathOrder);
  const ids = shortNames(placed);
  const [uniqueId, uniqueName] = [uniqueNames(), uniqueNames()];
  const top = commonFolder(placed);
  const namesakes = groupBy(groups, ({ path }) => nameOf(path));
  return groups.map(({ path, members }) => {
    const names = shortNames(members);
    const isShared = namesakes.get(nameOf(path))?.length !== 1;
    const checkpoints = members.map((member): Checkpoint => {
      const id = `${ids.get(member.path)}${member.record === undefined ? '' : `:${member.record}`}`;
      const own = names.get(member.path) ?? '';
      const label = labelOf(member, own, members, names.size === 1);
      return { ...member.checkpoint, id: uniqueId(id), label };
    });
    const name = isShared ? below(top, path) : nameOf(path);
    return { name: uniqueName(name || 'run'), checkpoints };
  });
}
