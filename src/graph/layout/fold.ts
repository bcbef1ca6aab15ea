import { Arranger } from './blocks';
import { Nest, type Group, type Part } from './nest';
import { adjacencyIn, type Outline } from './outline';
import { flowOf, type Flow } from './sides';

/** The tree of groups. Its items are the nodes, then the groups, each after all that it holds. */
export interface Folding extends Omit<Flow, 'hosts'> {
  /** The last is the whole graph. */
  readonly groups: readonly Group[];
  /** Each item's group; for a weight or a constant, the node at whose side it stands. */
  readonly parents: Int32Array;
}

/** A module with fewer nodes is not worth a frame. */
const MIN_SCOPE = 3;

function pathOf({ scopeParents }: Outline, scope: number): number[] {
  const path = [];
  for (let at = scope; at > 0; at = scopeParents[at]!) path.push(at);
  return path.reverse();
}

function sharedDepth(a: readonly number[], b: readonly number[]): number {
  const depth = a.findIndex((scope, index) => scope !== b[index]);
  return depth < 0 ? a.length : depth;
}

/** A node that has no scope takes that which its neighbours share, so that it splits no module. */
function scopesAlong(outline: Outline, sequence: Int32Array): Int32Array {
  const scopes = sequence.map((node) => outline.nodeScopes[node]!);
  let last = -1;
  scopes.forEach((scope, place) => {
    if (scope === 0) return;
    if (last >= 0 && last < place - 1) {
      const path = pathOf(outline, scope);
      const shared = path[sharedDepth(path, pathOf(outline, scopes[last]!)) - 1];
      scopes.fill(shared ?? 0, last + 1, place);
    }
    last = place;
  });
  return scopes;
}

/** `pivots` are the nodes that the graph will be opened to. */
export function fold(outline: Outline, pivots: readonly number[]): Folding {
  const graph = adjacencyIn(outline);
  const flow = flowOf(outline, graph);
  const { sequence, hosts, styles } = flow;
  const nest = new Nest(outline, graph, flow);
  const arranger = new Arranger(
    nest,
    pivots.map((node) => sequence.indexOf(hosts[node]! < 0 ? node : hosts[node]!)),
  );

  function partsFor(name: string, parts: readonly Part[]): readonly Part[] {
    if (parts.at(-1)!.end - parts[0]!.start < MIN_SCOPE) return parts;
    // A list of layers needs no frame of its own: `blocks` and `5` read as `blocks.5`.
    const layers = parts.filter(({ group }) => /^\d+(\.|$)/.test(group?.name ?? ''));
    const isOwn = ({ item, group }: Part): boolean =>
      group !== undefined || outline.nodeScopes[item] !== 0;
    const isList = layers.length > 0 && layers.length === parts.filter(isOwn).length;
    if (isList || parts.length === 1) return parts.map((part) => nest.prefix(part, name));
    return [nest.wrap(arranger.arrange(parts), 'scope', name)];
  }

  // The scopes around the current node, and the parts so far of the root and of each of them.
  let path: number[] = [];
  const rows: Part[][] = [[]];
  function moveTo(next: number[]): void {
    for (const scope of path.slice(sharedDepth(path, next)).reverse()) {
      const parts = partsFor(outline.scopeNames[scope]!, rows.pop()!);
      for (const part of parts) rows.at(-1)!.push(part);
    }
    while (rows.length <= next.length) rows.push([]);
    path = next;
  }
  scopesAlong(outline, sequence).forEach((scope, place) => {
    if (scope !== (path.at(-1) ?? 0)) moveTo(pathOf(outline, scope));
    rows.at(-1)!.push(nest.leaf(place));
  });
  moveTo([]);
  nest.wrap(arranger.arrange(rows[0]!), 'scope');
  return { sequence, styles, groups: nest.groups, parents: Int32Array.from(nest.parents) };
}
