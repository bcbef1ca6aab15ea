// A graph for a checkpoint that stores none, from its architecture.
import { group } from 'd3';
import { architectureOf, modelTensors } from '../catalog/architecture/architecture';
import type { Part } from '../catalog/architecture/match';
import type { Checkpoint } from '../model/checkpoint';
import { isTrained } from '../model/classes';
import { isSerial, type Graph, type GraphEdge, type GraphNode } from '../model/graph';
import { memoised } from '../model/memo';
import type { Tensor } from '../model/tensor';

const SEPARATOR = /[./]/;
/** The last part of a name that is one of a module's weights, and no module itself. */
const OWN_WEIGHT =
  /[./](?:weights?|bias|kernel|scales?|embedding|gamma|beta|q(?:weight|zeros)|g_idx|(?:weight|bias|running|moving|num_batches|in_proj)_\w+)$/;

/** How many leading parts all the paths share, of those that only wrap the model. */
function wrapperDepth(paths: readonly (readonly string[])[]): number {
  const [first = []] = paths;
  const depth = first.findIndex(
    (part, at) => /\d$/.test(first[at + 1] ?? '0') || paths.some((path) => path[at] !== part),
  );
  return Math.max(0, depth);
}

function flowNodes(parts: readonly Part[], activation = 'Activation'): GraphNode[] {
  const blocks = new Map(parts.map(({ block }) => [block, block.split(SEPARATOR)]));
  blocks.delete('');
  const depth = wrapperDepth([...blocks.values()]);
  return parts.map(({ role, op, module, block, tensors, isMissing, isTied }) => {
    const kind = op === 'Input' ? 'input' : op === 'Output' ? 'output' : 'operator';
    // `mlp.experts.3` stands right in its layer.
    const scope = (blocks.get(block) ?? [])
      .slice(depth)
      .filter((part, at, all) => all[at + 1] !== 'experts' || /\d$/.test(part));
    const tied = isTied ? `tied ${role === 'head' ? 'head' : 'embedding'}` : undefined;
    return {
      kind,
      op: op === 'Activation' ? activation : op,
      name: kind === 'operator' ? (tied ?? module) : role,
      scope,
      results: [],
      weights: isMissing ? [`${module}.weight`] : tensors.map(({ name }) => name),
    };
  });
}

function moduleNodes(tensors: readonly Tensor[], around: readonly string[]): GraphNode[] {
  const modules = [...group(tensors, ({ name }) => name.replace(OWN_WEIGHT, ''))];
  const paths = modules.map(([name]) => name.split(SEPARATOR));
  const depth = wrapperDepth(paths);
  return modules.flatMap(([name, own], at) => {
    const path = paths[at]!;
    const last = isSerial(path.at(-1)!) ? -2 : -1;
    const node: GraphNode = {
      kind: 'operator',
      op: path.slice(last).join('.'),
      name,
      scope: [...around, ...path.slice(depth, -1)],
      results: [],
      weights: own.toSorted((a, b) => b.shape.length - a.shape.length).map((it) => it.name),
    };
    return own.some(isTrained) || around.length === 0 ? node : [];
  });
}

function modelGraphOf(checkpoint: Checkpoint): Graph {
  const { parts, partOf, settings } = architectureOf(checkpoint);
  const others = modelTensors(checkpoint.tensors).filter((tensor) => !partOf.has(tensor));
  const isFlow = parts.length > 0;
  const nodes = [
    ...flowNodes(parts, settings.activation),
    ...moduleNodes(others, isFlow ? ['edges not known'] : []),
  ];
  const edges: GraphEdge[] = parts.flatMap(({ inputs }, to) =>
    inputs.map((from) => ({ from, to })),
  );
  for (let to = Math.max(1, parts.length); to < nodes.length; to++)
    edges.push({ from: to - 1, to, isOrder: true });
  return { nodes, edges, derived: isFlow ? 'flow' : 'modules' };
}

/** The checkpoint with a graph to draw: the one that it stores, or else its model's. */
export const withGraph = memoised((checkpoint: Checkpoint): Checkpoint =>
  checkpoint.graph ? checkpoint : { ...checkpoint, graph: modelGraphOf(checkpoint) },
);

/** By a weight's name, the first node that reads it. */
export const readersIn = memoised(({ nodes }: Graph) => {
  const readers = new Map<string, number>();
  for (const [node, { weights = [] }] of nodes.entries())
    for (const name of weights) if (!readers.has(name)) readers.set(name, node);
  return readers;
});
