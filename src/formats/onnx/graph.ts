import type { GraphNode, NodeKind } from '../../model/graph';
import { checkLimit } from '../../model/limits';
import { wire, type Step, type ValueType, type Wired } from '../dataflow';
import { uniqueNames } from '../../model/unique-names';
import { attributeDetail, tensorsIn } from './attributes';
import {
  mapOf,
  typeNamed,
  type Attribute,
  type FunctionProto,
  type GraphProto,
  type NodeProto,
  type SparseTensor,
  type TensorProto,
  type ValueInfo,
} from './schema';
import type { Initializer } from './tensors';

const KINDS = new Map<string, NodeKind>([
  ['Constant', 'constant'],
  ['If', 'branch'],
  ['Loop', 'loop'],
  ['Scan', 'loop'],
]);

/** The names of the tensors that hold a value, in this graph or one around it. */
type WeightsOf = (value: string) => readonly string[] | undefined;

const nameIn = ({ name }: { name?: string[] }): string => name?.[0] ?? '';

function typeIn(info: ValueInfo): ValueType {
  const tensor = info.type?.[0]?.tensor?.[0];
  const shape =
    tensor?.shape?.[0] &&
    (tensor.shape[0].dimensions ?? []).map(({ size, name }) =>
      size ? Number(size[0]) : (name?.[0] ?? '?'),
    );
  return { dtype: tensor && typeNamed(tensor.type), shape };
}

/** `['layer1', '0', 'conv1']` from `/layer1/layer1.0/conv1/Conv`, or from the scopes that PyTorch's newer exporter notes. */
function scopeOf(node: NodeProto, name: string): string[] {
  const noted = node.metadata && mapOf(node.metadata).get('pkg.torch.onnx.name_scopes');
  const modules = noted
    ? [...noted.matchAll(/'([^']*)'/g)].map(([, scope = '']) => scope).slice(-2, -1)
    : name.split('/').slice(0, -1);
  return modules
    .map((module, index) => {
      const outer = `${modules[index - 1]}.`;
      return module.startsWith(outer) ? module.slice(outer.length) : module;
    })
    .flatMap((module) => module.split('.'))
    .filter(Boolean);
}

const inputStep = (name: string): Step => ({
  node: { kind: 'input', op: 'Input', name, scope: [] },
  reads: [],
  makes: [name],
});

const outputStep = (name: string): Step => ({
  node: { kind: 'output', op: 'Output', name, scope: [] },
  reads: [name],
  makes: [],
});

/** With those of its subgraphs. */
export function countNodes({ inputs = [], outputs = [], nodes = [] }: GraphProto): number {
  let count = inputs.length + nodes.length + outputs.length;
  for (const { attributes = [] } of nodes)
    for (const { graphs = [] } of attributes) for (const body of graphs) count += countNodes(body);
  return count;
}

/** Makes the graph and its subgraphs, and gathers their tensors in the order of first use. */
export class GraphBuilder {
  private readonly stored = new Map<string, TensorProto>();
  private readonly used = new Set<string>();
  private readonly unique = uniqueNames();

  private readonly functionNames: ReadonlySet<string>;
  /** Stands before the names of the tensors within a function. */
  private prefix = '';

  constructor(private readonly functions: readonly FunctionProto[]) {
    this.functionNames = new Set(functions.map(nameIn));
  }

  /** A function's body is not drawn, but the constants in it are the model's. */
  storeFunctions(): void {
    for (const one of this.functions) {
      this.prefix = `${nameIn(one)}/`;
      this.build({ nodes: one.nodes });
      for (const attribute of one.defaults ?? [])
        this.storeAttribute(nameIn(attribute), attribute, true);
    }
  }

  get initializers(): Initializer[] {
    return [...new Set([...this.used, ...this.stored.keys()])].map((name) => ({
      name,
      proto: this.stored.get(name) ?? {},
    }));
  }

