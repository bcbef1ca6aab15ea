// Takes out of the main flow what would bury it: weights, constants and values that travel far.
import { degreeAt, edgesAt, placesIn, runningOrder, type Adjacency } from '../analysis/adjacency';
import { operationAt, type Outline } from './outline';

/** How an edge is drawn: as a line, or as a stub beside the node that reads it. */
export const LINE = 0;
export const OWN_STUB = 1;
const SHARED_STUB = 2;

export interface Flow {
  /** The nodes that get a box, in running order. */
  readonly sequence: Int32Array;
  /** For a node without a box, the node at whose side it stands; else −1. */
  readonly hosts: Int32Array;
  readonly styles: Uint8Array;
}

/** Up to this many nodes, a graph is drawn whole and as it is. */
export const SMALL_GRAPH = 40;
/** A graph with more inputs than this passes its weights as inputs. */
const MANY_INPUTS = 8;
/** In layers. */
const LONG_EDGE = 10;
const MAX_LONG_EDGES_ABREAST = 5;
const SHARED_READERS = 4;

const CONSTANT_OP = /^constant/i;
const RESHAPING_OP =
  /^(aten\.)?(unsqueeze|squeeze|reshape|view|cast|transpose|permute|t|identity|expand|slice|concat|dequantizelinear)\b/i;

function findHosts(outline: Outline, graph: Adjacency, order: Int32Array): Int32Array {
  const { count, from, to, incoming, outgoing } = graph;
  const hosts = new Int32Array(count).fill(-1);
  if (count <= SMALL_GRAPH) return hosts;
  const inputs = order.filter((node) => operationAt(outline, node).kind === 'input');
  const isStatic = outline.operations.map(
    ({ kind, op }) =>
      kind === 'weight' || kind === 'constant' || CONSTANT_OP.test(op) || RESHAPING_OP.test(op),
  );
  const fixed = new Uint8Array(count);
  for (const node of order) {
    if (!isStatic[outline.nodeOperations[node]!] || degreeAt(outgoing, node) === 0) continue;
    fixed[node] = Number(edgesAt(incoming, node).every((edge) => fixed[from[edge]!]));
  }
  for (const node of inputs.length > MANY_INPUTS ? inputs : []) {
    // Its readers must have something else to read, or the flow would start from nothing.
    const isBeside = (edge: number): boolean =>
      edgesAt(incoming, to[edge]!).some((other) => degreeAt(incoming, from[other]!) > 0);
    const edges = edgesAt(outgoing, node);
    const isNarrow = (edge: number): boolean => degreeAt(incoming, to[edge]!) <= MANY_INPUTS;
    if (edges.length > 0 && degreeAt(incoming, node) === 0)
      fixed[node] ||= Number(edges.every((edge) => isNarrow(edge) && isBeside(edge)));
  }
  for (const node of order.toReversed()) {
    if (!fixed[node]) continue;
    const reader = to[edgesAt(outgoing, node)[0]!]!;
    hosts[node] = fixed[reader] ? hosts[reader]! : reader;
  }
  return hosts;
}

/** Running order, but with a few inputs ahead of all modules, and other sources just before their first reader. */
function sequenceOf(
  outline: Outline,
  graph: Adjacency,
  order: Int32Array,
  hosts: Int32Array,
): Int32Array {
  const { from, incoming, outgoing } = graph;
  const waits = new Uint8Array(graph.count).map((_, node) =>
    Number(hosts[node]! < 0 && degreeAt(incoming, node) === 0 && degreeAt(outgoing, node) > 0),
  );
  const rest = order.filter((node) => hosts[node]! < 0 && !waits[node]);
  const inputs = order.filter((node) => waits[node] && operationAt(outline, node).kind === 'input');
  const sequence = inputs.length <= MANY_INPUTS ? Array.from(inputs) : [];
  for (const node of sequence) waits[node] = 0;
  for (const node of rest) {
    for (let at = incoming.starts[node]!; at < incoming.starts[node + 1]!; at++) {
      const source = from[incoming.edges[at]!]!;
      if (waits[source]) sequence.push(source);
      waits[source] = 0;
    }
    sequence.push(node);
  }
  return Int32Array.from(sequence);
}

function stubFarEdges(graph: Adjacency, order: Int32Array, { sequence, styles }: Flow): void {
  const { from, to, incoming, outgoing } = graph;
  const places = placesIn(order);
  const isForward = (edge: number): boolean =>
    styles[edge] === LINE && places[from[edge]!]! < places[to[edge]!]!;
  const layers = new Int32Array(graph.count);
  for (const node of sequence)
    for (const edge of edgesAt(incoming, node))
      if (isForward(edge)) layers[node] = Math.max(layers[node]!, layers[from[edge]!]! + 1);
  const endOf = (edge: number): number => layers[to[edge]!]!;

  const long: number[] = [];
  for (const node of sequence) {
    if (degreeAt(outgoing, node) === 0) continue;
    const edges = edgesAt(outgoing, node).filter(isForward);
    edges.sort((a, b) => endOf(a) - endOf(b));
    // A source is drawn just above its first reader, wherever that is.
    if (layers[node] === 0 && edges.length > 0) layers[node] = endOf(edges[0]!) - 1;
    const far = edges.filter((edge) => endOf(edge) - layers[node]! > LONG_EDGE);
    const isShared = new Set(far.map(endOf)).size >= SHARED_READERS;
    for (const edge of far) {
      if (isShared && edge !== edges[0]) styles[edge] = SHARED_STUB;
      else long.push(edge);
    }
  }

  // Where too many run abreast, as from a forward pass to its backward pass, the longest give way.
  let abreast: number[] = [];
  for (const edge of long.sort((a, b) => layers[from[a]!]! - layers[from[b]!]!)) {
    abreast = [...abreast.filter((other) => endOf(other) > layers[from[edge]!]!), edge];
    if (abreast.length <= MAX_LONG_EDGES_ABREAST) continue;
    styles[abreast.sort((a, b) => endOf(a) - endOf(b)).pop()!] = SHARED_STUB;
  }
}

export function flowOf(outline: Outline, graph: Adjacency): Flow {
  const order = runningOrder(graph);
  const hosts = findHosts(outline, graph, order);
  const styles = new Uint8Array(graph.from.length).map((_, edge) => {
    const source = graph.from[edge]!;
    if (hosts[source]! < 0) return LINE;
    return degreeAt(graph.outgoing, source) > 1 ? SHARED_STUB : OWN_STUB;
  });
  const flow = { sequence: sequenceOf(outline, graph, order, hosts), hosts, styles };
  if (graph.count > SMALL_GRAPH) stubFarEdges(graph, order, flow);
  return flow;
}
