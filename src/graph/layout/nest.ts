import type { Adjacency } from '../analysis/adjacency';
import { operationAt, type Outline } from './outline';
import { LINE, type Flow } from './sides';

export interface Group {
  /** A `scope` has a name; a `block` runs from one narrow point of the flow to the next. */
  readonly kind: 'scope' | 'block' | 'repeat' | 'section';
  readonly name: string;
  /** Its nodes are `sequence[start..end]`, so groups never form a cycle that the graph lacks. */
  readonly start: number;
  readonly end: number;
  /** How many like blocks a `repeat` holds. */
  readonly times: number;
}

/** A node or a group, while the tree is built. */
export interface Part {
  readonly item: number;
  readonly start: number;
  readonly end: number;
  /** Equal for parts with the same operations and the same edges among them. */
  readonly form: number;
  readonly group?: Group;
}

/** An edge that is longer, in nodes, passes by blocks rather than belonging to one. */
const MAX_BLOCK_SPAN = 256;

/** Builds the tree of groups from the inside out. Items are the nodes, then the groups. */
export class Nest {
  readonly groups: Group[] = [];
  readonly parents: number[];
  /** Each node's place in the sequence. */
  private readonly places: Int32Array;
  /** Forms are looked up by their whole text, so unlike blocks cannot be taken for like ones. */
  private readonly forms = new Map<string, number>();

  constructor(
    private readonly outline: Outline,
    private readonly graph: Adjacency,
    private readonly flow: Flow,
  ) {
    this.parents = Array.from(flow.hosts);
    this.places = new Int32Array(graph.count);
    flow.sequence.forEach((node, place) => (this.places[node] = place));
  }

  leaf(place: number): Part {
    const item = this.flow.sequence[place]!;
    return { item, start: place, end: place + 1, form: ~this.outline.nodeOperations[item]! };
  }

  wrap(parts: readonly Part[], kind: Group['kind'], name = '', times = 1): Part {
    const group = { kind, name, start: parts[0]?.start ?? 0, end: parts.at(-1)?.end ?? 0, times };
    const item = this.parents.push(-1) - 1;
    this.groups.push(group);
    let text = '';
    for (const part of parts) {
      this.parents[part.item] = item;
      text += `;${part.form}`;
      this.eachLine(part, 'incoming', (own, other) => {
        if (other >= group.start && other < part.start)
          text += `,${own - group.start}<${own - other}`;
      });
    }
    if (!this.forms.has(text)) this.forms.set(text, this.forms.size);
    return { item, start: group.start, end: group.end, form: this.forms.get(text)!, group };
  }

  /** Puts an outer scope's name before that of a group that stands in for it. */
  prefix(part: Part, name: string): Part {
    if (part.group?.kind !== 'scope') return part;
    const group = { ...part.group, name: `${name}.${part.group.name}` };
    this.groups[part.item - this.graph.count] = group;
    return { ...part, group };
  }

  /** The last place that reads from the part, leaving out the graph's inputs, outputs and far readers. */
  reach(part: Part): number {
    let reach = part.start;
    if (this.operationOf(part)?.kind === 'input') return reach;
    this.eachLine(part, 'outgoing', (own, other) => {
      const isOutput = operationAt(this.outline, this.flow.sequence[other]!).kind === 'output';
      if (!isOutput && other - own <= MAX_BLOCK_SPAN) reach = Math.max(reach, other);
    });
    return reach;
  }

  operationOf(part: Part): Outline['operations'][number] | undefined {
    return part.group ? undefined : operationAt(this.outline, part.item);
  }

  /** Visits the places of both ends of each line at a part's nodes. */
  private eachLine(
    { start, end }: Part,
    side: 'incoming' | 'outgoing',
    visit: (own: number, other: number) => void,
  ): void {
    const { starts, edges } = this.graph[side];
    const ends = side === 'incoming' ? this.graph.from : this.graph.to;
    for (let place = start; place < end; place++) {
      const node = this.flow.sequence[place]!;
      for (let at = starts[node]!; at < starts[node + 1]!; at++)
        if (this.flow.styles[edges[at]!] === LINE) visit(place, this.places[ends[edges[at]!]!]!);
    }
  }
}
