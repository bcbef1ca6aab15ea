// The matrix's rows: a section for each role, in which tensors fold by module.
import type { PairedTrack } from '../../../compare/grid';
import { nameTree, pathTo, type NameNode } from '../../../model/name-tree';
import { shownName, type Role, type Tensor } from '../../../model/tensor';
import { textsParam } from '../../state/param-kinds';

/** The keys of the rows that the user unfolded, and after a `!` of those folded. */
export const FOLDS = textsParam('folds');

export interface Row {
  readonly key: string;
  readonly label: string;
  readonly depth: number;
  readonly tracks: readonly PairedTrack[];
  /** Absent on the row of one tensor. */
  readonly isOpen?: boolean;
  readonly isSection?: boolean;
}

type Node = NameNode<PairedTrack>;

export interface Outline {
  readonly roots: readonly Node[];
  readonly nameOf: (track: PairedTrack) => string;
}

const SECTIONS: Readonly<Record<Role, string>> = {
  weight: 'Weights',
  input: 'Inputs',
  result: 'Results',
  optimizer: 'Optimizer state',
  state: 'Other state',
};

/** A module of no more tensors is listed flat: a row for its name would cost more than it saves. */
const FLAT_MODULE = 4;
/** Modules unfold by themselves, level by level, while the rows stay within this. */
const OPENING_ROWS = 34;

const isFoldable = ({ key, items }: Node): boolean => key in SECTIONS || items.length > FLAT_MODULE;

const latestOf = ({ before, after }: PairedTrack): Tensor =>
  after.findLast(Boolean) ?? before.findLast(Boolean)!;

const isNumbered = ({ label }: Node): boolean => /^\d/.test(label);

/** A beginning that all names share, such as `model/`, needs no row. */
function withoutTrunk(nodes: readonly Node[]): readonly Node[] {
  const children = nodes.length === 1 && !nodes[0]!.repeats ? nodes[0]!.children : [];
  return children.length > 0 && !children.some(isNumbered) ? withoutTrunk(children) : nodes;
}

export function outlineOf(tracks: readonly PairedTrack[]): Outline {
  const latest = new Map(tracks.map((track) => [track, latestOf(track)]));
  const nameOf = (track: PairedTrack): string => shownName(latest.get(track)!);
  const sections = Object.entries(SECTIONS).flatMap(([key, label]): Node | [] => {
    const items = tracks.filter((track) => latest.get(track)!.role === key);
    return items.length > 0
      ? { key, label, items, children: withoutTrunk(nameTree(items, nameOf)) }
      : [];
  });
  return { roots: sections.length === 1 ? sections[0]!.children : sections, nameOf };
}

const rowsFor = (nodes: readonly Node[]): number =>
  nodes.reduce((rows, node) => rows + (isFoldable(node) ? 1 : node.items.length), 0);

/** As many levels of the model as fit, and the way to the tensor that the verdict points at. */
export function openAtFirst({ roots }: Outline, telling: PairedTrack | undefined): Set<Node> {
  const open = new Set(telling ? pathTo(roots, telling) : []);
  let level = roots.filter(
    (node) => isFoldable(node) && node.key !== 'optimizer' && node.key !== 'state',
  );
  for (let rows = rowsFor(roots); level.length > 0;) {
    const children = level.flatMap((node) => node.children);
    rows += rowsFor(children);
    if (rows > OPENING_ROWS && level.length > 1) break;
    for (const node of level) open.add(node);
    level = children.filter(isFoldable);
  }
  return open;
}

export function rowsOf(
  { roots, nameOf }: Outline,
  atFirst: ReadonlySet<Node>,
  folds: readonly string[],
): Row[] {
  const chosen = new Set(folds);
  const rows: Row[] = [];
  const stack = roots.map((node) => ({ node, depth: 0, section: '', stem: '' })).reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth, section, stem } = next;
    const { items, children } = node;
    if (!isFoldable(node)) {
      // A branch's key is a sign, the path up to its label, the label and a separator.
      const end = node.item ? nameOf(node.item).length : node.key.length - 2;
      for (const track of items) {
        const label = nameOf(track).slice(end - node.label.length);
        rows.push({ key: `=${track.name}`, label, depth, tracks: [track] });
      }
      continue;
    }
    const isSection = node.key in SECTIONS;
    const label = stem + node.label;
    const path = node.repeats ? stem : label + node.key.at(-1)!;
    if (!isSection && children.length === 1) {
      stack.push({ node: children[0]!, depth, section, stem: path });
      continue;
    }
    const key = section + node.key;
    const isOpen = chosen.has(key) || (atFirst.has(node) && !chosen.has(`!${key}`));
    rows.push({ key, label, depth, tracks: items, isOpen, isSection });
    if (!isOpen) continue;
    // A bare number says little, so a layer keeps the last word of its parent: `layers.3`.
    const word = isSection ? '' : (/[^./]*.$/.exec(path.slice(-60))?.[0] ?? '');
    for (const child of children.toReversed())
      stack.push({
        node: child,
        depth: depth + 1,
        section: isSection ? key : section,
        stem: isNumbered(child) ? word : '',
      });
  }
  return rows;
}

export const toggled = (folds: readonly string[], { key, isOpen }: Row): string[] => [
  ...folds.filter((fold) => fold !== key && fold !== `!${key}`),
  isOpen ? `!${key}` : key,
];
