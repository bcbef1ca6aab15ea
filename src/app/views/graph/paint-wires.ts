import { edgesAt } from '../../../graph/analysis/adjacency';
import { PORT } from '../../../graph/layout/frames';
import {
  BACK,
  FORWARD,
  isFrame,
  LOOP,
  LOOP_ROOM,
  wireAt,
  type SceneWire,
} from '../../../graph/layout/scene';

import { DETAILED, TITLED, type Brush } from './brush';
import { briefShape, shapeOf } from './captions';
import { rounded, type Pen } from './surface';

/** More than one wire in this many square pixels is a solid mass, and would stall the frame. */
const PIXELS_A_WIRE = 250;
/** From this scale on, an edge shows its shape even where its node does. */
const CLOSE_UP = 1.3;
const ARROW = 4.5;

function traceWire(pen: Pen, { points, way }: SceneWire, top: number, bottom: number): void {
  if (way === LOOP) {
    const [x = 0, y = 0, , endY = 0] = points;
    pen.moveTo(x, y);
    pen.bezierCurveTo(x + LOOP_ROOM, y - 10, x + LOOP_ROOM, endY + 10, x, endY);
    return;
  }
  let isDown = false;
  for (let at = 2; at < points.length; at += 2) {
    const [x0, y0, x1, y1] = [points[at - 2]!, points[at - 1]!, points[at]!, points[at + 1]!];
    if (y1 < top || y0 > bottom) continue;
    // A lane can be miles long, and dashing all of it would take time by its length.
    if (!isDown) pen.moveTo(x0, x0 === x1 ? Math.max(y0, top) : y0);
    isDown = true;
    if (x0 === x1) pen.lineTo(x1, Math.min(y1, bottom));
    else pen.bezierCurveTo(x0, y0 + 0.6 * (y1 - y0), x1, y0 + 0.25 * (y1 - y0), x1, y1);
  }
}

function traceArrow(pen: Pen, { points, way }: SceneWire): void {
  const [x = 0, y = 0] = way === BACK ? points : points.subarray(-2);
  const back = way === BACK ? ARROW : -ARROW;
  pen.moveTo(x, y);
  pen.lineTo(way === LOOP ? x + ARROW : x - 3, way === LOOP ? y - 2 : y + back);
  pen.lineTo(x + 3, way === LOOP ? y + ARROW : y + back);
  pen.closePath();
}

/** Tells the wires that lead to the selected item, or from it. */
function selectedWires({
  scene,
  flat,
  tree,
  selected,
}: Brush): (wire: SceneWire, frame: number) => boolean {
  const slot = scene.slots[selected ?? -1] ?? -1;
  if (selected === undefined || slot < 0 || tree.folding.parents[selected]! < tree.nodeCount)
    return () => false;
  const { from, to, incoming } = flat.adjacency;
  const isShown = scene.items[slot] === selected && !tree.group(selected);
  const feeders = new Set(
    isShown ? edgesAt(incoming, selected).map((edge) => scene.slots[from[edge]!]!) : [],
  );
  const holds = (outer: number): boolean => outer <= slot && slot < scene.ends[outer]!;
  return ({ edge, lower }, frame) => {
    const source = scene.slots[from[edge]!]!;
    if (source === slot || scene.slots[to[edge]!] === slot) return true;
    return feeders.has(source) && (lower === PORT ? !holds(frame) : holds(scene.slots[lower]!));
  };
}

function paintShape({ surface, flat, status, palette }: Brush, { edge, points }: SceneWire): void {
  const { from, shape: stated, tensor } = flat.edges[edge]!;
  const shape = stated ?? shapeOf(status.checkpoint, flat.nodes[from]!, tensor);
  const type = { size: 9.5, family: palette.mono, colour: palette.muted, room: 110 };
  if (!shape) return;
  const text = briefShape(shape);
  const width = surface.measure(text, type) + 6;
  // At the left, since skip edges keep to the right.
  const label = { x: points[0]! - 5 - width, y: points[1]! + 6, width, height: 12 };
  surface.shape(rounded(label, 3), { fill: palette.stage, alpha: 0.8 });
  surface.text(text, label.x + 3, label.y + 6.5, type);
}

/** Paints the wires within the given frames: the plain ones, then those that matter over them. */
export function paintWires(brush: Brush, frames: readonly number[]): void {
  const { scene, surface, flat, tree, status, palette, view, scale } = brush;
  const isSelected = selectedWires(brush);
  const [top, bottom] = [view.y, view.y + view.height];
  const limit = (view.width * view.height * scale ** 2) / PIXELS_A_WIRE;
  const seen: { wire: SceneWire; weight: number }[] = [];
  for (const frame of frames) {
    for (let index = scene.wireStarts[frame]!; index < scene.wireStarts[frame + 1]!; index++) {
      const [first, end] = [scene.pointStarts[index]!, scene.pointStarts[index + 1]!];
      if (scene.points[first + 1]! > bottom || scene.points[end - 1]! < top) continue;
      if (seen.length >= limit) break;
      const wire = wireAt(scene, index);
      if (flat.edges[wire.edge]!.isOrder) continue;
      const carriesNan = status.holdsNan(flat.edges[wire.edge]!.from);
      seen.push({ wire, weight: carriesNan ? 2 : Number(isSelected(wire, frame)) });
    }
  }

  const labelled = new Map<number, SceneWire>();
  for (const { wire, weight } of seen.sort((a, b) => a.weight - b.weight)) {
    const { from, to } = flat.edges[wire.edge]!;
    const stroke = [palette.lineStrong, palette.accent, palette.nan][weight];
    const width = Math.max(weight > 0 ? 1.7 : 1.2, 0.9 / scale);
    const dashed = scale >= TITLED && status.stateOf(wire.way === BACK ? from : to) === 'remaining';
    surface.shape((pen) => traceWire(pen, wire, top, bottom), { stroke, width, dashed });
    if (scale < DETAILED) continue;
    const isBox = (item: number): boolean => item !== PORT && !isFrame(scene, scene.slots[item]!);
    if (isBox(wire.way === BACK ? wire.upper : wire.lower))
      surface.shape((pen) => traceArrow(pen, wire), { fill: stroke });
    const isUntold = tree.group(wire.upper) !== undefined || flat.nodes[from]!.results.length > 1;
    const isWanted = isUntold || weight === 1 || scale >= CLOSE_UP;
    if (isWanted && wire.way === FORWARD && isBox(wire.upper)) labelled.set(wire.upper, wire);
  }
  for (const wire of labelled.values()) paintShape(brush, wire);
}
