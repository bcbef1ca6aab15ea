// The ways to colour a graph. Each says in words, on the node and in a key, what its colours say.
import type { Need } from '../../../graph/analysis/resume';
import { tensorNamed } from '../../../model/checkpoint';
import { statisticsOf } from '../../../model/measurements';
import { countOf, type Tensor } from '../../../model/tensor';
import { formatCompact, formatValue } from '../../../model/wording';
import type { Palette } from '../../kit/palette';
import type { Paint } from './params';
import type { Status, Tag } from './status';
import type { Picture } from './use-picture';
import { byAmount, byRank, type Colouring } from './scales';
import {
  byChange,
  byFinding,
  byNorm,
  byQuantisation,
  bySoundness,
  type Evidence,
} from './weight-colouring';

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
  return byRank(tree, own, RESUME_ROLES, palette);
}

/** A mask is often filled with the lowest number of its type, which would flatten any scale. */
const isMaskFill = (size: number, dtype: string): boolean =>
  size >= (dtype === 'f16' ? 65_000 : 3e38);

export function colouringOf(
  paint: Exclude<Paint, 'auto'>,
  picture: Pick<Picture, 'flat' | 'tree'>,
  status: Status,
  evidence: Evidence,
  palette: Palette,
): Colouring {
  const { checkpoint, measurements } = status;
  const { nodes } = picture.flat;
  const valuesOf = (node: number): Tensor[] =>
    checkpoint.graph!.derived
      ? status.weightsOf(node)
      : nodes[node]!.results.flatMap((name) => tensorNamed(checkpoint, name) ?? []);

  function magnitudeOf(node: number): number {
    return valuesOf(node).reduce((most, result) => {
      const { min = null, max = null } = statisticsOf(measurements, result) ?? {};
      if (min === null || max === null) return most;
      return Math.max(most, max, isMaskFill(-min, result.dtype) ? 0 : -min);
    }, -1);
  }
  function sizeOf(node: number): number | undefined {
    const results = valuesOf(node);
    if (results.length > 0) return results.reduce((sum, { shape }) => sum + countOf(shape), 0);
    const { shape } = nodes[node]!;
    return shape?.every((size) => typeof size === 'number') ? countOf(shape) : undefined;
  }

  switch (paint) {
    case 'state':
      return checkpoint.execution || checkpoint.graph!.derived ? {} : byFamily(picture, palette);
    case 'resume':
      return byResume(picture, status, palette);
    case 'magnitude':
      return byAmount(picture, {
        amountOf: magnitudeOf,
        format: (it) => `|x| ≤ ${formatValue(it, 3)}`,
        lack: 'No result is stored',
      });
    case 'size':
      return byAmount(picture, {
        amountOf: sizeOf,
        format: (it) => `${formatCompact(it)} values`,
        lack: 'No result has a known size',
      });
    case 'change':
      return byChange(picture, status, evidence);
    case 'quantisation':
      return byQuantisation(picture, status, evidence);
    case 'norm':
      return byNorm(picture, status);
    case 'nan':
      return bySoundness(picture, status, palette);
    case 'findings':
      return byFinding(picture, evidence, palette);
  }
}
