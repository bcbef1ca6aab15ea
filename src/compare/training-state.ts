// What a checkpoint says of its training beside the weights: counts, rates and the loss scale.
import type { Checkpoint } from '../model/checkpoint';
import { classOf } from '../model/classes';
import { isDetailList, isDetailMap, type Detail, type DetailMap } from '../model/detail';
import { statisticsOf, type Measurements } from '../model/measurements';
import { memoised } from '../model/memo';
import { countOf, type Tensor } from '../model/tensor';

export interface OptimizerState {
  /** The most steps that it has counted for any parameter. SGD counts none. */
  steps?: number;
  /** The largest among its groups. */
  rate?: number;
  /** How many parameters it was given, where it lists them. */
  parameters?: number;
}

/** Optimizers and schedulers go by their path in the checkpoint, as a GAN has two of each. */
export interface TrainingState {
  readonly optimizers: ReadonlyMap<string, Readonly<OptimizerState>>;
  readonly schedulers: ReadonlyMap<string, number>;
  readonly lossScale?: number;
  readonly hasGenerators: boolean;
}

/** State lies near the root. What lies deeper, or in long lists, is data. */
const DEEPEST = 4;
const LONGEST_LIST = 16;

const GENERATORS = /(?:^|[/_.])(?:rngs?|random_states?)(?:[/_.]|$)/i;

const numbersIn = (maps: readonly Detail[], key: string): number[] =>
  maps.flatMap((map) => {
    const value = isDetailMap(map) && map.get(key);
    return typeof value === 'number' ? value : [];
  });

const largest = (values: readonly (number | undefined)[]): number | undefined =>
  values.reduce((a, b) => (a === undefined || (b !== undefined && b > a) ? b : a), undefined);

function optimizerIn(map: DetailMap, groups: readonly Detail[]): OptimizerState {
  const state = map.get('state');
  const lists = groups.map((group) => (isDetailMap(group) ? group.get('params') : undefined));
  return {
    // Before version 1.12, PyTorch counted in plain numbers.
    steps: largest(numbersIn([...(isDetailMap(state) ? state.values() : []), ...groups], 'step')),
    rate: largest(numbersIn(groups, 'lr')),
    parameters: lists.every(isDetailList) ? lists.flat().length : undefined,
  };
}

const stated = memoised(({ details, tensors }: Checkpoint) => {
  const optimizers = new Map<string, OptimizerState>();
  const schedulers = new Map<string, number>();
  let lossScale: number | undefined;
  let hasGenerators = tensors.some(
    ({ role, name }) => role !== 'optimizer' && GENERATORS.test(name),
  );

  function visit(detail: Detail, path: readonly string[]): void {
    if (path.length > DEEPEST) return;
    if (isDetailList(detail) && detail.length <= LONGEST_LIST)
      detail.forEach((item, at) => visit(item, [...path, String(at)]));
    if (!isDetailMap(detail)) return;
    const groups = detail.get('param_groups');
    const [count] = ['last_epoch', 'last_batch_iteration'].flatMap((key) =>
      numbersIn([detail], key),
    );
    if (isDetailList(groups)) optimizers.set(path.join('/'), optimizerIn(detail, groups));
    // The parts of a sequential schedule restart by design, so only the outermost count is taken.
    else if (count !== undefined) schedulers.set(path.join('/'), count);
    else {
      const key = detail.has('growth_factor') ? 'scale' : 'cur_scale';
      lossScale ??= numbersIn([detail], key)[0];
      for (const [name, item] of detail) {
        hasGenerators ||= path.length === 0 && GENERATORS.test(name);
        visit(item, [...path, name]);
      }
    }
  }
  visit(details, []);
  const counters = tensors.filter((tensor) => {
    const found = countOf(tensor.shape) === 1 && classOf(tensor);
    return found && found.kind === 'slot' && found.slot === 'count';
  });
  return { optimizers, schedulers, lossScale, hasGenerators, counters };
});

/** `optimizer` for `optimizer/state/0/exp_avg`. */
export const optimizerOf = ({ name }: Tensor): string =>
  /^(.*?)(?:^|[./])state[./]/.exec(name)?.[1] ?? name.split('/')[0]!;

export function trainingStateOf(checkpoint: Checkpoint, measurements: Measurements): TrainingState {
  const { counters, ...state } = stated(checkpoint);
  const optimizers = new Map(state.optimizers);
  for (const counter of counters) {
    const path = optimizerOf(counter);
    const known = optimizers.get(path);
    const steps = largest([known?.steps, statisticsOf(measurements, counter)?.max ?? undefined]);
    optimizers.set(path, { ...known, steps });
  }
  return { ...state, optimizers };
}

export const learningRateOf = ({ optimizers }: TrainingState): number | undefined =>
  largest([...optimizers.values()].map(({ rate }) => rate));

export const optimizerStepsOf = ({ optimizers }: TrainingState): number | undefined =>
  largest([...optimizers.values()].map(({ steps }) => steps));
