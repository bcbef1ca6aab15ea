// Moving through the picture by keyboard.
import { edgesAt, type Direction } from '../../../graph/analysis/adjacency';
import { boxAt, isFrame } from '../../../graph/layout/scene';
import { LINE } from '../../../graph/layout/sides';
import type { Picture } from './use-picture';

/** The item itself where it can be seen, as a box or a stub; else the folded group around it. */
export function visibleItem({ scene, tree }: Picture, item: number): number | undefined {
  const shown = scene.items[scene.slots[item] ?? -1];
  return shown === undefined || tree.group(shown) ? shown : item;
}

/** What an item reads, or what reads it: the nearest along lines first, then those of stubs. */
export function neighboursOf(picture: Picture, item: number, direction: Direction): number[] {
  const { flat, tree, scene } = picture;
  const { incoming, outgoing, from, to } = flat.adjacency;
  const [index, ends] = direction === 'upstream' ? [incoming, from] : [outgoing, to];
  const own = boxAt(scene, scene.slots[item]!);
  const distances = new Map<number, number>();
  for (const member of tree.members(item)) {
    for (const edge of edgesAt(index, member)) {
      const other = visibleItem(picture, ends[edge]!);
      if (other === undefined || other === item) continue;
      const { x, y } = boxAt(scene, scene.slots[other]!);
      const distance = Math.abs(y - own.y) + Math.abs(x - own.x) / 100;
      distances.set(other, tree.folding.styles[edge] === LINE ? distance : Number.MAX_VALUE);
    }
  }
  return [...distances].sort((a, b) => a[1] - b[1]).map(([other]) => other);
}

export function leftToRight({ scene }: Picture, items: readonly number[]): number[] {
  return items.toSorted(
    (a, b) => boxAt(scene, scene.slots[a]!).x - boxAt(scene, scene.slots[b]!).x,
  );
}

/** The next box from a slot on, in running order, forward or backward. */
export function boxFrom({ scene }: Picture, slot: number, step: 1 | -1): number | undefined {
  let at = slot;
  while (at > 0 && isFrame(scene, at)) at += step;
  return at > 0 ? scene.items[at] : undefined;
}