  /** `captured` are the values that a body takes from the graph around it, each of which gets an input node. */
  build(graph: GraphProto, outerWeightsOf?: WeightsOf): Wired & { captured: string[] } {
    const { inputs = [], outputs = [], values = [], nodes = [], initializers = [] } = graph;
    checkLimit('tensors', this.stored.size + initializers.length);
    const own = new Map<string, string[]>();
    for (const tensor of initializers)
      own.set(nameIn(tensor), [this.store(nameIn(tensor), tensor)]);
    for (const sparse of graph.sparseInitializers ?? []) {
      const name = nameIn(sparse.values?.[0] ?? {});
      own.set(name, this.storeSparse(name, sparse));
    }
    const weightsOf: WeightsOf = (value) => own.get(value) ?? outerWeightsOf?.(value);
    const steps: Step[] = [
      ...inputs
        .map(nameIn)
        .filter((name) => !own.has(name))
        .map(inputStep),
      ...nodes.map((node) => this.operator(node, weightsOf)),
      ...outputs.map(nameIn).map(outputStep),
    ];
    const types = new Map(
      [...values, ...inputs, ...outputs].map((info) => [nameIn(info), typeIn(info)]),
    );
    const made = new Set(steps.flatMap(({ makes }) => makes));
    const read = new Set(outerWeightsOf ? steps.flatMap(({ reads }) => reads) : []);
    const captured = [...read].filter((value) => !made.has(value) && !weightsOf(value));
    return {
      ...wire([...captured.map(inputStep), ...steps], (value) => types.get(value)),
      captured,
    };
  }

  private store(wanted: string, tensor: TensorProto): string {
    const name = this.unique(this.prefix + wanted);
    checkLimit('tensors', this.stored.set(name, tensor).size);
    return name;
  }

  private storeSparse(
    name: string,
    { values: [values = {}] = [], indices: [indices = {}] = [] }: SparseTensor,
  ): string[] {
    return [this.store(`${name}/indices`, indices), this.store(`${name}/values`, values)];
  }

  private storeAttribute(name: string, attribute: Attribute, isValue: boolean): string[] {
    return [
      ...tensorsIn(attribute, isValue).map((tensor) => this.store(name, tensor)),
      ...(attribute.sparseTensors ?? []).flatMap((sparse) => this.storeSparse(name, sparse)),
    ];
  }

  private operator(proto: NodeProto, weightsOf: WeightsOf): Step {
    const op = proto.op?.[0] ?? '';
    const inputs = (proto.inputs ?? []).filter(Boolean);
    const makes = (proto.outputs ?? []).filter(Boolean);
    const name = nameIn(proto) || (makes[0] ?? '');
    const weights = inputs.flatMap((value) => weightsOf(value) ?? []);
    const attributes = new Map(
      proto.domain?.[0] ? [['domain', attributeDetail({ texts: proto.domain })]] : [],
    );
    const subgraphs: NonNullable<GraphNode['subgraphs']>[number][] = [];
    const captured = new Set<string>();
    for (const attribute of proto.attributes ?? []) {
      const held = (makes[0] ?? name) + (op === 'Constant' ? '' : `/${nameIn(attribute)}`);
      const isValue = op === 'Constant' || this.functionNames.has(op);
      for (const weight of this.storeAttribute(held, attribute, isValue)) weights.push(weight);
      if (!attribute.graphs) attributes.set(nameIn(attribute), attributeDetail(attribute));
      for (const body of attribute.graphs ?? []) {
        const wired = this.build(body, weightsOf);
        subgraphs.push({ name: nameIn(attribute), graph: wired.graph });
        for (const value of wired.captured) captured.add(value);
      }
    }
    for (const weight of weights) this.used.add(weight);
    for (const value of inputs) captured.delete(value);
    const node = {
      kind: KINDS.get(op) ?? 'operator',
      op,
      name,
      scope: scopeOf(proto, name.includes('/') ? name : (makes[0] ?? '')),
      ...(weights.length > 0 && { weights }),
      ...(attributes.size > 0 && { attributes }),
      ...(subgraphs.length > 0 && { subgraphs }),
    };
    return { node, makes, reads: [...inputs.filter((value) => !weightsOf(value)), ...captured] };
  }
}
