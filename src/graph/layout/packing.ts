import type { Frame, Frames } from './frames';
import type { Drawing } from './layered';
import { BACK, FORWARD, LOOP, NODE_SIZE, type Scene } from './scene';
import type { Tree } from './tree';

export interface DrawnFrame extends Frame {
  readonly drawing: Drawing;
  /** The ports come before and after the children among the drawing's boxes. */
  readonly firstChild: number;
  /** By net, the box of its port. */
  readonly inlets: ReadonlyMap<number, number>;
  readonly outlets: ReadonlyMap<number, number>;
}

/** Puts the frames inside one another, in flat arrays. */
export function pack(
  tree: Tree,
  frames: ReadonlyMap<number, DrawnFrame>,
  { shownAs, stubs }: Omit<Frames, 'frames'>,
  from: Int32Array,
  closedSizeOf: (item: number) => typeof NODE_SIZE,
): Scene {
  const items: number[] = [];
  const boxes: number[] = [];
  const wires: number[] = [];
  const points: number[] = [];
  const stubEdges: number[] = [];
  const [wireStarts, pointStarts, stubStarts] = [[0], [0], [0]];
  const slots = new Int32Array(shownAs.length).fill(-1);

  function addWire(fields: number[], route: readonly number[], left: number, top: number): void {
    wires.push(...fields);
    route.forEach((value, at) => points.push(value + (at % 2 ? top : left)));
    pointStarts.push(points.length);
  }

  const stack = [{ item: tree.root, middle: frames.get(tree.root)!.drawing.width / 2, top: 0 }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { item, middle, top } = next;
    const frame = frames.get(item);
    const { width, height } = frame?.drawing ?? closedSizeOf(item);
    const left = middle - width / 2;
    slots[item] = items.push(item) - 1;
    boxes.push(left, top, width, height);
    for (const edge of stubs.get(item)?.values() ?? []) stubEdges.push(edge);
    stubStarts.push(stubEdges.length);
    if (frame) {
      const { children, firstChild, drawing, loops } = frame;
      const { xs, ys, routes } = drawing;
      [...frame.wires.values()].forEach(({ edge, upper, lower, net }, link) =>
        addWire([edge, upper, lower, net < 0 ? BACK : FORWARD], routes[link]!, left, top),
      );
      for (const edge of loops) {
        const box = firstChild + children.indexOf(from[edge]!);
        const [x, y] = [xs[box]! + NODE_SIZE.width / 2, ys[box]! + NODE_SIZE.height / 2];
        addWire([edge, from[edge]!, from[edge]!, LOOP], [x, y - 10, x, y + 10], left, top);
      }
      for (let child = children.length - 1; child >= 0; child--) {
        const box = firstChild + child;
        stack.push({ item: children[child]!, middle: left + xs[box]!, top: top + ys[box]! });
      }
    }
    wireStarts.push(pointStarts.length - 1);
  }

  const ends = new Int32Array(items.length).map((_, slot) => slot + 1);
  for (let slot = items.length - 1; slot > 0; slot--) {
    const outer = slots[tree.folding.parents[items[slot]!]!]!;
    ends[outer] = Math.max(ends[outer]!, ends[slot]!);
  }
  return {
    items: Int32Array.from(items),
    ends,
    slots: shownAs.map((item) => slots[item]!),
    boxes: Float64Array.from(boxes),
    wireStarts: Int32Array.from(wireStarts),
    wires: Int32Array.from(wires),
    pointStarts: Int32Array.from(pointStarts),
    points: Float64Array.from(points),
    stubStarts: Int32Array.from(stubStarts),
    stubEdges: Int32Array.from(stubEdges),
  };
}
