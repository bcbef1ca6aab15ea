// The FX graph that `torch.export.save` writes as JSON.
import {
  fieldAt,
  isDetailList,
  isDetailMap,
  listAt,
  textAt,
  type Detail,
} from '../../model/detail';
import type { SymbolicShape } from '../../model/graph';
import { wire, type Step, type Wired } from '../dataflow';

type Json = Detail | undefined;

const SCALAR_TYPES = new Map([
  ...'unknown u8 i8 i16 i32 i64 f16 f32 f64 c32 c64 c128 bool bf16'.split(' ').entries(),
  ...'u16 f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0 u32 u64'
    .split(' ')
    .map((name, index) => [28 + index, name] as const),
]);

export const dtypeIn = (meta: Json): string =>
  SCALAR_TYPES.get(Number(fieldAt(meta, 'dtype'))) ?? 'unknown';

/** A size that is only known at run time goes by its symbols: `s0`. */
export const sizesAt = (meta: Json, key: string): SymbolicShape =>
  listAt(meta, key).map((size) => {
    const known = fieldAt(size, 'as_int');
    if (typeof known === 'number') return known;
    return /^Symbol\('(\w+)'[^(]*$/.exec(textAt(size, 'as_expr', 'expr_str'))?.[1] ?? '?';
  });

/** The graph's values that an argument names, however it nests them. */
function valuesIn(argument: Json): string[] {
  if (isDetailList(argument)) return argument.flatMap(valuesIn);
  if (!isDetailMap(argument) || argument.has('graph')) return [];
  const name = textAt(argument, 'name') || textAt(argument, 'as_name');
  return name ? [name] : [...argument.values()].flatMap(valuesIn);
}

/** An argument is a union, as a map of one entry. */
function plainOf(argument: Json): Detail {
  if (isDetailList(argument)) return argument.map(plainOf);
  const [entry] = isDetailMap(argument) && argument.size === 1 ? argument : [];
  if (!entry) return argument ?? null;
  if (entry[0] === 'as_scalar_type') return SCALAR_TYPES.get(Number(entry[1])) ?? entry[1];
  return entry[0] === 'as_none' ? null : plainOf(entry[1]);
}

function operatorOf(node: Detail, index: number): Step {
  const inputs = listAt(node, 'inputs').map((input) => ({
    name: textAt(input, 'name'),
    argument: fieldAt(input, 'arg'),
  }));
  const bodies = inputs.flatMap(({ argument }) => fieldAt(argument, 'as_graph') ?? []);
  const settings = inputs.filter(
    ({ argument }) => valuesIn(argument).length === 0 && !fieldAt(argument, 'as_graph'),
  );
  const makes = valuesIn(fieldAt(node, 'outputs'));
  const op = textAt(node, 'target').replace(
    /^torch\.ops\.(aten\.|higher_order\.)?|^_operator\.|\.(default|Tensor|Scalar|int)$/g,
    '',
  );
  // Each module is `key,path,class`, outermost first.
  const module =
    textAt(node, 'metadata', 'nn_module_stack').split(';').at(-1)?.split(',').at(-2) ?? '';
  return {
    node: {
      kind:
        op === 'cond'
          ? 'branch'
          : ['while_loop', 'scan', 'map_impl'].includes(op)
            ? 'loop'
            : 'operator',
      op,
      name: textAt(node, 'name') || (makes[0] ?? `node_${index}`),
      scope: module.split('.').filter(Boolean),
      attributes: new Map(
        settings.map(({ name, argument }, position) => [name || `${position}`, plainOf(argument)]),
      ),
      ...(bodies.length > 0 && {
        subgraphs: bodies.map((body) => ({
          name: textAt(body, 'name'),
          graph: exportedGraph(fieldAt(body, 'graph')).graph,
        })),
      }),
    },
    reads: inputs.flatMap(({ argument }) => valuesIn(argument)),
    makes,
  };
}

/** The name in `state_dict()` of each placeholder that is a parameter, a buffer or a constant. */
export function placeholdersOf(signature: Json): Map<string, string> {
  return new Map(
    listAt(signature, 'input_specs').flatMap((spec) =>
      ['parameter', 'buffer', 'tensor_constant'].flatMap((kind): [string, string][] => {
        const name = textAt(spec, kind, `${kind}_name`);
        return name ? [[textAt(spec, kind, 'arg', 'name'), name]] : [];
      }),
    ),
  );
}

export function exportedGraph(
  graph: Json,
  placeholders: ReadonlyMap<string, string> = new Map(),
  stored: ReadonlySet<string> = new Set(),
): Wired {
  const inputs = listAt(graph, 'inputs').map((input, index): Step => {
    const makes = valuesIn(input);
    const weight = placeholders.get(makes[0] ?? '');
    const node: Step['node'] = weight
      ? {
          kind: 'weight',
          op: 'Parameter',
          name: weight,
          scope: weight.split('.').slice(0, -1),
          weights: stored.has(weight) ? [weight] : [],
        }
      : { kind: 'input', op: 'Input', name: makes[0] ?? `input_${index}`, scope: [] };
    return { node, reads: [], makes };
  });
  const output: Step = {
    node: { kind: 'output', op: 'Output', name: 'output', scope: [] },
    reads: valuesIn(fieldAt(graph, 'outputs')),
    makes: [],
  };
  return wire([...inputs, ...listAt(graph, 'nodes').map(operatorOf), output], (value) => {
    const meta = fieldAt(graph, 'tensor_values', value);
    return meta === undefined ? undefined : { dtype: dtypeIn(meta), shape: sizesAt(meta, 'sizes') };
  });
}
