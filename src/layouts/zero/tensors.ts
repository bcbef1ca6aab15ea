// The tensors of a ZeRO checkpoint, under the names that `zero_to_fp32.py` gives them.
import { max, sum } from 'd3';
import type { TensorDraft } from '../../formats/format';
import { checkedShape, unshaped } from '../../formats/stored';
import { detailAt, isDetailList, isDetailMap, type Detail } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import { memoised } from '../../model/memo';
import { countOf, type Shape } from '../../model/tensor';
import type { Part } from '../layout';
import { Flat, tensorFrom, wholeStretch, type Stretch } from './flat';

/** By rank, with a gap where a file did not open. Before stage 3 there is one model file. */
export interface Ranks {
  readonly isStage3: boolean;
  readonly models: readonly (Part | undefined)[];
  readonly optimizers: readonly (Part | undefined)[];
}

type Parameter = readonly [name: string, shape: Shape];

/** For a rank's file, its buffer of this number: of the weights, or of one kind of moment. */
type BufferOf = (file: Part, index: number) => TensorDraft | undefined;

const STATE = 'optimizer_state_dict';
const WEIGHTS =
  /^optimizer_state_dict\/(?:single_partition_of_fp32_groups|fp32_flat_groups)\/(\d+)$/;
const MOMENT =
  /^optimizer_state_dict\/(?:base_optimizer_state|optimizer_state_dict)\/(?:state\/)?(\d+)\/(\w+)$/;
const MODULE = 'module/';
const FRAGMENT = 'frozen_param_fragments/';
/** Stages 1 and 2 pad a group to a multiple of this many values for each rank. */
const ALIGNMENT = 2;

const tableOf = memoised(
  ({ draft }: Part) => new Map(draft.tensors.map((tensor) => [tensor.name, tensor])),
);

/** By `INDEX` for weights and `INDEX/exp_avg` for moments. */
const buffersOf = memoised(
  ({ draft }: Part) =>
    new Map(
      draft.tensors.flatMap((tensor) => {
        const found = WEIGHTS.exec(tensor.name) ?? MOMENT.exec(tensor.name);
        return found ? [[found.slice(1).join('/'), tensor] as const] : [];
      }),
    ),
);

/** A `torch.Size` is pickled as a call with one tuple. */
const parametersIn = (shapes: Detail | undefined): Parameter[] =>
  [...(isDetailMap(shapes) ? shapes : [])].map(([name, size]) => [
    name,
    checkedShape(isDetailList(size) ? size : detailAt(size, 0), name),
  ]);

/** Each group's buffers join across the ranks, and its parameters follow one another in them. */
function acrossRanks(
  groups: readonly Parameter[][],
  files: Ranks['optimizers'],
  bufferOf: BufferOf,
): Stretch[][] | undefined {
  const cut = groups.map((group, index) => {
    const total = sum(group, ([, shape]) => countOf(shape));
    const buffers = files.map((file) => file && bufferOf(file, index));
    const aligned = Math.ceil(total / (ALIGNMENT * files.length)) * ALIGNMENT;
    const share = max(buffers.slice(0, -1), (buffer) => buffer && countOf(buffer.shape)) ?? aligned;
    const flat = new Flat(buffers.map((buffer, rank) => wholeStretch(rank, buffer, share)));
    const lacksBuffer = total > 0 && files.some((file, rank) => file && !buffers[rank]);
    if (lacksBuffer || flat.length < total || flat.length >= total + ALIGNMENT * files.length)
      return undefined;
    let at = 0;
    return group.map(([, shape]) =>
      flat.slice((at += countOf(shape)) - countOf(shape), countOf(shape)),
    );
  });
  return cut.every((group) => group !== undefined) ? cut.flat() : undefined;
}

/** Each rank has an equal share of every parameter, one after another through all its buffers. */
function withinRanks(
  groups: readonly Parameter[][],
  files: Ranks['optimizers'],
  bufferOf: BufferOf,
): Stretch[][] | undefined {
  const shares = groups.flat().map(([, shape]) => Math.ceil(countOf(shape) / files.length));
  const total = sum(shares);
  const flats = files.map((file, rank) => {
    if (!file) return new Flat([wholeStretch(rank, undefined, total)]);
    const buffers: Stretch[] = [];
    for (let buffer; (buffer = bufferOf(file, buffers.length));)
      buffers.push(wholeStretch(rank, buffer));
    return new Flat(buffers);
  });
  if (flats.some(({ length }) => length !== total)) return undefined;
  let at = 0;
  return shares.map((share) => {
    at += share;
    return flats.flatMap((flat) => flat.slice(at - share, share));
  });
}

function frozenOf({ isStage3, models }: Ranks, model: Part): TensorDraft[] {
  return parametersIn(model.draft.details?.get('frozen_param_shapes')).flatMap(([name, shape]) => {
    const stored = tableOf(model).get(FRAGMENT + name) ?? tableOf(model).get(MODULE + name);
    if (!isStage3) return stored ? { ...stored, name } : [];
    const share = Math.ceil(countOf(shape) / models.length);
    const stretches = models.map((file, rank) =>
      wholeStretch(rank, file && tableOf(file).get(FRAGMENT + name), share),
    );
    const fits = stretches.every(({ length }) => length === share);
    return tensorFrom(name, shape, fits ? stretches : [], stored?.dtype ?? 'f32');
  });
}

