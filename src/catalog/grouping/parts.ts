import type { Problem } from '../../model/checkpoint';
import { LIMITS } from '../../model/limits';
import type { Rank } from '../../model/records';
import { plural } from '../../model/wording';
import { inLikelyOrder } from '../order';
import { folderOf, groupBy } from '../../formats/paths';
import type { Unit } from './unit';

const RANK = /[-_./]?rank[-_]?\d+/gi;

const rankOf = ({ draft }: Unit): number => draft.part?.rank ?? 0;

/** The lowest rank's names stay as they are. Another's go under `rank_N/` where they would clash. */
function joinRanks(first: Unit, parts: readonly Unit[]): Unit {
  const names = new Set<string>();
  const tensors = parts.flatMap((part) => {
    const clashes = part.draft.tensors.some(({ name }) => names.has(name));
    for (const { name } of part.draft.tensors) names.add(name);
    if (!clashes) return part.draft.tensors;
    return part.draft.tensors.map((tensor) => ({
      ...tensor,
      name: `rank_${rankOf(part)}/${tensor.name}`,
    }));
  });
  const byRank = new Map(parts.map((part) => [rankOf(part), part.files.map(({ path }) => path)]));
  const worldSize = Math.min(first.draft.part?.worldSize ?? 0, LIMITS.files.max);
  const ranks = [...new Set([...Array(worldSize).keys(), ...byRank.keys()])].map((rank): Rank => ({
    rank,
    present: byRank.has(rank),
    files: byRank.get(rank) ?? [],
  }));
  const absent = ranks.filter(({ present }) => !present).map(({ rank }) => rank);
  const listed = absent.slice(0, 8).join(', ') + (absent.length > 8 ? ' and more' : '');
  const missing: Problem = {
    kind: 'missing-shard',
    message: `${plural(ranks.length, 'rank')} wrote this step, and the ${absent.length > 1 ? `files of ranks ${listed} are` : `file of rank ${listed} is`} missing. Open them all together.`,
  };
  const problems = parts.flatMap(({ draft }) => draft.problems ?? []);
  return {
    ...first,
    path: first.path.replace(RANK, '').replace(/^\//, ''),
    files: [...new Set(parts.flatMap(({ files }) => files))],
    draft: {
      ...first.draft,
      tensors: parts.length > 1 ? inLikelyOrder(tensors) : tensors,
      writers: { kind: 'ranks', ranks },
      // Often only rank 0 saves, as every rank holds the same weights.
      problems: absent.length > 0 && parts.length > 1 ? [missing, ...problems] : problems,
    },
  };
}

/** The ranks of one step, in one folder or in folders that differ only by rank. */
export function joinParts(units: readonly Unit[]): Unit[] {
  const steps = groupBy(units, (unit) => {
    const { part, step } = unit.draft;
    return part ? `${folderOf(unit.path).replace(RANK, '')}\0${step}\0${part.worldSize}` : unit;
  });
  return [...steps.values()].flatMap((group) => {
    const areDistinct = new Set(group.map(rankOf)).size === group.length;
    const sets = areDistinct
      ? [group.sort((a, b) => rankOf(a) - rankOf(b))]
      : group.map((unit) => [unit]);
    return sets.flatMap((set) => (set[0]?.draft.part ? [joinRanks(set[0], set)] : set));
  });
}
