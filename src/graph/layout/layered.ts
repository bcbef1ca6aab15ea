import { layer, type Box, type Link, type Vertex } from './layers';
import { order } from './ordering';
import { place } from './placing';

/** The inside of one frame, whose top left corner is the origin. */
export interface Drawing {
  readonly width: number;
  readonly height: number;
  /** For each box, its middle and its top. */
  readonly xs: readonly number[];
  readonly ys: readonly number[];
  /** For each link, x and y of its points. It bends only between ranks, so it meets no box. */
  readonly routes: readonly (readonly number[])[];
}

const PADDING = 16;
/** The first rank is as high as the frame's title. */
const TITLE_HEIGHT = 22;
const FOOT_HEIGHT = 4;
const RANK_GAP = 24;
const PORT_GAP = 10;
const MAX_BEND_GAP = 64;

function gapBelow(vertices: readonly Vertex[], isAtPorts: boolean): number {
  let bend = 0;
  for (const { downs } of vertices)
    for (const { upper, lower, upperX, lowerX } of downs)
      bend = Math.max(bend, Math.abs(upper.x + upperX - lower.x - lowerX));
  if (bend < 1) return isAtPorts ? PORT_GAP : RANK_GAP;
  return Math.round(Math.min(MAX_BEND_GAP, RANK_GAP + bend / 30));
}

/** Lays out boxes from top to bottom. No step recurses. */
export function drawLayered(boxes: readonly Box[], links: readonly Link[]): Drawing {
  const { layers, vertices, lanes } = layer(boxes, links);
  order(layers);
  place(layers);

  const all = layers.flat();
  const left = all.reduce((least, it) => Math.min(least, it.x - it.left), all[0]?.x ?? 0) - PADDING;
  for (const vertex of all) vertex.x -= left;
  const width = all.reduce((most, it) => Math.max(most, it.x + it.right), 0) + PADDING;

  const last = layers.length - 1;
  const heights = layers.map((_, rank): number => (rank === 0 ? TITLE_HEIGHT : FOOT_HEIGHT));
  vertices.forEach(
    ({ rank }, box) => (heights[rank] = Math.max(heights[rank]!, boxes[box]!.height)),
  );
  const tops = [0];
  for (let rank = 0; rank < last; rank++)
    tops.push(
      tops[rank]! + heights[rank]! + gapBelow(layers[rank]!, rank === 0 || rank === last - 1),
    );
  const height = tops[last]! + FOOT_HEIGHT;
  const ys = vertices.map(({ rank }) => (rank === last ? height : tops[rank]!));

  const routes = links.map(({ from, to, fromX, toX }, link) => {
    const [source, reader] = [vertices[from]!, vertices[to]!];
    const points = [source.x + fromX, ys[from]! + boxes[from]!.height];
    for (let rank = source.rank + 1; rank <= reader.rank; rank++) {
      const x = rank === reader.rank ? reader.x + toX : lanes[link]![rank - source.rank - 1]!.x;
      const before = points.at(-2)!;
      if (Math.abs(x - before) < 0.01) continue;
      const bendsAt = tops[rank - 1]! + heights[rank - 1]!;
      if (bendsAt > points.at(-1)!) points.push(before, bendsAt);
      points.push(x, tops[rank]!);
    }
    if (ys[to]! > points.at(-1)!) points.push(reader.x + toX, ys[to]!);
    return points;
  });
  return { width, height, xs: vertices.map(({ x }) => x), ys, routes };
}
