// Questions about a folding.
import { edgesAt, indexBy, type EdgeIndex } from '../analysis/adjacency';
import type { Folding } from './fold';
import type { Group } from './nest';
import { operationAt, type Outline } from './outline';
import { SMALL_GRAPH } from './sides';

/** With fewer boxes than this, a picture says too little, and its largest module is opened. */
const SPARSE = 6;

export class Tree {
  readonly nodeCount: number;
  readonly root: number;
  /** By item, how many nodes it stands for. */
  readonly sizes: Int32Array;
  private readonly inside: EdgeIndex;
  private readonly starts: Int32Array;

  constructor(readonly folding: Folding) {
    const { parents, groups, sequence } = folding;
    this.root = parents.length - 1;
    this.nodeCount = parents.length - groups.length;
    this.inside = indexBy(parents.length, parents.subarray(0, -1));
    this.starts = new Int32Array(parents.length);
    sequence.forEach((node, place) => (this.starts[node] = place));
    groups.forEach(({ start }, index) => (this.starts[this.nodeCount + index] = start));
    const ones = new Int32Array(parents.length).fill(1, 0, this.nodeCount);
    this.sizes = this.gather(ones, (total, size) => total + size);
  }

  group(item: number): Group | undefined {
    return item < this.nodeCount ? undefined : this.folding.groups[item - this.nodeCount];
  }

  /** In running order. Those of a node are the weights and constants at its side. */
  children(item: number): Int32Array {
    return edgesAt(this.inside, item).toSorted((a, b) => this.starts[a]! - this.starts[b]!);
  }

  /** The groups around an item, innermost first, without the root. */
  around(item: number): number[] {
    const { parents } = this.folding;
    const groups = [];
    for (let at = parents[item] ?? -1; at >= 0 && at !== this.root; at = parents[at]!)
      if (at >= this.nodeCount) groups.push(at);
    return groups;
  }

  /** The nodes with a box that an item stands for. */
  members(item: number): Int32Array {
    const group = this.group(item);
    return group ? this.folding.sequence.subarray(group.start, group.end) : Int32Array.of(item);
  }

  /** Names an item in links, by its first and last node, whatever else is folded and how. */
  key(item: number): string {
    const members = this.members(item);
    return this.group(item) ? `${members[0]}-${members.at(-1)}` : String(item);
  }

  find(key: string): number | undefined {
    const first = Number(key.split('-')[0]);
    if (!Number.isInteger(first) || first < 0 || first >= this.nodeCount) return undefined;
    return [first, ...this.around(first)].find((item) => this.key(item) === key);
  }

  /** Adds each item's amount to all that are around it. */
  gather<Amounts extends Int32Array | Uint8Array | Float64Array>(
    amounts: Amounts,
    combine: (total: number, amount: number) => number,
  ): Amounts {
    const { parents } = this.folding;
    for (const isBeside of [true, false]) {
      for (let item = 0; item < this.root; item++) {
        const parent = parents[item]!;
        if (parent < this.nodeCount === isBeside)
          amounts[parent] = combine(amounts[parent]!, amounts[item]!);
      }
    }
    return amounts;
  }

  /** The groups that are open at first: all of a small graph, else those on the way to the pivots. */
  openAtFirst(outline: Outline, pivots: readonly number[]): Set<number> {
    const { groups } = this.folding;
    if (this.nodeCount <= SMALL_GRAPH) return new Set(groups.map((_, at) => this.nodeCount + at));
    const open = new Set([this.root, ...pivots.flatMap((node) => this.around(node))]);
    for (;;) {
      const boxes = [...open]
        .flatMap((group) => [...this.children(group)])
        .filter((item) => !open.has(item));
      const [largest] = boxes
        .filter((item) => (this.group(item)?.kind ?? 'repeat') !== 'repeat')
        .sort((a, b) => this.members(b).length - this.members(a).length);
      const holdsMost =
        largest !== undefined && this.members(largest).length > this.folding.sequence.length / 3;
      const telling = boxes.filter(
        (item) => this.group(item) || operationAt(outline, item).kind === 'operator',
      );
      if (telling.length >= SPARSE || !holdsMost) return open;
      open.add(largest);
    }
  }
}
