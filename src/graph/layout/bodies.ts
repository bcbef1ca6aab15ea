import type { Graph, GraphEdge, GraphNode } from '../../model/graph';

/**
 * Appends the nodes of every subgraph, in a scope with the `If` or `Loop` that owns it. A body reads
 * what it captures from where its owner does, and what it gives flows into its owner.
 */
export function withBodies(graph: Graph): Graph {
  if (!graph.nodes.some(({ subgraphs }) => subgraphs?.length)) return graph;
  const nodes: GraphNode[] = [...graph.nodes];
  const edges: GraphEdge[] = [];
  /** By owner, where each value that it reads comes from. */
  const sources = new Map<number, Map<string | undefined, number>>();

  function connect(edge: GraphEdge): void {
    edges.push(edge);
    if (!nodes[edge.to]!.subgraphs) return;
    const known = sources.get(edge.to) ?? new Map<string | undefined, number>();
    sources.set(edge.to, known.set(edge.label, edge.from));
  }
  graph.edges.forEach(connect);

  for (const [owner, node] of nodes.entries()) {
    if (!node.subgraphs?.length) continue;
    const around = [...node.scope, node.name.split('/').at(-1) || `${node.op} ${owner}`];
    nodes[owner] = { ...node, scope: around };
    for (const { name, graph: body } of node.subgraphs) {
      const feeding = new Set(body.edges.map(({ from }) => from));
      const indexes = body.nodes.map((inner, index) => {
        if (inner.kind === 'output' && !feeding.has(index)) return owner;
        const captured = inner.kind === 'input' ? sources.get(owner)?.get(inner.name) : undefined;
        if (captured !== undefined) return captured;
        const own = inner.scope.filter((part) => !around.includes(part));
        const added = nodes.push({ ...inner, scope: [...around, name, ...own] }) - 1;
        if (!feeding.has(index)) edges.push({ from: added, to: owner });
        return added;
      });
      for (const edge of body.edges)
        connect({ ...edge, from: indexes[edge.from]!, to: indexes[edge.to]! });
    }
  }
  return { nodes, edges };
}
