// Keras weights in several files, with a `.weights.json` that says which hold each layer's.
import { mapConcurrently } from '../bytes/concurrently';
import { readHdf5, type Hdf5Object } from '../encodings/hdf5';
import { cutProblems, draftOf } from '../formats/keras';
import { numberedVariables } from '../formats/keras/variables';
import { groupBy, nameOf, resolvePath } from '../formats/paths';
import type { Problem } from '../model/checkpoint';
import { fieldAt, isDetailMap } from '../model/detail';
import { isCancelled, toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { plural } from '../model/wording';
import { claimsBy, readJson } from './claims';
import type { Claim, Layout, LayoutContext } from './layout';

const INDEX = '.weights.json';
const SHARD = /_\d{5}\.weights\.h5$/;
const SHARDS_AT_ONCE = 4;

/** A claim goes by its index, also where that is missing. */
export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) =>
    path.endsWith(INDEX) || SHARD.test(path) ? path.replace(SHARD, INDEX) : undefined,
  );

/** A layer's variables may lie in several shards, and only the first has its name. */
function merged(objects: readonly Hdf5Object[]): Hdf5Object {
  const members = groupBy(
    objects.flatMap((object) => [...object.members]),
    ([name]) => name,
  );
  return {
    ...objects[0],
    attributes: new Map(objects.flatMap(({ attributes }) => [...attributes])),
    members: new Map(
      [...members].map(([name, same]) => [name, merged(same.map(([, member]) => member))]),
    ),
  };
}

async function readShard(
  path: string,
  layers: number,
  context: LayoutContext,
): Promise<{ root?: Hdf5Object; problems: Problem[] }> {
  const lost = (how: string): { problems: Problem[] } => ({
    problems: [
      {
        kind: 'missing-shard',
        message: `${nameOf(path)} ${how} Its weights${layers > 0 ? `, of ${plural(layers, 'layer')},` : ''} are not listed.`,
      },
    ],
  });
  const source = context.source(path);
  if (!source) return lost('is missing.');
  try {
    const { root, missingBytes } = await readHdf5(source, context);
    return { root, problems: cutProblems(nameOf(path), missingBytes, []) };
  } catch (error) {
    if (isCancelled(error)) throw error;
    return lost(`could not be opened. ${toScopeError(error).message}`);
  }
}

/** The paths of the shards, with the layers of each. Undefined where the files are no shards. */
async function shardsOf(
  { path, files }: Claim,
  context: LayoutContext,
): Promise<Map<string, readonly string[]> | undefined> {
  const index = await readJson(path, context);
  if (index === undefined) {
    // They may as well be numbered saves, but each of those begins with the model's own group.
    const { root } = await readShard(files.toSorted().at(-1)!, 0, context);
    return !root || root.members.has('vars')
      ? undefined
      : new Map(files.toSorted().map((file) => [file, []]));
  }
  const weightMap = fieldAt(index, 'weight_map');
  if (!isDetailMap(weightMap)) return undefined;
  const named = [...weightMap.values()].flat().filter((name) => typeof name === 'string');
  return groupBy(named, (name) => resolvePath(path, name));
}

export const open: Layout['open'] = async (own, context) => {
  const { path, files } = own;
  const shards = await shardsOf(own, context);
  if (!shards) return [];
  checkLimit('files', shards.size);
  const read = await mapConcurrently([...shards], SHARDS_AT_ONCE, ([shard, layers]) =>
    readShard(shard, layers.length, context),
  );
  const draft = draftOf(
    numberedVariables(merged(read.flatMap(({ root }) => root ?? []))),
    new Map(),
  );
  const problems = read.flatMap((shard) => shard.problems);
  if (!files.includes(path)) {
    const message = `${nameOf(path)} is missing, so there is no telling whether these are all of the shards. Open it too.`;
    problems.push({ kind: 'missing-shard', message });
  }
  const format = `Keras, ${plural(shards.size, 'shard')}`;
  return [{ kind: 'save', path, files, format, draft: { ...draft, problems } }];
};
