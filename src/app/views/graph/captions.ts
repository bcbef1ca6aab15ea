// The words on a box.
import { tensorNamed, type Checkpoint } from '../../../model/checkpoint';
import { isDetailList, type Detail } from '../../../model/detail';
import { isSerial, type GraphNode, type SymbolicShape } from '../../../model/graph';
import { memoised } from '../../../model/memo';
import {
  describeNonFinite,
  formatCompact,
  formatCount,
  formatShape,
  plural,
} from '../../../model/wording';
import type { Status } from './status';
import type { Picture } from './use-picture';

type Named = Pick<Picture, 'flat' | 'tree'>;

/** A group's name is looked for among the weights of this many nodes at each end. */
const NAME_SAMPLE = 40;

/** Attributes that say nothing of what a node computes, or that the picture shows already. */
const BOOKKEEPING = /^(source|device|name|dtypes|inputs|is_output|(in|out)put_shapes)$/;

const bare = (text: string): string => text.toLowerCase().replace(/_\d+$/, '').replaceAll('_', '');

/** `aten.linear.default` reads as `linear`. */
const shortOp = (op: string): string => /^\w+\.(\w+)\.\w+$/.exec(op)?.[1] ?? op;

export const lastPart = (name: string): string => name.split(/[./]/).at(-1) || name;

/** `q_proj`; or `attn.c_proj` and `output.dense`, whose last part several modules of a layer share. */
const moduleTitle = (name: string): string =>
  name
    .split(/[./]/)
    .slice(/\b(dense|c_proj|LayerNorm|proj|convolution|normalization)$/.test(name) ? -2 : -1)
    .join('.');

function nodeTitle({ flat, tree }: Named, index: number): string {
  const { kind, op, name, scope, recorded } = flat.nodes[index]!;
  if (name !== '' && (kind === 'input' || kind === 'weight' || kind === 'output')) return name;
  // In a model's graph, a module's own name says more than its kind.
  if (flat.derived)
    return flat.derived === 'flow' && name !== '' && !isSerial(lastPart(name))
      ? moduleTitle(name)
      : op;
  const title = shortOp(op);
  const own = lastPart(name);
  if (own !== '' && !isSerial(own) && !bare(own).includes(bare(title))) return `${title} · ${own}`;
  // A module too small for a frame of its own lends its name.
  const module = scope.slice(isSerial(scope.at(-1) ?? '') ? -2 : -1).join('.');
  const frame = tree.around(index).find((group) => tree.group(group)!.kind === 'scope');
  const isSaid = bare(module) === bare(title) || tree.group(frame ?? -1)?.name.endsWith(module);
  const place = [!isSaid && module, recorded && isSerial(own) && own].filter(Boolean).join('.');
  return place === '' ? title : `${title} · ${place}`;
}

function commonStem(names: readonly string[]): string {
  const sorted = names.toSorted();
  const [first, last] = [sorted[0] ?? '', sorted.at(-1) ?? ''];
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  const cut = Math.max(...['_', '.', '/'].map((mark) => first.lastIndexOf(mark, length - 1)));
  return first.slice(0, Math.max(cut, 0));
}

/** What the names of a group's weights have in common, beyond what nearly all the graph's have. */
function weightStem({ flat, tree }: Named, group: number): string {
  function namesIn(item: number): string[] {
    const members = tree.members(item);
    const sample = [...members.subarray(0, NAME_SAMPLE), ...members.subarray(-NAME_SAMPLE)];
    const nodes = sample.flatMap((node) => [node, ...tree.children(node)]);
    return nodes.flatMap((node) => flat.nodes[node]!.weights ?? []);
  }
  const all = namesIn(tree.root).sort();
  const shared = commonStem(all.slice(all.length / 10, all.length - Math.floor(all.length / 10)));
  const stem = commonStem(namesIn(group));
  return stem.startsWith(shared) && shared !== '' ? stem.slice(shared.length + 1) : stem;
}

/** `blocks.0` and `blocks.4` read as `blocks.0 … 4`. */
function rangeOf(first: string, last: string): string {
  const stem = commonStem([first, last]);
  const end = last.slice(stem.length + 1);
  return `${first} … ${stem !== '' && /^\d+$/.test(end) ? end : last}`;
}

