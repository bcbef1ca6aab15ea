import type { Graph, GraphNode } from '../../../model/graph';
import type { Role } from '../../../model/tensor';
import { naturalOrder } from '../../../model/wording';
import { uniqueNames } from '../../../model/unique-names';
import type { CheckpointDraft, TensorDraft } from '../../format';
import { detailMapOf } from '../details';
import { list, map, Mismatch, struct, text } from '../schema';
import type { ValueStore } from '../value-store';
import { executionOf, ExecutionState } from './execution-state';
import { FxMetadata } from './fx-checkpoints';
import { fxGraph } from './fx-graph';
import { recordType } from './record-type';
import { recordedNode, recording, unstoredTensor } from './recording';
import { rawTensor, tensorNotes, TensorState } from './tensor-state';
import { uninitialisedIn } from './uninitialised';

const FIELDS = {
  graph: fxGraph,
  execution_state: ExecutionState,
  inputs: map(TensorState),
  intermediate_results: map(TensorState),
  remaining_nodes: list(text),
  metadata: FxMetadata,
};
const ExecutionCheckpoint = struct(FIELDS);
type ExecutionCheckpoint = ReturnType<typeof ExecutionCheckpoint>;

const inputName = (key: string): string => `inputs/${key}`;
const resultName = (key: string): string => `intermediate_results/${key}`;
const isSource = ({ kind }: GraphNode): boolean => kind === 'input' || kind === 'weight';

function storedTensors(record: ExecutionCheckpoint, store: ValueStore): Map<string, TensorDraft> {
  const tensors = [
    ...[...record.inputs].map(([key, state]) => rawTensor(inputName(key), state, store, 'input')),
    ...[...record.intermediate_results].map(([key, state]) =>
      rawTensor(resultName(key), state, store, 'result'),
    ),
  ];
  return new Map(tensors.map((tensor) => [tensor.name, tensor]));
}

function roleIn({ kind }: GraphNode): Role {
  return kind === 'input' || kind === 'weight' ? kind : 'result';
}

/** `NodeIndex(3)` says nothing to a reader, so such a tensor goes by its node. */
function aliasOf(
  node: GraphNode,
  index: number,
  name: string,
  isTraced: boolean,
): string | undefined {
  if (node.kind === 'weight' && name.startsWith(inputName(''))) return `weights/${node.name}`;
  if (!name.startsWith(resultName(''))) return undefined;
  if (isTraced) return `results/${index} ${node.op}`;
  return `results/${node.name}${node.results.length > 1 ? `.${node.results.indexOf(name)}` : ''}`;
}

/** Puts the tensors in the order of their nodes, and their shapes on those nodes. */
function arrange(
  graph: Graph,
  tensors: ReadonlyMap<string, TensorDraft>,
): Pick<CheckpointDraft, 'graph' | 'tensors'> {
  const unplaced = new Map(tensors);
  const placed: TensorDraft[] = [];
  const unique = uniqueNames();
  const nodes = graph.nodes.map((node, index) => {
    for (const name of node.results) {
      const tensor = unplaced.get(name);
      if (!tensor) continue;
      unplaced.delete(name);
      const alias = aliasOf(node, index, name, /^(node_\d+)?$/.test(node.name));
      placed.push(Object.assign(tensor, { role: roleIn(node), alias: alias && unique(alias) }));
    }
    const first = tensors.get(node.results[0] ?? '');
    return first ? { shape: first.shape, dtype: first.dtype, ...node } : node;
  });
  const rest = [...unplaced.values()].sort((a, b) => naturalOrder(a.name, b.name));
  return { graph: { ...graph, nodes }, tensors: [...placed, ...rest] };
}

function draftOf(
  record: ExecutionCheckpoint,
  graph: Graph,
  tensors: ReadonlyMap<string, TensorDraft>,
): CheckpointDraft {
  const { metadata, execution_state: state, remaining_nodes: remaining, ...rest } = record;
  return {
    ...arrange(graph, tensors),
    execution: executionOf(state, remaining, graph.nodes.length),
    step: metadata.step,
    loss: metadata.loss,
    details: detailMapOf({
      metadata,
      execution_state: state,
      remaining_nodes: remaining,
      ...rest,
      graph: record.graph.details,
      inputs: tensorNotes(record.inputs),
      intermediate_results: tensorNotes(record.intermediate_results),
    }),
  };
}

export const EXECUTION_CHECKPOINT = recordType(
  'ExecutionCheckpoint',
  ExecutionCheckpoint,
  (record, store) => {
    const { graph } = record.graph;
    const tensors = storedTensors(record, store);
    const nodes = graph.nodes.map((node, index) => {
      const own = isSource(node) ? [inputName(node.name)] : [];
      const results = [...own, resultName(`NodeIndex(${index})`)];
      return { ...node, results: results.filter((name) => tensors.has(name)) };
    });
    return { checkpoints: [draftOf(record, { ...graph, nodes }, tensors)] };
  },
);

export const RECORDING = recordType(
  'Recording',
  struct({ ...FIELDS, recording }),
  ({ recording: { nodes: entries, ...about }, ...record }, store) => {
    const { graph } = record.graph;
    const tensors = storedTensors(record, store);
    const unset = uninitialisedIn(graph, entries);
    const nodes = graph.nodes.map((node, index) => {
      const entry = entries[index];
      if (!entry) throw new Mismatch(`describes ${entries.length} of ${graph.nodes.length} nodes`);
      const results = entry.results.map((result) => {
        const name = (isSource(node) ? inputName : resultName)(result.key);
        const isUnset = unset.has(result.key);
        if (isUnset || !tensors.has(name))
          tensors.set(name, unstoredTensor(name, result, about.budget_bytes, isUnset));
        return name;
      });
      return { ...recordedNode(node, entry), results };
    });
    // An edge's name is the key of the result that it carries, which is nothing to show.
    const edges = graph.edges.map(({ from, to, label = '' }) => {
      const source = nodes[from];
      const tensor = tensors.get((source && isSource(source) ? inputName : resultName)(label));
      return { from, to, tensor: tensor?.name, shape: tensor?.shape };
    });
    const { event, ...settings } = about;
    const described = { ...record, recording: event ? about : settings };
    const draft = { ...draftOf(described, { nodes, edges }, tensors), step: about.step };
    return { checkpoints: [event ? { ...draft, incident: event } : draft] };
  },
);
