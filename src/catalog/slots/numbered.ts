// PyTorch's optimizers number their parameters. This finds each number's weight, where only one reading fits.
import { greatest } from 'd3';
import { groupBy } from '../../formats/paths';
import { classOf } from '../../model/classes';
import { detailAt, isDetailList, type Detail, type DetailMap } from '../../model/detail';
import type { Shape, Tensor } from '../../model/tensor';
import { declaredOrderOf } from './declared-order';

export const NUMBERED_SLOT = /^((?:.*\/)?)state\/(\d+)\/(.+)$/;
const FULL_SIZED =
  /^((max_)?exp_avg(_sq)?|exp_inf|momentum(_buffer)?|square_avg|variance|sum|ax|z|state[12])$/;

/** One parameter of an optimizer. It has no shape until it has had a gradient. */
interface Slot {
  /** `optimizer/3` for `optimizer/state/3/exp_avg`. */
  readonly key: string;
  readonly shape?: string;
  readonly name?: Detail;
}

type Owners = Map<string, Tensor>;

export const slotKey = (prefix: string, slot: string | number): string => prefix + slot;

/** Adafactor keeps only the means of a matrix's rows and columns. */
function shapeFrom(state: ReadonlyMap<string, Shape>): Shape | undefined {
  for (const [key, shape] of state) if (FULL_SIZED.test(key)) return shape;
  const rows = state.get('exp_avg_sq_row') ?? state.get('row_var')?.slice(0, -1);
  const columns = (state.get('exp_avg_sq_col') ?? state.get('col_var'))?.slice(-1);
  return rows && columns && [...rows, ...columns];
}

/** The groups of each optimizer, by the prefix of its tensors. */
function optimizersIn(tensors: readonly Tensor[], details: DetailMap): Map<string, Slot[][]> {
  const states = new Map<string, Map<string, Shape>>();
  const prefixes = new Set<string>();
  for (const { name, shape } of tensors) {
    const [, prefix, slot, key] = NUMBERED_SLOT.exec(name) ?? [];
    if (prefix === undefined) continue;
    prefixes.add(prefix);
    const id = slotKey(prefix, slot!);
    states.set(id, (states.get(id) ?? new Map<string, Shape>()).set(key!, shape));
  }
  const listAt = (detail: Detail | undefined): readonly Detail[] =>
    isDetailList(detail) ? detail : [];
  const groupsAt = (prefix: string): Slot[][] =>
    listAt(detailAt(details, ...`${prefix}param_groups`.split('/'))).map((group) =>
      listAt(detailAt(group, 'params')).map((slot, at) => {
        const key = slotKey(prefix, typeof slot === 'number' ? slot : '');
        const state = states.get(key);
        return {
          key,
          shape: state && shapeFrom(state)?.join(),
          name: listAt(detailAt(group, 'param_names'))[at],
        };
      }),
    );
  return new Map([...prefixes].map((prefix) => [prefix, groupsAt(prefix)]));
}

const shapeOf = ({ shape }: Tensor): string => shape.join();

/** The first place of each shape when they are looked for in order; empty where one is not found. */
function earliestPlaces(shapes: readonly string[], among: readonly string[]): number[] {
  const places: number[] = [];
  for (const shape of shapes) {
    const place = among.indexOf(shape, (places.at(-1) ?? -1) + 1);
    if (place < 0) return [];
    places.push(place);
  }
  return places;
}

/** A group lists its parameters in the model's order, so a slot is settled if every fit agrees on it. */
function byModelOrder(groups: readonly Slot[][], parameters: readonly Tensor[]): Owners {
  const shapes = parameters.map(shapeOf);
  const [only, another] = groups;
  // Frozen parameters have no state, and still hold their places.
  if (
    only?.length === shapes.length &&
    !another &&
    only.every(({ shape }, at) => !shape || shape === shapes[at])
  )
    return new Map(only.map(({ key }, at) => [key, parameters[at]!]));
  return new Map(
    groups.flatMap((group) => {
      const filled = group.filter(({ shape }) => shape !== undefined);
      const wanted = filled.map(({ shape }) => shape!);
      const earliest = earliestPlaces(wanted, shapes);
      const latest = earliestPlaces(wanted.toReversed(), shapes.toReversed()).reverse();
      return filled.flatMap(({ key }, at): [string, Tensor][] =>
        earliest[at] === shapes.length - 1 - latest[at]! ? [[key, parameters[earliest[at]!]!]] : [],
      );
    }),
  );
}

/** Biases are commonly kept from weight decay, in a group of their own. */
function shareOut(shares: readonly Slot[][], peers: readonly Tensor[]): (readonly Tensor[])[] {
  if (shares.length === 1) return [peers];
  const halves = [...groupBy(peers, ({ name }) => name.endsWith('bias')).values()];
  const fitting = shares.map(({ length }) => halves.filter((half) => half.length === length));
  return fitting.every(({ length }) => length === 1) ? fitting.map(([half]) => half!) : [];
}

/** The check on a reading by shapes: across shapes too, a group's weights must come as they were declared. */
function followsOrder(
  group: readonly Slot[],
  owners: Owners,
  declared: ReturnType<typeof declaredOrderOf>,
): boolean {
  const names = group.flatMap(({ key }) => owners.get(key)?.name ?? []);
  return (
    names.length === 0 ||
    declared(names).every((name, at) => name === undefined || name === names[at])
  );
}