function groupName(picture: Named, item: number): string {
  const group = picture.tree.group(item);
  if (!group || group.kind === 'scope') return group?.name ?? '';
  return group.kind === 'block' ? weightStem(picture, item) : '';
}

function groupTitle(picture: Named, item: number): string {
  const { flat, tree } = picture;
  const name = groupName(picture, item);
  if (name !== '') return name;
  const [first, last] = [0, -1].map((end) => {
    let inner = tree.children(item).at(end)!;
    while (tree.group(inner) && groupName(picture, inner) === '')
      inner = tree.children(inner).at(end)!;
    return groupName(picture, inner) || shortOp(flat.nodes[inner]!.op);
  });
  return rangeOf(first!, last!);
}

const titlesIn = memoised<Picture['tree'], Map<number, string>>(() => new Map());

export function titleOf(picture: Named, item: number): string {
  if (!picture.tree.group(item)) return nodeTitle(picture, item);
  const known = titlesIn(picture.tree);
  if (!known.has(item)) known.set(item, groupTitle(picture, item));
  return known.get(item)!;
}

export function shapeOf(
  checkpoint: Checkpoint,
  node: GraphNode,
  result = node.results[0],
): SymbolicShape | undefined {
  return (result === undefined ? undefined : tensorNamed(checkpoint, result))?.shape ?? node.shape;
}

/** Exporters make up long names for the sizes that they do not know. */
export const briefShape = (shape: SymbolicShape): string =>
  formatShape(shape.map((size) => (typeof size === 'string' && size.length > 10 ? '?' : size)));

function briefValue(value: Detail): string | undefined {
  if (typeof value === 'number') return String(Number(value.toPrecision(3)));
  if (typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  if (typeof value === 'string') return value.length <= 12 ? value : undefined;
  if (!isDetailList(value) || value.length > 4 || value.length === 0) return undefined;
  const parts = value.map((item) => (typeof item === 'string' ? undefined : briefValue(item)));
  return parts.includes(undefined) ? undefined : parts.join(',');
}

/** Its main weight, and the attributes that are short enough for a box, a kernel's first. */
function briefSettings(checkpoint: Checkpoint, { weights = [], attributes }: GraphNode): string[] {
  const weight = weights
    .map((name) => tensorNamed(checkpoint, name)?.shape ?? [])
    .find((shape) => shape.length > 1);
  const pressing = (key: string): number =>
    -['stride', 'kernel'].findIndex((it) => key.includes(it));
  const settings = [...(attributes ?? [])]
    .sort(([a], [b]) => pressing(a) - pressing(b))
    .flatMap(([key, value]) => {
      const text = briefValue(value);
      return text === undefined || BOOKKEEPING.test(key)
        ? []
        : `${key.replace('_shape', '')} ${text}`;
    });
  return [...(weight ? [`W ${formatShape(weight)}`] : []), ...settings].slice(0, 2);
}

export function subtitleOf({ flat, tree }: Named, status: Status, item: number): string {
  const group = tree.group(item);
  const state = status.stateOf(item);
  if (group) {
    const { completed, running, failed, remaining } = status.counts;
    const total = completed[item]! + running[item]! + failed[item]! + remaining[item]!;
    let size = plural(tree.sizes[item]!, 'node');
    if (status.checkpoint.graph!.derived)
      size = `${formatCompact(status.parametersIn(item))} parameters`;
    else if (state === 'completed') size += ', all done';
    else if (state) size = `${formatCount(completed[item]!)} of ${formatCount(total)} done`;
    return group.kind === 'repeat' ? `× ${formatCount(group.times)} · ${size}` : size;
  }
  const node = flat.nodes[item]!;
  if (status.checkpoint.graph!.derived) {
    const [main] = status.weightsOf(item);
    if (!main || main.dtype === 'unknown') return '';
    return `${formatShape(main.shape)} · ${main.dtype}`;
  }
  const shape = shapeOf(status.checkpoint, node, status.mainResult(item));
  const spot = status.health.spots.get(item);
  const parts = [
    shape && briefShape(shape),
    spot && describeNonFinite(spot.statistics),
    state !== 'completed' && state,
    ...(node.results.length > 0 ? [] : briefSettings(status.checkpoint, node)),
  ].filter(Boolean);
  return parts.join(' · ') || (node.kind === 'operator' ? '' : node.kind);
}
