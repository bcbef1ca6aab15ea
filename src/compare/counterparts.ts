// Pairs the tensors of one architecture across the names that different libraries give them.
import { architectureOf } from '../catalog/architecture/architecture';
import type { Part } from '../catalog/architecture/match';
import { lastPartOf } from '../model/classes';
import type { Tensor } from '../model/tensor';
import { standsAsIn, type Model } from './conversion';

/** The roles whose weights differ from task to task, and are one only under one name. */
const TASK_ROLES = new Set(['pooler', 'score']);

function roleOf({ role, module }: Part): string {
  if (TASK_ROLES.has(role)) return `${role} ${module.split('.').slice(-2).join('.')}`;
  return role === 'qkv_by_head' ? 'qkv' : role;
}

function leafOf({ name }: Tensor, { tensors }: Part): string {
  if (/(?:bias|beta)$/.test(name)) return 'bias';
  return tensors.length === 1 || /(?:weight|gamma)$/.test(name) ? 'weight' : lastPartOf(name);
}

/** The name of each tensor, by its role and by how many parts of that role come before it. */
function namesByPlace(model: Model, other: Model): Map<string, string> {
  const { parts, partOf } = architectureOf(model);
  const [names, counts] = [new Map<string, string>(), new Map<string, number>()];
  for (const part of parts) {
    const role = `${roleOf(part)} ${part.expert ?? ''}`;
    counts.set(role, (counts.get(role) ?? 0) + 1);
    for (const tensor of part.tensors) {
      if (partOf.get(tensor) === part && standsAsIn(other, model, tensor))
        names.set(`${role} ${counts.get(role)} ${leafOf(tensor, part)}`, tensor.name);
    }
  }
  return names;
}

/**
 * From the names of `before` to those of `after`. Empty unless both follow one known flow,
 * and without what a converter rearranged.
 */
export function counterpartsOf(before: Model, after: Model): Map<string, string> {
  const { flow } = architectureOf(before);
  if (flow === undefined || flow !== architectureOf(after).flow) return new Map();
  const later = namesByPlace(after, before);
  return new Map(
    [...namesByPlace(before, after)].map(([place, name]) => [name, later.get(place) ?? name]),
  );
}
