// ZeRO checkpoints and files of DTensors, written to their layouts, of any size.
import { countOf } from '../../src/model/tensor';
import { torchZip, type Parts, type Vector } from './writers';

/** An f32 tensor, with its bytes. */
export class Stored {
  constructor(
    readonly shape: number[],
    readonly data: Parts,
  ) {}
}

/** A call, and the state that is then set on its result. */
export class Call {
  constructor(
    readonly name: string,
    readonly args: unknown[],
    readonly state?: object,
  ) {}
}

export const stored = (values: ArrayLike<number>, shape = [values.length]) =>
  new Stored(shape, [Buffer.from(Float32Array.from(values).buffer)]);

/** As `torch.save` writes it. A name that begins with `@` is a class or a function. */
export function torchSave(root: unknown): Parts {
  const vectors: Vector[] = [];
  const text = (value: string) => Buffer.from(value, 'latin1');
  const named = (name: string) => text(`c${name.replace(/\.(?=\w+$)/, '\n')}\n`);
  const tuple = (items: unknown[]) => [text('('), ...items.flatMap(pickled), text('t')];
  function pickled(value: unknown): Buffer[] {
    if (value === null) return [text('N')];
    if (Buffer.isBuffer(value)) return [value];
    if (typeof value === 'number')
      return [text(`${Number.isInteger(value) ? 'I' : 'F'}${value}\n`)];
    if (typeof value === 'string')
      return [value.startsWith('@') ? named(value.slice(1)) : text(`V${value}\n`)];
    if (Array.isArray(value)) return [text('('), ...value.flatMap(pickled), text('l')];
    if (value instanceof Stored) {
      const [{ shape, data }, key] = [value, String(vectors.length)];
      vectors.push({ name: key, count: countOf(shape), data });
      const id = Buffer.concat([
        ...tuple(['storage', '@torch.FloatStorage', key, 'cpu', countOf(shape)]),
        text('Q'),
      ]);
      const strides = shape.map((_, axis) => countOf(shape.slice(axis + 1)));
      return pickled(new Call('torch._utils._rebuild_tensor_v2', [id, 0, shape, strides, 0, {}]));
    }
    if (value instanceof Call)
      return [
        named(value.name),
        ...tuple(value.args),
        text('R'),
        ...(value.state ? [...pickled(value.state), text('b')] : []),
      ];
    return [
      text('}('),
      ...Object.entries(value as object)
        .flat()
        .flatMap(pickled),
      text('u'),
    ];
  }
  return torchZip(vectors, Buffer.concat([text('\x80\x02'), ...pickled(root), text('.')]), true);
}

export interface Parameter {
  name: string;
  shape: number[];
}

/** The bytes of `count` values of a parameter from position `from`. Those past its end are padding. */
export type ValuesOf = (parameter: Parameter, from: number, count: number) => Parts;

const shapesOf = (parameters: Parameter[]) =>
  Object.fromEntries(parameters.map(({ name, shape }) => [name, new Call('torch.Size', [shape])]));

/** The files of one step of stage 3, by name. The moments repeat the weights. */
export function zero3(
  parameters: Parameter[],
  ranks: number,
  valuesOf: ValuesOf,
): Record<string, Parts> {
  const shareOf = ({ shape }: Parameter) => Math.ceil(countOf(shape) / ranks);
  const module = Object.fromEntries(parameters.map(({ name }) => [name, stored([])]));
  const files = Array.from({ length: ranks }, (_, rank) => {
    const flat = new Stored(
      [parameters.reduce((sum, one) => sum + shareOf(one), 0)],
      parameters.flatMap((one) => valuesOf(one, rank * shareOf(one), shareOf(one))),
    );
    const state = {
      zero_stage: 3,
      partition_count: ranks,
      fp32_flat_groups: [flat],
      optimizer_state_dict: { state: [{ exp_avg: flat }] },
    };
    const model = {
      module,
      buffer_names: [],
      param_shapes: [shapesOf(parameters)],
      global_steps: 10,
      dp_world_size: ranks,
    };
    return [
      [`zero_pp_rank_${rank}_mp_rank_00_model_states.pt`, torchSave(model)],
      [
        `bf16_zero_pp_rank_${rank}_mp_rank_00_optim_states.pt`,
        torchSave({ optimizer_state_dict: state }),
      ],
    ];
  });
  return Object.fromEntries(files.flat());
}

/** A distributed tensor as `torch.save` has it; `state` holds its attributes. */
export const wrapped = (type: string, shape: number[], state: unknown) =>
  new Call('torch._tensor._rebuild_from_type_v2', [
    '@torch._utils._rebuild_wrapper_subclass',
    `@torch.distributed.${type}`,
    [`@torch.distributed.${type}`, '@torch.float32', shape],
    state,
  ]);

/** verl's files of a model that is cut by rows, with the mesh as older versions of PyTorch pickle it. */
export function rowShards(
  parameters: Parameter[],
  ranks: number,
  valuesOf: ValuesOf,
  placement = 'Shard',
): Record<string, Parts> {
  const files = Array.from({ length: ranks }, (_, rank) => {
    const mesh = new Call('torch.DeviceMesh', [], {
      mesh: stored([...Array(ranks).keys()]),
      _coordinate_on_dim: [rank],
    });
    const _spec = new Call('torch.DTensorSpec', [], {
      mesh,
      placements: [new Call(`torch.${placement}`, [], { dim: 0 })],
    });
    const entries = parameters.map((one) => {
      const [rows, ...rest] = one.shape as [number, ...number[]];
      const from = Math.min(rank * Math.ceil(rows / ranks), rows);
      const shape = [Math.min(Math.ceil(rows / ranks), rows - from), ...rest];
      const _local_tensor = new Stored(shape, valuesOf(one, from * countOf(rest), countOf(shape)));
      return [one.name, wrapped('tensor.DTensor', one.shape, [null, { _local_tensor, _spec }])];
    });
    return [`model_world_size_${ranks}_rank_${rank}.pt`, torchSave(Object.fromEntries(entries))];
  });
  return Object.fromEntries(files);
}
