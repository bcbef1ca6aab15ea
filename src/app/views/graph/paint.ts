// Paints what is in view, in as much detail as its scale can show.
import {
  boxAt,
  isFrame,
  overlaps,
  STUB_ROOM,
  walk,
  type Rect,
  type Scene,
} from '../../../graph/layout/scene';
import { formatCount } from '../../../model/wording';
import { plainColour, TITLED, type Brush } from './brush';
import { titleOf } from './captions';
import { paintBox, paintChevron, RADIUS } from './paint-box';
import { paintWires } from './paint-wires';
import type { Tag } from './status';
import { paintPill, pillsAt } from './stubs';
import { grown, rounded } from './surface';

export const TITLE_BAR = 26;
/** Below this scale, wires are a haze. */
const WIRED = 0.05;
/** In pixels: a frame that is smaller, or whose boxes would each be, is painted as one box. */
const LEAST_FRAME = 14;
const LEAST_AREA = 24;
const CROWDED_FRAME = 80;

function isSpeck(scene: Scene, slot: number, { width, height }: Rect, scale: number): boolean {
  const side = Math.max(width, height) * scale;
  const areaEach = (width * height * scale ** 2) / (scene.ends[slot]! - slot);
  return slot > 0 && (side < LEAST_FRAME || (side < CROWDED_FRAME && areaEach < LEAST_AREA));
}

function clipped(box: Rect, view: Rect): Rect {
  const [x, y] = [Math.max(box.x, view.x), Math.max(box.y, view.y)];
  const width = Math.min(box.x + box.width, view.x + view.width) - x;
  return { x, y, width, height: Math.min(box.y + box.height, view.y + view.height) - y };
}

function paintFrameTitle(brush: Brush, item: number, box: Rect): void {
  const { surface, palette, tree, scale } = brush;
  const size = Math.max(11, Math.round(9 / scale));
  if (box.width < 6 * size || size > 30) return;
  const { kind, times } = tree.group(item)!;
  const title = titleOf(brush, item) + (kind === 'repeat' ? ` × ${formatCount(times)}` : '');
  const colour = brush.hovered === item ? palette.text : palette.muted;
  const type = { size, family: palette.mono, colour, room: box.width - 36 };
  const y = box.y + Math.max(TITLE_BAR, size + 4) / 2 + 1;
  paintChevron(brush, box.x + 14, y, true);
  surface.text(title, box.x + 24, y, type);
}

/** Beside the box where there is room for it, else across its top edge. */
function paintTag(brush: Brush, box: Rect, { text, tone }: Tag, neighbours: readonly Rect[]): void {
  const { surface, palette, scale } = brush;
  const zoom = Math.max(1, 0.85 / scale);
  const colour = tone === 'nan' ? '#16191f' : palette.onAccent;
  const type = { size: 11 * zoom, family: palette.sans, weight: 600, colour, centred: true };
  const [width, height] = [surface.measure(text, type) + 16 * zoom, 19 * zoom];
  const beside = { x: box.x + box.width + 10, y: box.y + (box.height - height) / 2, width, height };
  const isFree = !neighbours.some((other) => overlaps(other, beside));
  const place = isFree
    ? beside
    : { ...beside, x: box.x + box.width - width + 8, y: box.y - height + 5 };
  surface.shape(rounded(place, height / 2), { fill: palette[tone] });
  surface.text(text, place.x + width / 2, place.y + height / 2 + 0.5, type);
}

function tagOf({ status, colouring, tree, scale }: Brush, item: number): Tag | undefined {
  if (scale < TITLED) return status.origins.get(item);
  if (status.checkpoint.graph!.derived) return status.faultOf(item);
  if (colouring.tag) return colouring.tag(item);
  if (!tree.group(item)) return status.origins.get(item);
  if (status.nans[item]) return { text: `NaN in ${formatCount(status.nans[item])}`, tone: 'nan' };
  const infinite = status.infinities[item];
  return infinite ? { text: `Inf in ${formatCount(infinite)}`, tone: 'warning' } : undefined;
}

export function paint(brush: Brush): void {
  const { scene, surface, palette, scale, selected } = brush;
  const view = grown(brush.view, STUB_ROOM + 24);
  const frames: number[] = [];
  const boxes: number[] = [];
  walk(scene, (slot, box) => {
    if (!overlaps(box, view)) return false;
    const isEntered = slot === 0 || (isFrame(scene, slot) && !isSpeck(scene, slot, box, scale));
    (isEntered ? frames : boxes).push(slot);
    return isEntered;
  });

  for (const slot of frames.slice(1)) {
    const outline = rounded(clipped(boxAt(scene, slot), view), 12);
    if (scale >= WIRED)
      surface.shape(outline, { fill: palette.text, alpha: palette.dark ? 0.02 : 0.013 });
    surface.shape(outline, {
      stroke: palette.lineStrong,
      width: Math.max(1, 0.7 / scale),
      alpha: 0.45,
    });
  }
  if (scale >= WIRED) paintWires({ ...brush, view }, frames);
  for (const slot of frames.slice(1))
    paintFrameTitle(brush, scene.items[slot]!, boxAt(scene, slot));

  const taken: Rect[] = [];
  for (const slot of boxes) {
    const [item, box] = [scene.items[slot]!, boxAt(scene, slot)];
    if (scale < TITLED) {
      const slack = Math.max(0, 6 / scale - box.width);
      const plain = { ...box, x: box.x - slack / 2, width: box.width + slack };
      surface.shape(rounded(plain, scale < WIRED ? 0 : RADIUS), { fill: plainColour(brush, item) });
      continue;
    }
    const pills = pillsAt(brush, slot);
    for (const pill of pills) paintPill(brush, pill);
    paintBox(brush, item, box);
    taken.push(box, ...pills);
  }

  const chosen = scene.slots[selected ?? -1] ?? -1;
  if (chosen > 0 && brush.tree.folding.parents[selected!]! >= brush.tree.nodeCount) {
    const ring = clipped(grown(boxAt(scene, chosen), Math.max(4, 2.5 / scale)), view);
    const ink = { stroke: palette.accent, width: Math.max(2, 1.5 / scale) };
    if (ring.width > 0 && ring.height > 0) surface.shape(rounded(ring, RADIUS + 4), ink);
  }
  for (const slot of boxes) {
    const tag = tagOf(brush, scene.items[slot]!);
    if (tag) paintTag(brush, boxAt(scene, slot), tag, taken);
  }
}
