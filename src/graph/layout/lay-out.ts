// Lays out each open group from the inside out, then puts all in one picture.
import type { Folding } from './fold';
import { framesOf, PORT, type Frame, type Frames, type Wire } from './frames';
import { drawLayered, type Drawing } from './layered';
import { POINT, type Box, type Link } from './layers';
import type { Outline } from './outline';
import { pack, type DrawnFrame } from './packing';
import { GROUP_SIZE, LOOP_ROOM, NODE_SIZE, SLIM_SIZE, STUB_ROOM, type Scene } from './scene';
import { Tree } from './tree';

const PARALLEL_GAP = 16;
/** A wire that leads back keeps to the right of those that lead on. */
const BACK_OFFSET = 60;

export interface SceneRequest extends Pick<Outline, 'from' | 'to'> {
  readonly folding: Folding;
  /** A flag for each item. */
  readonly open: Uint8Array;
  /** A flag for each item, set for the nodes to show; null for all. */
  readonly kept: Uint8Array | null;
  /** A flag for each node that has only a word to show. */
  readonly slim?: Uint8Array;
}

function portsOf(
  wires: readonly Wire[],
  end: 'upper' | 'lower',
  first: number,
): Map<number, number> {
  const nets = new Set(wires.filter((wire) => wire[end] === PORT).map(({ net }) => net));
  return new Map([...nets].map((net, index) => [net, first + index]));
}

class Draughtsman {
  readonly drawn = new Map<number, DrawnFrame>();
  /** Repeated blocks are laid out once. */
  private readonly drawings = new Map<string, Drawing>();

  constructor(
    private readonly tree: Tree,
    private readonly stubs: Frames['stubs'],
    private readonly from: Int32Array,
    private readonly closedSizeOf: (item: number) => typeof NODE_SIZE,
  ) {}

  draw(group: number, frame: Frame): void {
    const wires = [...frame.wires.values()];
    const inlets = portsOf(wires, 'upper', 0);
    const outlets = portsOf(wires, 'lower', inlets.size + frame.children.length);
    const looping = new Set(frame.loops.map((edge) => this.from[edge]));

    const boxes: Box[] = [
      ...Array.from(inlets, (): Box => ({ ...POINT, pin: 'top' })),
      ...frame.children.map((item) => this.boxOf(item, looping.has(item))),
      ...Array.from(outlets, (): Box => ({ ...POINT, pin: 'bottom' })),
    ];
    const indexes = new Map(frame.children.map((item, index) => [item, inlets.size + index]));

    const bundleOf = ({ upper, lower, net }: Wire): string => `${upper} ${lower} ${net}`;
    const bundles = new Map<string, { size: number; laid: number }>();
    for (const key of wires.map(bundleOf))
      bundles.set(key, { size: (bundles.get(key)?.size ?? 0) + 1, laid: 0 });
    const links = wires.map((wire): Link => {
      const { upper, lower, net } = wire;
      const bundle = bundles.get(bundleOf(wire))!;
      const gap = Math.min(PARALLEL_GAP, BACK_OFFSET / bundle.size);
      const shift = (bundle.laid++ - (bundle.size - 1) / 2) * gap + (net < 0 ? BACK_OFFSET : 0);
      return {
        from: indexes.get(upper) ?? inlets.get(net)!,
        to: indexes.get(lower) ?? outlets.get(net)!,
        fromX: upper === PORT ? 0 : (this.portX(upper, 'outlets', net) ?? shift),
        toX: lower === PORT ? 0 : (this.portX(lower, 'inlets', net) ?? shift),
      };
    });

    const key = JSON.stringify([boxes, links]);
    const drawing = this.drawings.get(key) ?? drawLayered(boxes, links);
    this.drawings.set(key, drawing);
    this.drawn.set(group, { ...frame, drawing, firstChild: inlets.size, inlets, outlets });
  }

  private boxOf(item: number, loops: boolean): Box {
    const { width, height } = this.drawn.get(item)?.drawing ?? this.closedSizeOf(item);
    const marginLeft = this.stubs.has(item) ? STUB_ROOM : 0;
    const weight = this.tree.members(item).length;
    return { width, height, weight, marginLeft, marginRight: loops ? LOOP_ROOM : 0 };
  }

  private portX(item: number, side: 'inlets' | 'outlets', net: number): number | undefined {
    const frame = this.drawn.get(item);
    return frame && frame.drawing.xs[frame[side].get(net)!]! - frame.drawing.width / 2;
  }
}

/** `yieldIfDue` is awaited between groups, and may throw to cancel. */
export async function layOut(
  request: SceneRequest,
  yieldIfDue?: () => Promise<void>,
): Promise<Scene> {
  const tree = new Tree(request.folding);
  const { frames, shownAs, stubs } = framesOf(request, tree, request.open, request.kept);
  const closedSizeOf = (item: number): typeof NODE_SIZE =>
    tree.group(item) ? GROUP_SIZE : request.slim?.[item] ? SLIM_SIZE : NODE_SIZE;
  const draughtsman = new Draughtsman(tree, stubs, request.from, closedSizeOf);
  for (const [group, frame] of frames) {
    await yieldIfDue?.();
    draughtsman.draw(group, frame);
  }
  return pack(tree, draughtsman.drawn, { shownAs, stubs }, request.from, closedSizeOf);
}
