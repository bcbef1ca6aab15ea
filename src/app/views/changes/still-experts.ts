import { max, rollup, sum } from 'd3';
import type { Change } from '../../../compare/change';
import { expertOf } from '../../../model/axes';

/** Weight decay shrinks a weight without turning it: the angle is then nothing beside the distance. */
function isStill({ kind, delta }: Change): boolean {
  if (kind === 'same') return true;
  if (!delta?.relL2 || delta.cosine === null) return false;
  return delta.relL2 > 1e-6 && 2 * (1 - delta.cosine) < delta.relL2 ** 2 / 100;
}

/** How many experts did not learn where others did, be they tensors of their own or rows of a stack. */
export function stillExpertsAmong(all: readonly Change[]): number {
  const changes = all.filter(({ after }) => after?.role === 'weight');
  if (changes.length === 0) return 0;
  const own = rollup(
    changes.filter(({ name }) => expertOf(name)),
    (weights) => weights.every(isStill),
    ({ name }) => expertOf(name)!.module,
  );
  const still = [...own.values()].filter(Boolean).length;
  // The stacks of one layer hold the same experts.
  const stacked = rollup(
    changes.filter(({ name, after }) => after!.shape.length > 2 && /expert|_exps/.test(name)),
    (stacks) => max(stacks, ({ delta }) => delta?.stillRows),
    ({ name }) => name.match(/[./]\d+[./]/g)?.join(),
  );
  return (still < own.size ? still : 0) + sum(stacked.values());
}
