import { hierarchy, sum, treemap, treemapBinary } from 'd3';
import { memoised } from '../../../model/memo';
import type { NameNode } from '../../../model/name-tree';
import { byteSizeOf, type Tensor } from '../../../model/tensor';
import { plural } from '../../../model/wording';

export type Module = NameNode<Tensor>;

export interface Frame {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

export interface Cell extends Frame {
  readonly module: Module;
  readonly bytes: number;
  /** The keys of the modules around it, from those at the map's top level down. */
  readonly within: readonly string[];
  /** Its children are drawn inside it. */
  readonly isOpen: boolean;
}

const HEADER = 20;
const PADDING = 3;
const MAX_SIBLINGS = 150;
/** A module smaller than this is one cell, until the user zooms in. */
const OPENS_AT = { width: 76, height: 60, areaEachChild: 700 };

const bytesOf = memoised(({ items }: Module) => sum(items, byteSizeOf));

/** A long row of siblings is cut into ranges, which zoom like any module. */
function bundled(modules: readonly Module[]): readonly Module[] {
  if (modules.length <= MAX_SIBLINGS) return modules;
  const length = Math.ceil(modules.length / (MAX_SIBLINGS / 3));
  return Array.from({ length: Math.ceil(modules.length / length) }, (_, place): Module => {
    const children = modules.slice(place * length, (place + 1) * length);
    const [first] = children as [Module];
    if (children.length === 1) return first;
    const label = `${first.label} and ${plural(children.length - 1, 'other')}`;
    return {
      key: `${length}~${first.key}`,
      label,
      items: children.flatMap(({ items }) => items),
      children,
    };
  });
}

/** Cells in drawing order. The binary tiling keeps the model's order from top left to bottom right. */
export function cellsOf(
  modules: readonly Module[],
  frame: Frame,
  within: readonly string[] = [],
): Cell[] {
  const children = bundled(modules).filter((module) => bytesOf(module) > 0);
  const root = hierarchy<Module | null>(null, (module) => (module ? null : children)).sum(
    (module) => (module ? bytesOf(module) : 0),
  );
  const tile = treemap<Module | null>()
    .tile(treemapBinary)
    .size([frame.width, frame.height])
    .paddingInner(2)
    .round(true);
  return (tile(root).children ?? []).flatMap(({ data, x0, y0, x1, y1 }) => {
    const module = data as Module;
    // Even the smallest tensor gets a sliver, so that a NaN in it shows.
    const place = {
      left: frame.left + x0,
      top: frame.top + y0,
      width: Math.max(x1 - x0, 2),
      height: Math.max(y1 - y0, 2),
    };
    const { left, top, width, height } = place;
    const isOpen =
      !module.item &&
      width >= OPENS_AT.width &&
      height >= OPENS_AT.height &&
      width * height >= Math.min(module.children.length, MAX_SIBLINGS) * OPENS_AT.areaEachChild;
    const cell = { ...place, module, bytes: bytesOf(module), within, isOpen };
    if (!isOpen) return [cell];
    const inner = {
      left: left + PADDING,
      top: top + HEADER,
      width: width - 2 * PADDING,
      height: height - HEADER - PADDING,
    };
    return [cell, ...cellsOf(module.children, inner, [...within, module.key])];
  });
}

/** The modules that the keys lead through, as far as they exist. */
export function follow(roots: readonly Module[], keys: readonly string[]): Module[] {
  const trail: Module[] = [];
  for (const key of keys) {
    const next = bundled(trail.at(-1)?.children ?? roots).find(
      (module) => module.key === key && !module.item,
    );
    if (!next) break;
    trail.push(next);
  }
  return trail;
}
