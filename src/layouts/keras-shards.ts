// Keras weights in several files, with a `.weights.json` that says which hold each layer's.
import { mapConcurrently } from '../bytes/concurrently';
import { readHdf5, type Hdf5Object } from '../encodings/hdf5';
import { cutProblems, draftOf } from '../formats/keras';
import { numberedVariables } from '../formats/keras/variables';
import { groupBy, nameOf, resolvePath } from '../formats/paths';
import type { Problem } from '../model/checkpoint';
import { fieldAt, isDetailList, isDetailMap } from '../model/detail';
import { isCancelled, toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { plural } from '../model/wording';
import { claimsBy, readJson } from './claims';
import type { Layout, LayoutContext } from './layout';

const INDEX = '.weights.json';
const SHARD = /_\d{5}\.weights\.h5$/;
const SHARDS_AT_ONCE = 4;

/** Without its index, a file that is named like a shard may as well be a step. */
export const claim: Layout['claim'] = (paths) => {
  const indexes = new Set(paths.filter((path) => path.endsWith(INDEX)));
  return claimsBy(paths, (path) => {
    const index = path.replace(SHARD, INDEX);
    return indexes.has(index) ? index : undefined;
  });
};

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
        message: `${nameOf(path)} ${how} It holds weights of ${plural(layers, 'layer')}, which are not listed.`,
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

export const open: Layout['open'] = async ({ path, files }, context) => {
  const weightMap = fieldAt(await readJson(path, context), 'weight_map');
  if (!isDetailMap(weightMap)) return [];
  const named = [...weightMap.values()].flatMap((names) => (isDetailList(names) ? names : [names]));
  const shards = [
    ...groupBy(
      named.filter((name) => typeof name === 'string'),
      (name) => resolvePath(path, name),
    ),
  ];
  checkLimit('files', shards.length);
  const read = await mapConcurrently(shards, SHARDS_AT_ONCE, ([shard, layers]) =>
    readShard(shard, layers.length, context),
  );
  const draft = draftOf(
    numberedVariables(merged(read.flatMap(({ root }) => root ?? []))),
    new Map(),
  );
  const problems = read.flatMap((shard) => shard.problems);
  return [
    {
      kind: 'save',
      path,
      files,
      format: `Keras, ${plural(shards.length, 'shard')}`,
      draft: { ...draft, problems },
    },
  ];
};
