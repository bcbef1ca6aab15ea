// The fields of onnx.proto that are read.
import type { Run, Schema } from '../../encodings/protobuf';
import type { Exact } from '../../model/measurements';

type Fields<Of> = { readonly [Name in keyof Of]?: Of[Name][] };

export type Numbers = Run | Exact;

export type Pair = Fields<{ key: string; value: string }>;

export type TensorProto = Fields<{
  dims: Exact;
  type: Exact;
  name: string;
  raw: Numbers;
  floats: Numbers;
  doubles: Numbers;
  varints: Numbers;
  external: Pair;
  location: Exact;
}>;

export type SparseTensor = Fields<{ values: TensorProto; indices: TensorProto; dims: Exact }>;

export interface Attribute extends Fields<{
  name: string;
  floats: Numbers;
  integers: Exact;
  texts: string;
  tensors: TensorProto;
  sparseTensors: SparseTensor;
  type: Exact;
}> {
  readonly graphs?: GraphProto[];
}

export type NodeProto = Fields<{
  inputs: string;
  outputs: string;
  name: string;
  op: string;
  attributes: Attribute;
  domain: string;
  metadata: Pair;
}>;

type Dimension = Fields<{ size: Exact; name: string }>;
type TensorType = Fields<{ type: Exact; shape: Fields<{ dimensions: Dimension }> }>;
export type ValueInfo = Fields<{ name: string; type: Fields<{ tensor: TensorType }> }>;

export type GraphProto = Fields<{
  nodes: NodeProto;
  name: string;
  initializers: TensorProto;
  inputs: ValueInfo;
  outputs: ValueInfo;
  values: ValueInfo;
  sparseInitializers: SparseTensor;
}>;

export type FunctionProto = Fields<{ name: string; nodes: NodeProto; defaults: Attribute }>;

type OperatorSet = Fields<{ domain: string; version: Exact }>;

export type ModelProto = Fields<{
  ir_version: Exact;
  producer_name: string;
  producer_version: string;
  domain: string;
  model_version: Exact;
  doc_string: string;
  graph: GraphProto;
  operatorSets: OperatorSet;
  functions: FunctionProto;
  training: Numbers;
  metadata: Pair;
}>;

const PAIR: Schema<Pair> = { 1: ['key', 'text'], 2: ['value', 'text'] };

const TENSOR: Schema<TensorProto> = {
  1: ['dims', 'integers'],
  2: ['type', 'integers'],
  4: ['floats', 'run'],
  5: ['varints', 'run'],
  7: ['varints', 'run'],
  8: ['name', 'text'],
  9: ['raw', 'run'],
  10: ['doubles', 'run'],
  11: ['varints', 'run'],
  13: ['external', () => PAIR],
  14: ['location', 'integers'],
};

const SPARSE_TENSOR: Schema<SparseTensor> = {
  1: ['values', () => TENSOR],
  2: ['indices', () => TENSOR],
  3: ['dims', 'integers'],
};

const ATTRIBUTE: Schema<Attribute> = {
  1: ['name', 'text'],
  2: ['floats', 'run'],
  3: ['integers', 'integers'],
  4: ['texts', 'text'],
  5: ['tensors', () => TENSOR],
  6: ['graphs', () => GRAPH],
  7: ['floats', 'run'],
  8: ['integers', 'integers'],
  9: ['texts', 'text'],
  10: ['tensors', () => TENSOR],
  11: ['graphs', () => GRAPH],
  20: ['type', 'integers'],
  22: ['sparseTensors', () => SPARSE_TENSOR],
  23: ['sparseTensors', () => SPARSE_TENSOR],
};

const NODE: Schema<NodeProto> = {
  1: ['inputs', 'text'],
  2: ['outputs', 'text'],
  3: ['name', 'text'],
  4: ['op', 'text'],
  5: ['attributes', () => ATTRIBUTE],
  7: ['domain', 'text'],
  9: ['metadata', () => PAIR],
};

const DIMENSION: Schema<Dimension> = { 1: ['size', 'integers'], 2: ['name', 'text'] };
const SHAPE: Schema<never> = { 1: ['dimensions', () => DIMENSION] };
const TENSOR_TYPE: Schema<TensorType> = { 1: ['type', 'integers'], 2: ['shape', () => SHAPE] };
const TYPE: Schema<never> = { 1: ['tensor', () => TENSOR_TYPE] };
const VALUE_INFO: Schema<ValueInfo> = { 1: ['name', 'text'], 2: ['type', () => TYPE] };

const GRAPH: Schema<GraphProto> = {
  1: ['nodes', () => NODE],
  2: ['name', 'text'],
  5: ['initializers', () => TENSOR],
  11: ['inputs', () => VALUE_INFO],
  12: ['outputs', () => VALUE_INFO],
  13: ['values', () => VALUE_INFO],
  15: ['sparseInitializers', () => SPARSE_TENSOR],
};

const FUNCTION: Schema<FunctionProto> = {
  1: ['name', 'text'],
  7: ['nodes', () => NODE],
  11: ['defaults', () => ATTRIBUTE],
};

const OPERATOR_SET: Schema<OperatorSet> = { 1: ['domain', 'text'], 2: ['version', 'integers'] };

export const MODEL: Schema<ModelProto> = {
  1: ['ir_version', 'integers'],
  2: ['producer_name', 'text'],
  3: ['producer_version', 'text'],
  4: ['domain', 'text'],
  5: ['model_version', 'integers'],
  6: ['doc_string', 'text'],
  7: ['graph', () => GRAPH],
  8: ['operatorSets', () => OPERATOR_SET],
  14: ['metadata', () => PAIR],
  20: ['training', 'run'],
  25: ['functions', () => FUNCTION],
};

export const mapOf = (pairs: readonly Pair[] = []): Map<string, string> =>
  new Map(pairs.map(({ key, value }) => [key?.[0] ?? '', value?.[0] ?? '']));

const TYPES =
  'undefined f32 u8 i8 u16 i16 i32 i64 string bool f16 f64 u32 u64 c64 c128 bf16 f8e4m3 f8e4m3fnuz f8e5m2 f8e5m2fnuz u4 i4 f4e2m1 f8e8m0'.split(
    ' ',
  );

export const typeNamed = ([type = 0]: readonly Exact[] = []): string =>
  TYPES[Number(type)] ?? `type ${type}`;
