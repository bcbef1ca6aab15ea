import type { DetailMap } from './detail';

export type NodeKind =
  | 'input'
  | 'output'
  | 'operator'
  | 'weight'
  | 'constant'
  | 'branch'
  | 'loop'
  | 'merge';

export type NodeState = 'completed' | 'running' | 'failed' | 'remaining';

/** A size, or the name of one that is only known at run time. */
export type SymbolicShape = readonly (number | string)[];

export interface GraphNode {
  readonly kind: NodeKind;
  readonly op: string;
  /** What people call it: `blocks.5.attn.softmax`, `/stem/Conv`, `x`; '' where it has no name. */
  readonly name: string;
  /** The modules around it, outermost first: `['blocks', '5', 'attn']`. */
  readonly scope: readonly string[];
  /** Names, among the checkpoint's tensors, of its stored results; an input's own value too. */
  readonly results: readonly string[];
  /** Names of the checkpoint's tensors that it reads without an edge, such as ONNX initializers. */
  readonly weights?: readonly string[];
  readonly shape?: SymbolicShape;
  readonly dtype?: string;
  readonly attributes?: DetailMap;
  /** The bodies of an `If` or a `Loop`. Their nodes do not count among the graph's. */
  readonly subgraphs?: readonly { readonly name: string; readonly graph: Graph }[];
  /** The text of the exception that it raised. */
  readonly error?: string;
  /** Its writer knew its −Inf to be a mask's. */
  readonly mask?: boolean;
  /** It was written down as it ran, under its module's path, so a name such as `0` is a layer's. */
  readonly recorded?: boolean;
}

/** `from` and `to` index the nodes. Parallel edges and cycles occur. */
export interface GraphEdge {
  readonly from: number;
  readonly to: number;
  readonly label?: string;
  readonly shape?: SymbolicShape;
  /** The stored result that it carries, where `from` has several. */
  readonly tensor?: string;
  /** No data is known to pass: it only keeps modules in order, and is not drawn. */
  readonly isOrder?: boolean;
}

export interface Graph {
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
  /** No file stores it. It is a known family's flow, or only the modules in their order. */
  readonly derived?: 'flow' | 'modules';
}

export interface Execution {
  /** One for each node. */
  readonly states: readonly NodeState[];
  /** Nodes that the file lists as both completed and remaining. */
  readonly contradicted: readonly number[];
  /** Entries of the file's lists that name no node of the graph. */
  readonly strangers: readonly string[];
  /** The states follow from which values are stored, so a gap among the completed is no fault. */
  readonly inferred?: boolean;
}

/** A name that a tool made up by counting says nothing. */
export const isSerial = (name: string): boolean => /^(n|node)?_?\d+$/.test(name);

/** A node in a sentence: its name and its operation, each once. */
export function nodeLabel({ nodes }: Graph, index: number): string {
  const node = nodes[index];
  if (!node) return `node ${index}`;
  const { kind, name, op, recorded } = node;
  if (recorded && kind === 'operator' && isSerial(name)) return `${op} (layer ${name})`;
  if (name === '' || isSerial(name)) return `${op} (node ${index})`;
  if (kind === 'input' || kind === 'weight' || kind === 'output') return name;
  return name.toLowerCase().includes(op.toLowerCase()) ? name : `${op} (${name})`;
}

/** The first line of the exception that a node raised. */
export const errorLineOf = ({ error }: GraphNode): string | undefined =>
  error?.trim().split('\n', 1)[0];

export function countStates({ states }: Execution): Record<NodeState, number> {
  const counts = { completed: 0, running: 0, failed: 0, remaining: 0 };
  for (const state of states) counts[state]++;
  return counts;
}
