// Which layer each dataset of a Keras file belongs to, and what Keras calls it.
import type { Hdf5Object } from '../../encodings/hdf5';
import { fieldAt, listAt, textAt, type Detail } from '../../model/detail';
import type { Role } from '../../model/tensor';
import { groupBy } from '../paths';
import { roleOf } from '../roles';

/** A step on the way to a variable. The name of a model is shown only to tell two variables apart. */
interface Step {
  readonly name: string;
  readonly isModel?: boolean;
}

export interface Variable {
  readonly steps: readonly Step[];
  readonly object: Hdf5Object;
  readonly role?: Role;
}

const WITH_BIAS = [['kernel'], ['kernel', 'bias']];
const RECURRENT = [
  ['kernel', 'recurrent_kernel'],
  ['kernel', 'recurrent_kernel', 'bias'],
];

/** Keras 3 stores only their order, which goes by the class. Each list is for a count that leaves no doubt. */
const VARIABLES: readonly (readonly [classes: string, names: readonly string[][]])[] = [
  ['dense|einsum_dense|(depthwise_)?conv[123]d(_transpose)?', WITH_BIAS],
  ['batch_normalization', [['gamma', 'beta', 'moving_mean', 'moving_variance']]],
  ['(layer|group)_normalization', [['gamma', 'beta']]],
  ['embedding', [['embeddings']]],
  ['(lstm|gru|simple_rnn)_cell', RECURRENT],
];
const CLASSES = VARIABLES.map(([classes, names]) => ({
  pattern: new RegExp(`^(${classes})(_\\d+)?$`),
  names,
}));

const snakeCase = (name: string): string =>
  name
    .replace(/\W+/g, '')
    .replace(/(.)([A-Z][a-z]+)/g, '$1_$2')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase();

/** The configs of a model's layers, in its order, by the names of their groups. */
function layerConfigs(model: Detail | undefined): Map<string, Detail> {
  const counts = new Map<string, number>();
  return new Map(
    listAt(model, 'config', 'layers').map((layer) => {
      const name = snakeCase(textAt(layer, 'class_name'));
      const count = counts.get(name) ?? 0;
      counts.set(name, count + 1);
      return [count > 0 ? `${name}_${count}` : name, layer];
    }),
  );
}

/** A group's members: first those that `order` names, and then the rest. */
function inOrder({ members }: Hdf5Object, order: Iterable<Detail>): [string, Hdf5Object][] {
  return [...new Set([...order, ...members.keys()])].flatMap((name) => {
    const member = typeof name === 'string' && members.get(name);
    return member ? [[name, member]] : [];
  });
}

/** Every dataset below a group, by its path. */
export function datasetsIn(group: Hdf5Object, steps: readonly Step[] = []): Variable[] {
  if (group.dataset ?? group.lost) return [{ steps, object: group }];
  return [...group.members].flatMap(([name, member]) => datasetsIn(member, [...steps, { name }]));
}

function ownVariables(
  vars: Hdf5Object,
  steps: readonly Step[],
  classes: readonly string[],
): Variable[] {
  // A quantised layer has scales where a bias would be.
  const isPlain = !/^[iu]8$/.test(vars.members.get('0')?.dataset?.dtype ?? '');
  const names = CLASSES.find(
    ({ pattern }) => isPlain && classes.some((it) => pattern.test(it)),
  )?.names.find(({ length }) => length === vars.members.size);
  return [...vars.members].flatMap(([key, member]) =>
    datasetsIn(member, [...steps, { name: names?.[Number(key)] ?? key }]),
  );
}

const OPTIMIZER_SCALARS = new Map([
  ['0 i32', 'iterations'],
  ['0 i64', 'iterations'],
  ['1 f32', 'learning_rate'],
]);

/** The optimizer's slots are numbered in an order that the file does not tell. */
function stateIn(group: Hdf5Object, name: string, role: Role): Variable[] {
  return datasetsIn(group, [{ name }]).map(({ steps, object }) => {
    const [key, { shape, dtype } = {}] = [steps.at(-1)?.name ?? '', object.dataset];
    const isScalar = role === 'optimizer' && steps.length === 3 && shape?.length === 0;
    const known = OPTIMIZER_SCALARS.get(`${key} ${dtype}`);
    const path = steps.slice(0, -1).filter((step) => step.name !== 'vars');
    return { steps: [...path, { name: (isScalar && known) || key }], object, role };
  });
}

