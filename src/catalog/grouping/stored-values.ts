// An npz of values beside an ONNX model says how far its computation got.
import type { Execution, NodeState } from '../../model/graph';
import type { Tensor } from '../../model/tensor';
import { folderOf, groupBy, stemOf } from '../../formats/paths';
import type { Unit } from './unit';

function withValues(model: Unit, stores: readonly Unit[]): Unit {
  const { graph, flow, tensors: weights } = model.draft;
  if (!graph || !flow || stores.length === 0) return model;
  const inputs = new Set(
    flow.made.flatMap((made, node) => (graph.nodes[node]?.kind === 'input' ? made : [])),
  );
  const stored = groupBy(
    stores.flatMap(({ path, draft }) =>
      draft.tensors.map((tensor) => {
        const role = inputs.has(tensor.name) ? 'input' : 'result';
        const named: Tensor = { ...tensor, name: `${stemOf(path)}/${tensor.name}`, role };
        return { value: tensor.name, tensor: named };
      }),
    ),
    ({ value }) => value,
  );
  const tensorsOf = (value: string): Tensor[] =>
    stored.get(value)?.map(({ tensor }) => tensor) ?? [];
  const nodes = graph.nodes.map((node, index) => {
    const made = node.kind === 'output' ? [] : (flow.made[index] ?? []);
    return { ...node, results: made.flatMap(tensorsOf).map(({ name }) => name) };
  });
  const edges = graph.edges.map((edge, index) => {
    const hasSeveral = (flow.made[edge.from]?.length ?? 0) > 1;
    const value = flow.carried[index] ?? '';
    // A result that is not stored still needs a name, or another of its node's would be taken for it.
    return hasSeveral ? { ...edge, tensor: tensorsOf(value)[0]?.name ?? value } : edge;
  });
  const states = flow.made.map((made): NodeState =>
    made.every((value) => stored.has(value)) ? 'completed' : 'remaining',
  );
  const execution: Execution = { states, contradicted: [], strangers: [], inferred: true };
  const inGraphOrder = [...new Set([...flow.made.flat(), ...stored.keys()])].flatMap(tensorsOf);
  return {
    ...model,
    files: [model, ...stores].flatMap(({ files }) => files),
    draft: {
      ...model.draft,
      tensors: [...weights, ...inGraphOrder],
      graph: { nodes, edges },
      execution,
      problems: [model, ...stores].flatMap(({ draft }) => draft.problems ?? []),
    },
  };
}

/** Each npz joins the model in its folder that makes the most of its names. */
export function joinStoredValues(units: readonly Unit[]): Unit[] {
  const models = units
    .filter(({ draft }) => draft.flow)
    .map((unit) => ({ unit, values: new Set(unit.draft.flow?.made.flat()), stores: [] as Unit[] }));
  const rest = units.filter((unit) => {
    if (unit.format !== 'npz') return !unit.draft.flow;
    const [best] = models
      .filter((model) => folderOf(model.unit.path) === folderOf(unit.path))
      .map((model) => ({
        model,
        known: unit.draft.tensors.filter(({ name }) => model.values.has(name)).length,
      }))
      .sort((a, b) => b.known - a.known);
    if (best?.known) best.model.stores.push(unit);
    return !best?.known;
  });
  return [...rest, ...models.map(({ unit, stores }) => withValues(unit, stores))];
}
