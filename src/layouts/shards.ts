// A model in several files: with an index of which holds what, or only numbered `-00001-of-00003`.
import { hasCheckpointExtension, LINKS_HINT } from '../formats/clutter';
import type { TensorDraft } from '../formats/format';
import { folderOf, groupBy, lineageOf, nameOf, resolvePath, stemOf } from '../formats/paths';
import { unshaped } from '../formats/stored';
import type { Problem } from '../model/checkpoint';
import { isDetailMap, type DetailMap } from '../model/detail';
import { toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { formatCount, plural } from '../model/wording';
import { absenceOf, claimsBy, openParts, readJson } from './claims';
import { joinDrafts } from './join';
import type { Layout, LayoutContext, Part, Save } from './layout';

const INDEX = /index[^/]*\.json(\.gz|\.zst)?$/i;
const NUMBERED = /[-_](\d{1,6})-of-(\d{1,6})(?=(\.\w+){1,2}$)/;
const MOST_SHARDS = 10_000;

interface Index {
  readonly path: string;
  readonly details: DetailMap;
  /** The names of the tensors in each shard, by its path. */
  readonly shards: ReadonlyMap<string, readonly string[]>;
}

const isShard = (path: string): boolean =>
  hasCheckpointExtension(path) && !/\.tar(\.gz|\.zst)?$/.test(path);

/** An index may name any file of its folder; one without shards there, those below it. */
export const claim: Layout['claim'] = (paths) => {
  const indexed = new Set(paths.filter((path) => INDEX.test(path)).map(folderOf));
  const filled = new Set(paths.filter(isShard).map(folderOf));
  return claimsBy(paths, (path) => {
    const folder = folderOf(path);
    if (INDEX.test(path)) return folder;
    if (!isShard(path)) return undefined;
    if (indexed.has(folder)) return folder;
    const isOwn = indexed.has(folderOf(folder)) && !filled.has(folderOf(folder));
    return isOwn ? lineageOf(folder)[1] : NUMBERED.test(path) ? folder : undefined;
  });
};

/** Nothing for another kind of index, or one that is damaged and will be refused by itself. */
async function readIndex(path: string, context: LayoutContext): Promise<Index | undefined> {
  let json;
  try {
    json = await readJson(path, context);
  } catch (error) {
    if (!['malformed', 'truncated'].includes(toScopeError(error).kind)) throw error;
  }
  const weightMap = isDetailMap(json) ? json.get('weight_map') : undefined;
  if (!isDetailMap(json) || !isDetailMap(weightMap)) return undefined;
  checkLimit('tensors', weightMap.size);
  const byFile = [...groupBy(weightMap.keys(), (name) => weightMap.get(name))];
  const shards = byFile.flatMap(([file, names]) =>
    typeof file === 'string' ? [[resolvePath(path, file), names] as const] : [],
  );
  const details = new Map([...json].filter(([key]) => key !== 'weight_map'));
  return { path, details, shards: new Map(shards) };
}

/** A name that an earlier shard has too goes under its file's stem. */
function joined(path: string, shards: readonly Part[], missing: readonly Problem[]): Save {
  const names = new Set<string>();
  const drafts = shards.map(({ path: own, draft }) => {
    const tensors = draft.tensors.map((tensor) =>
      names.has(tensor.name) ? { ...tensor, name: `${stemOf(own)}/${tensor.name}` } : tensor,
    );
    for (const { name } of tensors) names.add(name);
    return { ...draft, tensors };
  });
  const draft = joinDrafts(drafts);
  return {
    kind: 'save',
    path,
    files: shards.map((shard) => shard.path),
    format: `${shards[0]?.format ?? 'Index'}, ${plural(shards.length, 'shard')}`,
    draft: {
      ...draft,
      shards: drafts.map(({ tensors }, at) => ({
        file: nameOf(shards[at]!.path),
        tensors: tensors.map(({ name }) => name),
      })),
      problems: [...missing, ...(draft.problems ?? [])],
    },
  };
}

function indexed(index: Index, shards: readonly Part[], context: LayoutContext): Save {
  const held = new Set(shards.flatMap(({ draft }) => draft.tensors.map(({ name }) => name)));
  const opened = new Set(shards.map(({ path }) => path));
  const missing: Problem[] = [];
  const lost: TensorDraft[] = [];
  for (const [path, listed] of index.shards) {
    const [shard, names] = [nameOf(path), listed.filter((name) => !held.has(name))];
    let reason = `The index places it in ${shard}, which does not hold it.`;
    if (!opened.has(path)) {
      const absence = absenceOf(path, context);
      reason = `It is in ${shard}, which ${absence}.`;
      let advice =
        shards.length > 0
          ? 'Open it too, or download it again.'
          : `Open the shards with their index. ${LINKS_HINT}`;
      if (context.source(path)) advice = 'Download it again.';
      const message = `${shard} ${absence}, which takes away ${plural(listed.length, 'tensor')} that ${nameOf(index.path)} lists. ${advice}`;
      missing.push({ kind: 'missing-shard', message });
    }
    for (const name of names)
      lost.push({ name, dtype: 'unknown', shape: [], values: unshaped(reason) });
  }
  const save = joined(index.path.replace(/\.index(\.\w+)?\.json$/i, '$1'), shards, missing);
  const { tensors, details } = save.draft;
  return {
    ...save,
    files: [...save.files, index.path],
    draft: {
      ...save.draft,
      tensors: [...tensors, ...lost],
      details: new Map(details).set(nameOf(index.path), index.details),
    },
  };
}

/** Without an index, the names still say how many shards there are. */
function numbered(shards: readonly Part[], context: LayoutContext): Save {
  const first = shards[0]!.path;
  const [, digits = '', total = ''] = NUMBERED.exec(first) ?? [];
  const pathOf = (shard: number): string =>
    first.replace(
      NUMBERED,
      (text) => `${text[0]}${String(shard).padStart(digits.length, '0')}-of-${total}`,
    );
  const opened = new Set(shards.map(({ path }) => path));
  const base = context.source(pathOf(0)) ? 0 : 1;
  const count = Math.min(Number(total), MOST_SHARDS);
  const all = Array.from({ length: count }, (_, shard) => pathOf(shard + base));
  if (base === 0 && context.source(pathOf(count))) all.push(pathOf(count));
  const absent = all.filter((path) => !opened.has(path));
  const more = absent.length > 1 ? `, like ${formatCount(absent.length - 1)} more` : '';
  const missing = absent.slice(0, 1).map((path): Problem => ({
    kind: 'missing-shard',
    message: `${nameOf(path)} ${absenceOf(path, context)}${more}. Open all ${all.length} shards together, or download them again.`,
  }));
  // Some writers count from 0 to N, and their files do not say so.
  if (absent.length === 0 && base === 0 && all.length === count)
    missing.push({
      kind: 'missing-shard',
      isDoubtful: true,
      message: `Its shards are numbered from 0, so ${nameOf(pathOf(count))} may be missing. Open its index too, which tells.`,
    });
  return joined(first.replace(NUMBERED, ''), shards, missing);
}

const isWhole = ({ draft }: Save): boolean =>
  !draft.problems?.some(({ kind, isDoubtful }) => kind === 'missing-shard' && !isDoubtful);

/** Beside a whole save of their name, shards that make none are left over from an earlier one. */
function withLeftovers(saves: readonly Save[]): Save[] {
  return [...groupBy(saves, ({ path }) => path).values()].flatMap((namesakes) => {
    const main = namesakes.find(isWhole);
    // An index that lacks a shard is the save that a library would load.
    const stale = namesakes.filter(
      (save) => main && !isWhole(save) && !save.files.some((path) => INDEX.test(path)),
    );
    const leftovers = stale.flatMap((save) => save.files);
    return namesakes.flatMap((save) => {
      if (stale.includes(save)) return [];
      return save === main && leftovers.length > 0
        ? { ...save, files: [...save.files, ...leftovers], draft: { ...save.draft, leftovers } }
        : save;
    });
  });
}

export const open: Layout['open'] = async ({ files }, context) => {
  const free = new Set(files.filter((path) => !INDEX.test(path)));
  const hasWeights = free.size > 0;
  const saves: Save[] = [];
  for (const path of files.filter((file) => INDEX.test(file))) {
    const index = await readIndex(path, context);
    if (!index) continue;
    const paths = [...index.shards.keys()]
      .sort()
      .filter((shard) => context.source(shard) && free.delete(shard));
    const shards = await openParts(paths, context);
    // A download often keeps the index of a format whose shards it left out.
    if (shards.length > 0 || !hasWeights) saves.push(indexed(index, shards, context));
  }
  const loose = [...free].filter((path) => NUMBERED.test(path)).sort();
  const sets = groupBy(await openParts(loose, context), ({ path }) =>
    path.replace(NUMBERED, '\0$2'),
  );
  return withLeftovers([...saves, ...[...sets.values()].map((set) => numbered(set, context))]);
};