/** Keras 2.13 has the second name for it. */
const LAYERS = /^(layers|_layer_checkpoint_dependencies)$/;

function variablesBelow(
  group: Hdf5Object,
  steps: readonly Step[],
  config: Detail | undefined,
): Variable[] {
  const isLayer = group.members.has('vars');
  const configs = layerConfigs(config);
  return inOrder(group, isLayer ? [] : configs.keys()).flatMap(([key, member]) => {
    if (key === 'vars') return [];
    if (member.dataset ?? member.lost) return datasetsIn(member, [...steps, { name: key }]);
    if (steps.length === 0 && isLayer && roleOf(`${key}/`) === 'optimizer')
      return stateIn(member, key, 'optimizer');
    if (steps.length === 0 && key === 'metrics') return stateIn(member, key, 'state');
    const vars = member.members.get('vars');
    if (!vars) return variablesBelow(member, steps, LAYERS.test(key) ? config : undefined);
    const own = isLayer ? undefined : configs.get(key);
    const name = textAt(vars.attributes, 'name') || textAt(own, 'config', 'name') || key;
    const isModel = [...member.members.keys()].some((inner) => LAYERS.test(inner));
    const path = [...steps, { name, isModel }];
    // In a list, a layer goes by its class. As an attribute, only a name such as `query_dense` or a default one tells.
    const classes = isLayer ? [key.replace(/^.*_(?=dense$)/, ''), name] : [key];
    return [...ownVariables(vars, path, classes), ...variablesBelow(member, path, own)];
  });
}

/** Of a `.weights.h5`. `config` is the model's, which has the names that early files lack. */
export function numberedVariables(root: Hdf5Object, config?: Detail): Variable[] {
  const vars = root.members.get('vars');
  const name = textAt(vars?.attributes, 'name') || 'model';
  return [...(vars ? ownVariables(vars, [{ name }], []) : []), ...variablesBelow(root, [], config)];
}

function modelNames(config: Detail | undefined): (Detail | undefined)[] {
  const layers = fieldAt(config, 'config', 'layers');
  return layers ? [fieldAt(config, 'config', 'name'), ...listAt(layers).flatMap(modelNames)] : [];
}

/** Of a legacy `.h5`, where each layer's group holds its variables under their own names. */
export function namedVariables(root: Hdf5Object, config?: Detail): Variable[] {
  const [outermost, ...nested] = modelNames(config);
  const models = new Set(nested);
  const plain = ({ name }: Step): string => name.replace(/:\d+$/, '');
  const weights = root.members.get('model_weights') ?? root;
  const layers = inOrder(weights, listAt(weights.attributes, 'layer_names'));
  const ofLayers = layers.flatMap(([layer, group]) => {
    const order = new Map(listAt(group.attributes, 'weight_names').map((name, at) => [name, at]));
    const placeOf = ({ steps }: Variable): number =>
      order.get(steps.map(({ name }) => name).join('/')) ?? order.size;
    return datasetsIn(group)
      .sort((a, b) => placeOf(a) - placeOf(b))
      .map(({ steps, object }) => {
        const names = steps
          .map(plain)
          .slice(steps.length > 2 && steps[0]?.name === outermost ? 1 : 0);
        const own = names.map((name, at) => ({
          name,
          isModel: at < names.length - 2 && models.has(name),
        }));
        const front = names[0] === layer ? [] : [{ name: layer, isModel: names.length > 1 }];
        return { steps: [...front, ...own], object };
      });
  });
  const others =
    weights === root ? [] : [...root.members].filter(([, member]) => member !== weights);
  const rest = others.flatMap(([key, group]) =>
    datasetsIn(group, [{ name: key.replace(/^optimizer_weights$/, 'optimizer') }]).map(
      ({ steps, object }) => ({ steps: steps.map((step) => ({ name: plain(step) })), object }),
    ),
  );
  return [...ofLayers, ...rest];
}

export function namesOf(variables: readonly Variable[]): string[] {
  const joined = (steps: readonly Step[]): string => steps.map(({ name }) => name).join('/');
  const shortOf = ({ steps }: Variable): string =>
    joined(steps.filter(({ isModel }, at) => !isModel || at >= steps.length - 2));
  const clashes = groupBy(variables, shortOf);
  return variables.map((variable) =>
    clashes.get(shortOf(variable))?.length === 1 ? shortOf(variable) : joined(variable.steps),
  );
}
