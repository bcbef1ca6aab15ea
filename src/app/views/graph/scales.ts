// From a figure or a rank of each node to colours. A group takes the highest of its nodes.
import { interpolateViridis, scaleSequentialLog } from 'd3';
import type { Tree } from '../../../graph/layout/tree';
import type { Palette } from '../../kit/palette';
import type { Tag } from './status';

export interface Colouring {
  /** Takes the place of the state's colour. Null for an item that this colouring says nothing of. */
  tint?(this: void, item: number): string | null;
  /** A colour for the left edge of a node. */
  stripe?(this: void, item: number): string | undefined;
  note?(this: void, item: number): string | undefined;
  tag?(this: void, item: number): Tag | undefined;
  readonly key?: readonly Tag[];
  readonly ramp?: {
    readonly title?: string;
    readonly low: string;
    readonly high: string;
    readonly colours: string[];
  };
  readonly lack?: string;
}

/** The low end of viridis is left out: it is too near to NaN's magenta. */
const ramp = (share: number): string => interpolateViridis(0.28 + 0.72 * share);

interface Amounts {
  readonly amountOf: (node: number) => number | undefined;
  readonly format: (amount: number) => string;
  readonly title?: string;
  /** Said where no node has an amount. */
  readonly lack: string;
  readonly domain?: readonly [number, number];
}

export function byAmount({ tree }: { tree: Tree }, amounts: Amounts): Colouring {
  const { amountOf, format, title, lack, domain } = amounts;
  const own = new Float64Array(tree.root + 1).fill(-1);
  let [low, high] = [Infinity, 0];
  for (let node = 0; node < tree.nodeCount; node++) {
    const amount = (own[node] = amountOf(node) ?? -1);
    if (amount > 0) [low, high] = [Math.min(low, amount), Math.max(high, amount)];
  }
  if (high === 0) return { lack };
  if (domain) [low, high] = domain;
  const gathered = tree.gather(own.slice(), Math.max);
  const at = (item: number): number => (tree.group(item) ? gathered : own)[item]!;
  const scale = scaleSequentialLog([low, high], ramp).clamp(true);
  const colours = [0, 0.25, 0.5, 0.75, 1].map(ramp);
  return {
    tint: (item) => (at(item) < 0 ? null : scale(at(item))),
    note: (item) =>
      at(item) < 0 ? undefined : `${tree.group(item) ? 'up to ' : ''}${format(at(item))}`,
    ramp: { title, low: format(low), high: format(high), colours },
  };
}

/** `ranks` count from 1 into `tags`, from the least pressing to the most. */
export function byRank(
  tree: Tree,
  ranks: Uint8Array,
  tags: readonly Tag[],
  palette: Palette,
): Colouring {
  const gathered = tree.gather(ranks.slice(), Math.max);
  const tag = (item: number): Tag | undefined =>
    tags[(tree.group(item) ? gathered : ranks)[item]! - 1];
  return {
    tag,
    tint(item) {
      const own = tag(item);
      return own ? palette[own.tone] : null;
    },
    key: tags.filter((_, rank) => ranks.includes(rank + 1)),
  };
}
