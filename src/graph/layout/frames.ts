// What each open group holds. An edge that leaves or enters a group passes through a port in its frame.
import type { Outline } from './outline';
import { LINE } from './sides';
import type { Tree } from './tree';

/** The end of a wire at its frame's own port. */
export const PORT = -1;

/** The stretch of one or more edges that lies within one frame, from top to bottom. */
export interface Wire {
  /** The items at its ends, or `PORT`. */
  readonly upper: number;
  readonly lower: number;
  /** The box where the value began; its complement for a wire that leads back up a cycle. */
  readonly net: number;
  /** Of the edges that it stands for, the one that is read first. */
  edge: number;
}

export interface Frame {
  readonly children: readonly number[];
  readonly wires: Map<string, Wire>;
  /** Edges from a node to itself. */
  readonly loops: number[];
}

export interface Frames {
  /** By open group, inner ones first. */
  readonly frames: ReadonlyMap<number, Frame>;
  /** For each item, the item that is drawn for it. */
  readonly shownAs: Int32Array;
  /** By box, one edge from each node that it reads through a stub. */
  readonly stubs: ReadonlyMap<number, ReadonlyMap<number, number>>;
}

/** `open` and `kept` have a flag for each item; without `kept`, all is shown. */
export function framesOf(
  { from, to }: Pick<Outline, 'from' | 'to'>,
  tree: Tree,
  open: Uint8Array,
  kept: Uint8Array | null,
): Frames {
  const { root, nodeCount, folding } = tree;
  const { parents, styles, sequence } = folding;
  const isPresent = kept && tree.gather(kept.slice(), Math.max);
  const shownAs = new Int32Array(parents.length).fill(root);
  const depths = new Int32Array(parents.length);
  const opened = [root];
  const isOpen = (item: number): boolean =>
    item === root || (item >= nodeCount && open[item] === 1);
  for (let item = root - 1; item >= 0; item--) {
    const parent = parents[item]!;
    shownAs[item] = shownAs[parent] === parent && isOpen(parent) ? item : shownAs[parent]!;
    depths[item] = depths[parent]! + 1;
    if (shownAs[item] === item && isOpen(item) && isPresent?.[item] !== 0) opened.push(item);
  }
  for (let node = 0; node < nodeCount; node++)
    if (parents[node]! < nodeCount) shownAs[node] = shownAs[parents[node]!]!;

  const frames = new Map<number, Frame>();
  for (const group of opened.reverse()) {
    const children = [...tree.children(group)].filter((item) => isPresent?.[item] !== 0);
    frames.set(group, { children, wires: new Map(), loops: [] });
  }

  const places = new Int32Array(nodeCount);
  sequence.forEach((node, place) => (places[node] = place));
  const stubs = new Map<number, Map<number, number>>();

  function add(frame: number, wire: Wire, isDistinct: boolean): void {
    const { wires } = frames.get(frame)!;
    const key = isDistinct ? String(wire.edge) : `${wire.upper} ${wire.lower} ${wire.net}`;
    const known = wires.get(key);
    if (!known) wires.set(key, wire);
    else if (places[to[wire.edge]!]! < places[to[known.edge]!]!) known.edge = wire.edge;
  }

  for (let edge = 0; edge < from.length; edge++) {
    const [source, reader] = [from[edge]!, to[edge]!];
    if (kept && !(kept[source] && kept[reader])) continue;
    const [start, end] = [shownAs[source]!, shownAs[reader]!];
    if (styles[edge] !== LINE) {
      if (end === reader || start !== end)
        stubs.set(end, (stubs.get(end) ?? new Map<number, number>()).set(source, edge));
    } else if (start !== end) {
      const isBack = places[source]! > places[reader]!;
      let [upper, lower] = isBack ? [end, start] : [start, end];
      const net = isBack ? ~upper : upper;
      // Parallel edges between two nodes are told apart where they arrive.
      const distinctAt = start === source && end === reader ? lower : -1;
      while (parents[upper] !== parents[lower]) {
        if (depths[upper]! >= depths[lower]!) {
          add(parents[upper]!, { upper, lower: PORT, net, edge }, false);
          upper = parents[upper]!;
        } else {
          add(parents[lower]!, { upper: PORT, lower, net, edge }, lower === distinctAt);
          lower = parents[lower]!;
        }
      }
      add(parents[upper]!, { upper, lower, net, edge }, lower === distinctAt);
    } else if (start === source) frames.get(parents[source]!)!.loops.push(edge);
  }
  return { frames, shownAs, stubs };
}
