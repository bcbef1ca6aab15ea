// Measures of a drawn graph that do not depend on who drew it.
import { fold } from '../../src/graph/layout/fold';
import { layOut } from '../../src/graph/layout/lay-out';
import { flatten } from '../../src/graph/layout/outline';
import {
  boxAt,
  isFrame,
  overlaps,
  wireAt,
  type Rect,
  type Scene,
} from '../../src/graph/layout/scene';
import { Tree } from '../../src/graph/layout/tree';
import type { Graph } from '../../src/model/graph';

export interface Point {
  x: number;
  y: number;
}

/** All from the graph to the scene, with the groups open that `isOpen` picks. */
export async function draw(graph: Graph, isOpen = (_item: number) => true) {
  const flat = flatten(graph);
  const folding = fold(flat.outline, []);
  const open = new Uint8Array(folding.parents.length).map((_, item) => Number(isOpen(item)));
  const scene = await layOut({ ...flat.outline, folding, open, kept: null });
  return { flat, scene, tree: new Tree(folding) };
}

export const boxesOf = (scene: Scene) =>
  [...scene.items.keys()].filter((slot) => !isFrame(scene, slot)).map((slot) => boxAt(scene, slot));

export const wiresOf = (scene: Scene) =>
  Array.from({ length: scene.pointStarts.length - 1 }, (_, wire) => wireAt(scene, wire));

export const pointsOf = ({ points }: { points: Float64Array }): Point[] =>
  Array.from({ length: points.length / 2 }, (_, at) => ({
    x: points[2 * at]!,
    y: points[2 * at + 1]!,
  }));

export const countOverlaps = (boxes: Rect[]) =>
  boxes.reduce((sum, a, at) => sum + boxes.slice(0, at).filter((b) => overlaps(a, b)).length, 0);

/** The places where two lines cross. Lines that only meet, or run together, do not. */
export function countCrossings(lines: Point[][]) {
  const segments = lines
    .flatMap((line) =>
      line.slice(1).map((end, at) => [line[at]!, end].sort((a, b) => a.y - b.y) as [Point, Point]),
    )
    .sort(([a], [b]) => a.y - b.y);
  const side = (a: Point, b: Point, c: Point) =>
    Math.sign(Math.round((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)));
  let crossings = 0;
  segments.forEach(([a, b], at) => {
    for (let next = at + 1; next < segments.length && segments[next]![0].y < b.y; next++) {
      const [c, d] = segments[next]!;
      if (side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0) crossings++;
    }
  });
  return crossings;
}