function fitsInOrder(group: readonly Slot[], parameters: readonly Tensor[]): boolean {
  const wanted = group.flatMap(({ shape }) => shape ?? []);
  return earliestPlaces(wanted, parameters.map(shapeOf)).length === wanted.length;
}

/** Where a shape has as many slots as weights, they pair in the order in which those were declared. */
function byShape(
  groups: readonly Slot[][],
  parameters: readonly Tensor[],
  isInModelOrder: boolean,
): Owners {
  const named = new Map(parameters.map((tensor) => [tensor.name, tensor]));
  const declared = isInModelOrder
    ? (names: readonly string[]) => [...names]
    : declaredOrderOf([...named.keys()]);
  const slotsOfShape = groups.map((group) => groupBy(group, ({ shape }) => shape));
  const [ordered, unique]: [Owners, Owners] = [new Map(), new Map()];
  for (const [shape, peers] of groupBy(parameters, shapeOf)) {
    const shares = slotsOfShape
      .map((slots) => slots.get(shape) ?? [])
      .filter(({ length }) => length > 0);
    if (shares.flat().length !== peers.length) continue;
    if (peers.length === 1) unique.set(shares[0]![0]!.key, peers[0]!);
    shareOut(shares, peers).forEach((share, at) =>
      declared(share.map(({ name }) => name)).forEach((name, place) => {
        if (name !== undefined) ordered.set(shares[at]![place]!.key, named.get(name)!);
      }),
    );
  }
  const isCredible = groups.every((group) =>
    isInModelOrder ? fitsInOrder(group, parameters) : followsOrder(group, ordered, declared),
  );
  return isCredible ? ordered : unique;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z]+|\d+/g) ?? [];

/** The weights that one optimizer trains: all, or the adapters, or one network of several. */
function trainedBy(
  prefix: string,
  groups: readonly Slot[][],
  all: readonly Tensor[],
  inOrder: (some: readonly Tensor[]) => readonly Tensor[] | undefined,
): readonly Tensor[] {
  const slots = groups.flat();
  const filled = slots.flatMap(({ shape }) => shape ?? []);
  const wanted = filled.toSorted().join(' ');
  const isExact = (some: readonly Tensor[]): boolean =>
    some.length === filled.length && some.map(shapeOf).sort().join(' ') === wanted;
  if (all.length === slots.length || isExact(all)) return all;
  const adapters = all.filter(
    (tensor) => classOf(tensor).kind === 'adapter' || tensor.name.includes('modules_to_save'),
  );
  if (isExact(adapters)) return adapters;
  // With a frozen embedding, the sizes of a model's body and of all that is trained are the same.
  function isTrainedAlone(name: string, some: readonly Tensor[]): boolean {
    const ordered = inOrder(some);
    return ordered
      ? groups.every((group) => fitsInOrder(group, ordered))
      : name === '' || name.endsWith('/');
  }
  for (const network of [/^(.*\/)?/, /^(.*\/)?[^.]*/]) {
    const exact = [...groupBy(all, ({ name }) => network.exec(name)![0])].filter(
      ([name, some]) => isExact(some) && isTrainedAlone(name, some),
    );
    if (exact.length === 1) return exact[0]![1];
    // `opt_g` trains `generator`, and `optimizer_1` trains `model_1`.
    const own = wordsOf(prefix).filter(
      (word) => !word.startsWith('opt') && !word.startsWith('state'),
    );
    const likeness = ([name]: (typeof exact)[number]): number =>
      own.filter((word) => wordsOf(name).some((theirs) => theirs.startsWith(word))).length;
    const best = greatest(exact, likeness);
    if (best && exact.every((other) => other === best || likeness(other) < likeness(best)))
      return best[1];
  }
  return all;
}

/** In the model's order, where the conventions tell the place of every one. */
function whollyDeclared(parameters: readonly Tensor[]): Tensor[] | undefined {
  const named = new Map(parameters.map((tensor) => [tensor.name, tensor]));
  const names = declaredOrderOf([...named.keys()])([...named.keys()]);
  return names.includes(undefined) ? undefined : names.map((name) => named.get(name!)!);
}

/** By `slotKey`. `weightNamed` finds a weight by the name that the model itself gives it. */
export function ownersOfNumbered(
  tensors: readonly Tensor[],
  details: DetailMap,
  parameters: readonly Tensor[],
  isInModelOrder: boolean,
  weightNamed: (name: string) => Tensor | undefined,
): Owners {
  const owners: Owners = new Map();
  const inOrder = (some: readonly Tensor[]): readonly Tensor[] | undefined =>
    isInModelOrder ? some : whollyDeclared(some);
  for (const [prefix, groups] of optimizersIn(tensors, details)) {
    const trained = trainedBy(prefix, groups, parameters, inOrder);
    const ordered = inOrder(trained);
    const found = new Map([
      ...byShape(groups, ordered ?? trained, ordered !== undefined),
      ...(ordered ? byModelOrder(groups, ordered) : []),
    ]);
    for (const { key, name } of groups.flat()) {
      const stated = typeof name === 'string' && weightNamed(name);
      if (stated) found.set(key, stated);
    }
    for (const [weight, [claim, rival]] of groupBy(found.keys(), (key) => found.get(key)!))
      if (!rival) owners.set(claim!, weight);
  }
  return owners;
}
