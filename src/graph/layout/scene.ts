export const NODE_SIZE = { width: 184, height: 44 };
export const SLIM_SIZE = { width: 112, height: 24 };
export const GROUP_SIZE = { width: 216, height: 48 };
export const STUB_ROOM = 96;
export const LOOP_ROOM = 28;

/** Which way a wire leads. */
export const FORWARD = 0;
export const BACK = 1;
export const LOOP = 2;

/**
 * A laid-out graph in flat arrays. Each drawn item has a slot. The root has slot 0, and an open
 * group is followed by all that it holds, so what is out of sight can be skipped whole.
 */
export interface Scene {
  /** By slot: its item, and the first slot that is not inside it. */
  readonly items: Int32Array;
  readonly ends: Int32Array;
  /** By item: its slot, or that of the folded group or the node that stands for it; else −1. */
  readonly slots: Int32Array;
  readonly boxes: Float64Array;
  /** By slot, the first of the wires within its frame. */
  readonly wireStarts: Int32Array;
  readonly wires: Int32Array;
  readonly pointStarts: Int32Array;
  readonly points: Float64Array;
  readonly stubStarts: Int32Array;
  readonly stubEdges: Int32Array;
}

export interface Rect {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface SceneWire {
  readonly edge: number;
  /** The items at its ends; −1 at a port. */
  readonly upper: number;
  readonly lower: number;
  readonly way: number;
  /** x and y, from top to bottom. */
  readonly points: Float64Array;
}

export function boxAt({ boxes }: Scene, slot: number): Rect {
  const at = 4 * slot;
  return { x: boxes[at]!, y: boxes[at + 1]!, width: boxes[at + 2]!, height: boxes[at + 3]! };
}

export function wireAt({ wires, points, pointStarts }: Scene, wire: number): SceneWire {
  const at = 4 * wire;
  return {
    edge: wires[at]!,
    upper: wires[at + 1]!,
    lower: wires[at + 2]!,
    way: wires[at + 3]!,
    points: points.subarray(pointStarts[wire], pointStarts[wire + 1]),
  };
}

export const stubsAt = ({ stubEdges, stubStarts }: Scene, slot: number): Int32Array =>
  stubEdges.subarray(stubStarts[slot], stubStarts[slot + 1]);

export const isFrame = ({ ends }: Scene, slot: number): boolean => ends[slot]! > slot + 1;

export const overlaps = (a: Rect, b: Rect): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Visits slots from the outside in. A frame is entered only if `visit` says so. */
export function walk(scene: Scene, visit: (slot: number, box: Rect) => boolean): void {
  for (let slot = 0; slot < scene.items.length;)
    slot = visit(slot, boxAt(scene, slot)) ? slot + 1 : scene.ends[slot]!;
}
