// The third step: x for each vertex. The main path and the lanes are made straight, as rigid columns.
import { clamp } from '../../model/clamp';
import type { Segment, Vertex } from './layers';

const BOX_GAP = 26;
const LANE_GAP = 14;
const RELAXATIONS = 12;
/** A column this near to a straight link takes it. */
const SNAP = 16;
/** Looking for crossings among the straight links of a rank takes time by their square. */
const MAX_STRAIGHT_LINKS = 200;

interface Offset {
  readonly other: Column;
  readonly by: number;
}

interface Column {
  x: number;
  /** It must lie at least `by` to the right of these, and to the left of those. */
  readonly lefts: Offset[];
  readonly rights: Offset[];
  /** A link would be straight if it lay `by` to the right of `other`. */
  readonly pulls: Offset[];
}

/** The path through the most nodes; of several, the one nearest to the middle. */
function mainPath(layers: readonly Vertex[][]): Set<Segment> {
  const best = new Map<Vertex, { score: number; via?: Segment }>();
  let end = { score: -Infinity } as { score: number; via?: Segment };
  for (const layer of layers) {
    for (const vertex of layer) {
      const offCentre = Math.abs(vertex.order - (layer.length - 1) / 2) / layer.length;
      const own = vertex.weight - offCentre / 100;
      let path = { score: own } as typeof end;
      for (const via of vertex.ups) {
        const score = best.get(via.upper)!.score + own;
        if (score > path.score) path = { score, via };
      }
      best.set(vertex, path);
      if (path.score > end.score) end = path;
    }
  }
  const segments = new Set<Segment>();
  for (let { via } = end; via; via = best.get(via.upper)!.via) segments.add(via);
  return segments;
}

/** The links into a rank to make straight: one for a vertex at most, and none that cross. */
function straightLinks(layer: readonly Vertex[], main: ReadonlySet<Segment>): Segment[] {
  function worth(segment: Segment): number {
    const { upper, lower } = segment;
    if (main.has(segment)) return 3;
    return upper.isLane && lower.isLane ? 2 : 1 / (upper.downs.length + lower.ups.length);
  }
  const chosen: Segment[] = [];
  for (const segment of layer.flatMap(({ ups }) => ups).sort((a, b) => worth(b) - worth(a))) {
    const fits = ({ upper, lower }: Segment): boolean =>
      (upper.order - segment.upper.order) * (lower.order - segment.lower.order) > 0;
    if (chosen.length < MAX_STRAIGHT_LINKS && chosen.every(fits)) chosen.push(segment);
  }
  return chosen;
}

/** Leaves in each vertex's `x` its offset within its column. */
function formColumns(layers: readonly Vertex[][]): Map<Vertex, Column> {
  const main = mainPath(layers);
  const columns = new Map<Vertex, Column>();
  for (const layer of layers) {
    for (const { upper, lower, upperX, lowerX } of straightLinks(layer, main)) {
      columns.set(lower, columns.get(upper)!);
      lower.x = upper.x + upperX - lowerX;
    }
    layer.forEach((vertex, at) => {
      const column = columns.get(vertex) ?? { x: 0, lefts: [], rights: [], pulls: [] };
      columns.set(vertex, column);
      const before = layer[at - 1];
      if (before) {
        const gap = before.isLane && vertex.isLane ? LANE_GAP : BOX_GAP;
        const by = before.x + before.right + gap + vertex.left - vertex.x;
        column.lefts.push({ other: columns.get(before)!, by });
        columns.get(before)!.rights.push({ other: column, by });
      }
      for (const { upper, upperX, lowerX } of vertex.ups) {
        const other = columns.get(upper)!;
        if (other === column) continue;
        const by = upper.x + upperX - vertex.x - lowerX;
        column.pulls.push({ other, by });
        other.pulls.push({ other: column, by: -by });
      }
    });
  }
  return columns;
}

function leftToRight(columns: Iterable<Column>): Column[] {
  const waiting = new Map([...columns].map((column) => [column, column.lefts.length]));
  const sorted = [...waiting.keys()].filter(({ lefts }) => lefts.length === 0);
  for (const { rights } of sorted) {
    for (const { other } of rights) {
      waiting.set(other, waiting.get(other)! - 1);
      if (waiting.get(other) === 0) sorted.push(other);
    }
  }
  return sorted;
}

const leastX = ({ lefts }: Column): number =>
  lefts.reduce((least, { other, by }) => Math.max(least, other.x + by), -Infinity);
const mostX = ({ rights }: Column): number =>
  rights.reduce((most, { other, by }) => Math.min(most, other.x - by), Infinity);

function relax(column: Column, snaps: boolean): void {
  const [least, most] = [leastX(column), mostX(column)];
  const straight = column.pulls.map(({ other, by }) => other.x + by);
  const beside = [least, most].find(Number.isFinite) ?? column.x;
  let x = straight.length > 0 ? straight.reduce((sum, it) => sum + it) / straight.length : beside;
  if (snaps) x = straight.find((it) => Math.abs(it - x) < SNAP) ?? x;
  column.x = clamp(x, least, most);
}

export function place(layers: readonly Vertex[][]): void {
  const columns = formColumns(layers);
  const sorted = leftToRight(columns.values());
  const reversed = sorted.toReversed();
  for (const column of sorted) column.x = Math.max(0, leastX(column));
  for (let turn = 1; turn <= RELAXATIONS && sorted.length > 1; turn++)
    for (const column of turn % 2 ? reversed : sorted) relax(column, turn === RELAXATIONS);
  for (const [vertex, column] of columns) vertex.x += column.x;
}
