import { isFrame, overlaps, STUB_ROOM, walk } from '../../../graph/layout/scene';
import { TITLED } from './brush';
import { TITLE_BAR } from './paint';
import { pillsAt } from './stubs';
import { grown } from './surface';
import type { Picture } from './use-picture';

/** The items at a point of the scene: a box, a frame by its title, or the nodes of a stub. */
export function itemsAt(picture: Picture, x: number, y: number, scale: number): readonly number[] {
  const { scene } = picture;
  const point = { x, y, width: 0, height: 0 };
  let found: readonly number[] = [];
  walk(scene, (slot, box) => {
    if (!overlaps(grown(box, STUB_ROOM), point)) return false;
    const target = isFrame(scene, slot) ? { ...box, height: TITLE_BAR } : box;
    if (slot > 0 && overlaps(target, point)) found = [scene.items[slot]!];
    const pills = scale >= TITLED ? pillsAt(picture, slot) : [];
    found = pills.find((pill) => overlaps(pill, point))?.nodes ?? found;
    return true;
  });
  return found;
}
