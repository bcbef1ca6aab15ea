// In a folder of many saves: which optimizer, scheduler or moving average goes with which weights.
import { greatest } from 'd3';
import { groupBy, stemOf } from '../../formats/paths';
import { isCompanionName } from './names';
import type { Unit } from './unit';

const STATE_WORD = /^(optimi[sz]ers?|optims?|opt|scheduler|sched|scaler|rng)$/;
const AVERAGE_WORD = /^(ema|swa)$/;
const COUNT = /^\d+$/;
/** Words that every save of a series has. */
const SAVE_WORD = /^(global|steps?|epochs?|iter(ation)?s?|checkpoint|ckpt)$/;

/** A decimal, such as an average's rate in `ema_0.9999_000040`, stays whole. */
const tokensOf = ({ path }: Unit): string[] =>
  stemOf(path)
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/\d+\.\d+|\d+|[a-z]+/g) ?? [];

const countsOf = (unit: Unit): string =>
  tokensOf(unit)
    .filter((token) => COUNT.test(token))
    .map(Number)
    .join();

export const isAverage = (unit: Unit): boolean =>
  tokensOf(unit).some((token) => AVERAGE_WORD.test(token));

/** A word is not enough, as in `model_with_optimizer` or `opt-125m`: it must hold no model. */
export function isState(unit: Unit): boolean {
  if (isCompanionName(unit.path)) return true;
  const { details, tensors } = unit.draft;
  return (
    tokensOf(unit).some((token) => STATE_WORD.test(token)) &&
    (details?.has('param_groups') === true || tensors.every(({ role }) => role !== 'weight'))
  );
}

/** For a file, the weights among `roots` that have its numbers; of several, those that share most of its words. */
export function twinFinder(roots: readonly Unit[]): (unit: Unit) => Unit | undefined {
  const byCounts = groupBy(roots, countsOf);
  return (unit) => {
    const [counts, own] = [countsOf(unit), new Set(tokensOf(unit))];
    const twins = byCounts.get(counts) ?? [];
    const likeness = (root: Unit): number =>
      tokensOf(root).filter((token) => own.has(token)).length;
    const best = greatest(twins, likeness);
    const isClear = best && twins.every((root) => root === best || likeness(root) < likeness(best));
    return isClear && (counts || likeness(best) > 0) ? best : undefined;
  };
}

/** What sets its name apart from its weights': `ema` for `model_ema_100` beside `model_100`. */
export function stemBeside(root: Unit, unit: Unit): string {
  if (countsOf(unit) !== countsOf(root) || (!countsOf(unit) && isCompanionName(unit.path)))
    return stemOf(unit.path);
  const shared = new Set(tokensOf(root));
  const own = tokensOf(unit).filter(
    (token) => !COUNT.test(token) && !shared.has(token) && !SAVE_WORD.test(token),
  );
  return own.join('_') || stemOf(unit.path);
}