/** What `cut` cannot place, such as a count of steps, stays as the first rank or as each rank stores it. */
function optimizerTensors(
  ranks: Ranks,
  parameters: readonly Parameter[],
  cut: (bufferOf: BufferOf) => Stretch[][] | undefined,
): TensorDraft[] {
  const files = ranks.optimizers.flatMap((file, rank) => (file ? { file, rank } : []));
  const stored = files[0]?.file.draft.tensors ?? [];
  const kinds = new Set(
    stored.flatMap(({ name, shape }) => (shape.length === 1 && MOMENT.exec(name)?.[2]) || []),
  );
  const placed = new Set<string | undefined>();
  const moments = [...kinds].flatMap((kind) => {
    const stretches = cut((file, index) => buffersOf(file).get(`${index}/${kind}`));
    if (stretches) placed.add(kind);
    return (stretches ?? []).map((own, at) => {
      const [name, shape] = parameters[at]!;
      return tensorFrom(`optimizer/state/${name}/${kind}`, shape, own, 'f32');
    });
  });
  const others = files.flatMap(({ file, rank }, place) =>
    file.draft.tensors.flatMap((tensor) => {
      const [, index, kind] = MOMENT.exec(tensor.name) ?? [];
      if (WEIGHTS.test(tensor.name) || placed.has(kind)) return [];
      if (kind && tensor.shape.length === 0)
        return place === 0 ? { ...tensor, name: `optimizer/state/group_${index}/${kind}` } : [];
      return { ...tensor, name: `optimizer/rank_${rank}/${tensor.name.replace(`${STATE}/`, '')}` };
    }),
  );
  return [...moments, ...others].map((tensor) => ({ ...tensor, role: 'optimizer' }));
}

export function tensorsOf(ranks: Ranks): TensorDraft[] {
  const { isStage3, models, optimizers } = ranks;
  const model = models.find((file) => file)!;
  const anyOptimizer = optimizers.find((file) => file);
  const shapes =
    model.draft.details?.get('param_shapes') ?? anyOptimizer?.draft.details?.get('param_shapes');
  const groups = (isDetailList(shapes) ? shapes : [shapes]).map(parametersIn);
  const parameters = groups.flat();
  const frozenShapes = model.draft.details?.get('frozen_param_shapes');
  checkLimit(
    'tensorParts',
    (parameters.length + (isDetailMap(frozenShapes) ? frozenShapes.size : 0)) *
      (isStage3 ? optimizers.length : 1) +
      groups.length * optimizers.length,
  );
  const cut = (bufferOf: BufferOf): Stretch[][] | undefined =>
    (isStage3 ? withinRanks : acrossRanks)(groups, optimizers, bufferOf);

  // With no optimizer file at all, the 16-bit weights of the first two stages are all there is.
  const weights =
    isStage3 || anyOptimizer ? cut((file, index) => buffersOf(file).get(String(index))) : [];
  if (!weights || parameters.length === 0) {
    throw new ScopeError(
      'unsupported',
      'Its ZeRO partitions do not add up to the parameters that it lists. They were offloaded to NVMe, or are from different saves.',
    );
  }
  const trained = weights.map((stretches, at) => tensorFrom(...parameters[at]!, stretches, 'f32'));
  const whole = new Map(
    [...trained, ...frozenOf(ranks, model)].map((tensor) => [tensor.name, tensor]),
  );
  const shared = model.draft.details?.get('shared_params');
  const aliases = new Map(isDetailMap(shared) ? shared : []);
  const twinOf = (name: string): TensorDraft | undefined => {
    const twin = aliases.get(name);
    return whole.get(name) ?? (typeof twin === 'string' ? whole.get(twin) : undefined);
  };

  const module = new Map(
    model.draft.tensors.flatMap((tensor) =>
      tensor.name.startsWith(MODULE) ? [[tensor.name.slice(MODULE.length), tensor] as const] : [],
    ),
  );
  const buffers = model.draft.details?.get('buffer_names');
  const isBuffer = new Set(isDetailList(buffers) ? buffers : []);
  const root = [...new Set([...module.keys(), ...whole.keys(), ...aliases.keys()])].flatMap(
    (name): TensorDraft | [] => {
      const found = twinOf(name) ?? module.get(name);
      if (!found) return [];
      const isPlaceholder =
        isStage3 && found === module.get(name) && !isBuffer.has(name) && countOf(found.shape) === 0;
      const lost = isPlaceholder && {
        shape: [],
        values: unshaped('Only a placeholder is stored under this name.'),
      };
      return { ...found, name, role: 'weight', ...lost };
    },
  );
  // The copy that the forward pass uses is no second model.
  const masters = new Set(trained.map(({ name }) => name));
  const copies = isStage3
    ? []
    : [...module].flatMap(([name, tensor]): TensorDraft | [] =>
        masters.has(name) ? { ...tensor, role: 'state' } : [],
      );
  const rest = model.draft.tensors.filter(
    ({ name }) => !name.startsWith(MODULE) && !name.startsWith(FRAGMENT),
  );
  return [...root, ...optimizerTensors(ranks, parameters, cut), ...copies, ...rest];
}

/** The optimizer's groups and the loss scale, where other checkpoints have them. */
export function optimizerDetailsOf(file: Part | undefined): [string, Detail][] {
  const state = file?.draft.details?.get(STATE);
  const found = {
    optimizer: detailAt(state, 'base_optimizer_state') ?? detailAt(state, STATE),
    loss_scaler: detailAt(state, 'loss_scaler'),
  };
  return Object.entries(found).flatMap(([key, detail]) =>
    detail === undefined ? [] : [[key, detail]],
  );
}
