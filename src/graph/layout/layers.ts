// The first step of the layered layout: a rank for each box, and lanes for the links that skip ranks.

export interface Box {
  readonly width: number;
  readonly height: number;
  /** Room to keep free at either side. */
  readonly marginLeft: number;
  readonly marginRight: number;
  /** How much it counts toward the main path. */
  readonly weight: number;
  /** A port, where links pass through the top or the bottom of the frame. */
  readonly pin?: 'top' | 'bottom';
}

/** A port, or one rank of a lane. */
export const POINT: Box = { width: 0, height: 0, marginLeft: 0, marginRight: 0, weight: 0.1 };

/** `from` is a lower index than `to`. Each end lies that far to the right of its box's middle. */
export interface Link {
  readonly from: number;
  readonly to: number;
  readonly fromX: number;
  readonly toX: number;
}

/** A box, or one rank of a lane. */
export interface Vertex {
  readonly rank: number;
  readonly isLane: boolean;
  readonly weight: number;
  /** Its extent from its middle. */
  readonly left: number;
  readonly right: number;
  readonly ups: Segment[];
  readonly downs: Segment[];
  /** Its place within its rank. */
  order: number;
  x: number;
}

export interface Segment {
  readonly upper: Vertex;
  readonly lower: Vertex;
  readonly upperX: number;
  readonly lowerX: number;
}

export interface Layering {
  /** The first and the last hold the ports alone. */
  readonly layers: Vertex[][];
  /** One for each box. */
  readonly vertices: readonly Vertex[];
  /** For each link, a lane that begins with the ranks that it skips. */
  readonly lanes: readonly (readonly Vertex[])[];
}

function ranksOf(boxes: readonly Box[], links: readonly Link[]): number[] {
  const readers = boxes.map((): number[] => []);
  for (const { from, to } of links) readers[from]!.push(to);
  const ranks = boxes.map(({ pin }): number => (pin === 'top' ? 0 : 1));
  // A box that hangs from no fork and no port is free to sink to its readers.
  const isHeld = boxes.map(({ pin }) => pin !== undefined);
  let bottom = 1;
  readers.forEach((own, box) => {
    if (!boxes[box]!.pin) bottom = Math.max(bottom, ranks[box]! + 1);
    for (const reader of own) {
      ranks[reader] = Math.max(ranks[reader]!, ranks[box]! + 1);
      isHeld[reader] ||= isHeld[box]! || own.length > 1;
    }
  });
  for (let box = boxes.length - 1; box >= 0; box--) {
    if (boxes[box]!.pin === 'bottom') ranks[box] = bottom;
    else if (!isHeld[box] && readers[box]!.length > 0)
      ranks[box] = readers[box]!.reduce((least, to) => Math.min(least, ranks[to]!), bottom) - 1;
  }
  return ranks;
}

export function layer(boxes: readonly Box[], links: readonly Link[]): Layering {
  const ranks = ranksOf(boxes, links);
  const last = ranks.reduce(
    (most, rank, box) => Math.max(most, boxes[box]!.pin ? rank : rank + 1),
    1,
  );
  const layers = Array.from({ length: last + 1 }, (): Vertex[] => []);

  function add(rank: number, { width, marginLeft, marginRight, weight }: Box): Vertex {
    const [left, right] = [width / 2 + marginLeft, width / 2 + marginRight];
    const vertex = {
      rank,
      isLane: width === 0,
      weight,
      left,
      right,
      ups: [],
      downs: [],
      order: 0,
      x: 0,
    };
    layers[rank]!.push(vertex);
    return vertex;
  }
  function join(upper: Vertex, upperX: number, lower: Vertex, lowerX: number): void {
    const segment = { upper, lower, upperX, lowerX };
    upper.downs.push(segment);
    lower.ups.push(segment);
  }

  const vertices = boxes.map((box, index) => add(ranks[index]!, box));
  // Links from one point share a lane, which each leaves above its own reader.
  const shared = new Map<string, Vertex[]>();
  const lanes = links.map(({ from, to, fromX, toX }) => {
    const [source, reader] = [vertices[from]!, vertices[to]!];
    const skipped = reader.rank - source.rank - 1;
    const lane = shared.get(`${from} ${fromX}`) ?? [];
    shared.set(`${from} ${fromX}`, lane);
    while (lane.length < skipped) {
      const next = add(source.rank + lane.length + 1, POINT);
      join(lane.at(-1) ?? source, lane.length > 0 ? 0 : fromX, next, 0);
      lane.push(next);
    }
    join(lane[skipped - 1] ?? source, skipped > 0 ? 0 : fromX, reader, toX);
    return lane;
  });
  return { layers, vertices, lanes };
}
