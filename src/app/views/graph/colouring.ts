// The ways to colour a graph. Each says in words, on the node and in a key, what its colours say.
import { interpolateViridis, scaleSequentialLog } from 'd3';
import type { Need } from '../../../graph/analysis/resume';
import { tensorNamed } from '../../../model/checkpoint';
import type { GraphNode } from '../../../model/graph';
import { statisticsOf } from '../../../model/measurements';
import { countOf, type Tensor } from '../../../model/tensor';
import { formatCompact, formatValue } from '../../../model/wording';
import type { Palette } from '../../kit/palette';
import type { Paint } from './params';
import type { Status, Tag } from './status';
import type { Picture } from './use-picture';

export interface Colouring {
  /** Takes the place of the state's colour. Null for an item that this colouring says nothing of. */
  tint?(item: number): string | null;
  /** A colour for the left edge of a node. */
  stripe?(item: number): string | undefined;
  note?(item: number): string | undefined;
  tag?(item: number): Tag | undefined;
  readonly key?: readonly Tag[];
  readonly ramp?: { readonly low: string; readonly high: string; readonly colours: string[] };
  readonly lack?: string;
}

const FAMILIES = [
  {
    text: 'convolution, product',
    tone: 'accent',
    ops: /conv(?!ert)|gemm|matmul|linear|mm$|lstm|gru|rnn|embed|attention/i,
  },
  { text: 'normalisation', tone: 'good', ops: /norm/i },
  { text: 'activation', tone: 'warning', ops: /elu|silu|sigmoid|tanh|softmax|swish/i },
] as const;

/** Where there are no states to show. */
function byFamily({ flat }: Pick<Picture, 'flat'>, palette: Palette): Colouring {
  const { operations, nodeOperations } = flat.outline;
  const families = operations.map(({ kind, op }) =>
    kind === 'operator' ? FAMILIES.find(({ ops }) => ops.test(op)) : undefined,
  );
  return {
    stripe(item) {
      const family = families[nodeOperations[item] ?? -1];
      return family && palette[family.tone];
    },
    key: FAMILIES.filter((family) => families.includes(family)),
  };
}

/** From the least pressing to the most. */
const RESUME_ROLES: readonly Tag[] = [
  { text: 'needed', tone: 'good' },
  { text: 'ready', tone: 'accent' },
  { text: 'waits', tone: 'muted' },
  { text: 'runs again', tone: 'warning' },
  { text: 'blocks resuming', tone: 'error' },
];

function byResume(
  { tree }: Pick<Picture, 'tree'>,
  { resume, checkpoint }: Status,
  palette: Palette,
): Colouring {
  if (!resume || resume.status === 'finished') return { lack: 'Nothing remains to run' };
  const nodesOf = (needs: readonly Need[]): number[] => needs.flatMap(({ node }) => node ?? []);
  const rerun = new Set(resume.rerun);
  const fed = new Set(
    checkpoint.graph!.edges.flatMap(({ from, to }) => (rerun.has(from) ? to : [])),
  );
  const lists = [
    nodesOf(resume.needed),
    resume.ready.filter((node) => !fed.has(node)),
    resume.ready.filter((node) => fed.has(node)),
    resume.rerun,
    nodesOf(resume.blockers),
  ];
  const own = new Uint8Array(tree.root + 1);
  lists.forEach((nodes, role) => nodes.forEach((node) => (own[node] = role + 1)));
  const gathered = tree.gather(own.slice(), Math.max);
  const tag = (item: number): Tag | undefined =>
    RESUME_ROLES[(tree.group(item) ? gathered : own)[item]! - 1];
  return {
    tag,
    tint(item) {
      const role = tag(item);
      return role ? palette[role.tone] : null;
    },
    key: RESUME_ROLES.filter((_, role) => lists[role]!.length > 0),
  };
}

/** The low end of viridis is left out: it is too near to NaN's magenta. */
const ramp = (share: number): string => interpolateViridis(0.28 + 0.72 * share);

function byAmount(
  { flat, tree }: Pick<Picture, 'flat' | 'tree'>,
  amountOf: (node: GraphNode) => number | undefined,
  format: (amount: number) => string,
  lack: string,
): Colouring {
  const own = new Float64Array(tree.root + 1).fill(-1);
  let [low, high] = [Infinity, 0];
  flat.nodes.forEach((node, index) => {
    const amount = (own[index] = amountOf(node) ?? -1);
    if (amount > 0) [low, high] = [Math.min(low, amount), Math.max(high, amount)];
  });
  if (high === 0) return { lack };
  const gathered = tree.gather(own.slice(), Math.max);
  const at = (item: number): number => (tree.group(item) ? gathered : own)[item]!;
  const scale = scaleSequentialLog([low, high], ramp).clamp(true);
  return {
    tint: (item) => (at(item) < 0 ? null : scale(at(item))),
    note: (item) =>
      at(item) < 0 ? undefined : `${tree.group(item) ? 'up to ' : ''}${format(at(item))}`,
    ramp: { low: format(low), high: format(high), colours: [0, 0.25, 0.5, 0.75, 1].map(ramp) },
  };
}

export function colouringOf(
  paint: Paint,
  picture: Pick<Picture, 'flat' | 'tree'>,
  status: Status,
  palette: Palette,
): Colouring {
  const { checkpoint, measurements } = status;
  const resultsOf = ({ results }: GraphNode): Tensor[] =>
    results.flatMap((name) => tensorNamed(checkpoint, name) ?? []);

  function magnitudeOf(node: GraphNode): number {
    return resultsOf(node).reduce((most, result) => {
      const { min = null, max = null } = statisticsOf(measurements, result) ?? {};
      return min === null || max === null ? most : Math.max(most, -min, max);
    }, -1);
  }
  function sizeOf(node: GraphNode): number | undefined {
    const results = resultsOf(node);
    if (results.length > 0) return results.reduce((sum, { shape }) => sum + countOf(shape), 0);
    const { shape } = node;
    return shape?.every((size) => typeof size === 'number') ? countOf(shape) : undefined;
  }

  switch (paint) {
    case 'state':
      return checkpoint.execution ? {} : byFamily(picture, palette);
    case 'resume':
      return byResume(picture, status, palette);
    case 'magnitude':
      return byAmount(
        picture,
        magnitudeOf,
        (it) => `|x| ≤ ${formatValue(it, 3)}`,
        'No result is stored',
      );
    case 'size':
      return byAmount(
        picture,
        sizeOf,
        (it) => `${formatCompact(it)} values`,
        'No result has a known size',
      );
  }
}
