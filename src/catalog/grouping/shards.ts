import type { Problem } from '../../model/checkpoint';
import type { Tensor } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import { inLikelyOrder } from '../order';
import type { OpenedFile } from '../opened';
import { folderOf, groupBy, nameOf, resolvePath, stemOf } from '../../formats/paths';
import { roleOf } from '../../formats/roles';
import { LINKS_HINT } from './leftovers';
import type { Unit } from './unit';

const NUMBERED = /[-_](\d{1,6})-of-(\d{1,6})(?=\.\w+(\.gz)?$)/;

type Files = ReadonlyMap<string, OpenedFile>;

/** A name that an earlier shard has too goes under its file's stem. */
function tensorsOf(shards: readonly Unit[]): Map<string, Tensor> {
  const tensors = new Map<string, Tensor>();
  for (const { path, draft } of shards) {
    for (const tensor of draft.tensors) {
      const kept = tensors.has(tensor.name)
        ? { ...tensor, name: `${stemOf(path)}/${tensor.name}` }
        : tensor;
      tensors.set(kept.name, kept);
    }
  }
  return tensors;
}

function joined(
  path: string,
  shards: readonly Unit[],
  tensors: Iterable<Tensor>,
  missing: readonly Problem[],
): Unit {
  return {
    path,
    files: shards.flatMap(({ files }) => files),
    format: `${shards[0]?.format ?? 'Index'}, ${plural(shards.length, 'shard')}`,
    draft: {
      ...shards[0]?.draft,
      tensors: inLikelyOrder(tensors),
      details: new Map(shards.flatMap(({ draft }) => [...(draft.details ?? [])])),
      problems: [...missing, ...shards.flatMap(({ draft }) => draft.problems ?? [])],
    },
  };
}

function indexed(index: OpenedFile, shards: readonly Unit[], files: Files): Unit {
  const tensors = tensorsOf(shards);
  const opened = new Set(shards.map(({ path }) => path));
  const missing: Problem[] = [];
  for (const [shard, names] of index.sidecar?.shards ?? []) {
    const path = resolvePath(index.path, shard);
    let reason = `The index places it in ${shard}, which ${opened.has(path) ? 'does not hold it' : 'could not be opened'}.`;
    if (!files.has(path)) {
      reason = `It is in ${shard}, which is missing.`;
      const advice =
        shards.length > 0
          ? 'Open it too, or download it again.'
          : `Open the shards with their index. ${LINKS_HINT}`;
      const message = `${shard} is missing, and with it ${plural(names.length, 'tensor')} that ${nameOf(index.path)} lists. ${advice}`;
      missing.push({ kind: 'missing-shard', message });
    }
    const values = { kind: 'unreadable', reason } as const;
    for (const name of names) {
      if (tensors.has(name)) continue;
      const id = `${index.key}.${name}`;
      tensors.set(name, { id, name, dtype: 'unknown', shape: [], values, role: roleOf(name) });
    }
  }
  const unit = joined(
    index.path.replace(/\.index(\.\w+)?\.json$/i, '$1'),
    shards,
    tensors.values(),
    missing,
  );
  return { ...unit, files: [...unit.files, index] };
}

/** Without an index, the names still say how many shards there are. */
function numbered(shards: readonly Unit[], files: Files): Unit {
  const first = shards[0]?.path ?? '';
  const [, digits = '', total = ''] = NUMBERED.exec(first) ?? [];
  const pathOf = (shard: number): string =>
    first.replace(
      NUMBERED,
      (text) => `${text[0]}${String(shard).padStart(digits.length, '0')}-of-${total}`,
    );
  const base = files.has(pathOf(0)) ? 0 : 1;
  const absent = Array.from({ length: Math.min(Number(total), 10_000) }, (_, shard) =>
    pathOf(shard + base),
  ).filter((path) => !files.has(path));
  const more =
    absent.length > 1
      ? `, as ${absent.length > 2 ? 'are' : 'is'} ${formatCount(absent.length - 1)} more`
      : '';
  const missing = absent.slice(0, 1).map((path): Problem => ({
    kind: 'missing-shard',
    message: `${nameOf(path)} is missing${more}. Open all ${Number(total)} shards together, or download them again.`,
  }));
  return joined(first.replace(NUMBERED, ''), shards, tensorsOf(shards).values(), missing);
}

export function joinShards(units: readonly Unit[], files: Files): Unit[] {
  const free = new Map(
    units.filter(({ record }) => record === undefined).map((unit) => [unit.path, unit]),
  );
  const folders = new Set([...free.keys()].map(folderOf));
  const result: Unit[] = [];
  for (const index of files.values()) {
    if (!index.sidecar?.shards) continue;
    const paths = [...index.sidecar.shards.keys()]
      .map((shard) => resolvePath(index.path, shard))
      .sort();
    const shards = [...new Set(paths)].flatMap((path) => free.get(path) ?? []);
    // A download often keeps the index of a format whose shards it left out.
    const isSpare = folders.has(folderOf(index.path)) || paths.some((path) => files.has(path));
    if (shards.length === 0 && isSpare) continue;
    for (const { path } of shards) free.delete(path);
    result.push(indexed(index, shards, files));
  }
  const sets = groupBy(free.values(), ({ path }) => path.replace(NUMBERED, '\0$2'));
  for (const [key, set] of sets)
    result.push(...(key.includes('\0') ? [numbered(set, files)] : set));
  return [...result, ...units.filter(({ record }) => record !== undefined)];
}
