// Colours for what is known of the nodes' weights.
import { max } from 'd3';
import type { Change } from '../../../compare/change';
import { readersIn } from '../../../graph/model-graph';
import { isTrained } from '../../../model/classes';
import type { Finding } from '../../../model/finding';
import { statisticsOf } from '../../../model/measurements';
import { formatCount, formatValue } from '../../../model/wording';
import type { Palette } from '../../kit/palette';
import { byAmount, byRank, type Colouring } from './scales';
import type { Status, Tag } from './status';
import type { Picture } from './use-picture';

/** What the rest of the page knows of the weights. */
export interface Evidence {
  /** By the name of each tensor; absent where nothing comes before the checkpoint. */
  readonly changes?: ReadonlyMap<string, Change>;
  /** The ends of the scale of change, the same through the run. */
  readonly domain?: readonly [number, number];
  /** Those up to this checkpoint, so that they add up under Play. */
  readonly findings: readonly Finding[];
}

type Shape = Pick<Picture, 'flat' | 'tree'>;

export function byChange(picture: Shape, status: Status, { changes, domain }: Evidence): Colouring {
  if (!changes) return { lack: 'No checkpoint comes before this one' };
  const { tree } = picture;
  const changesAt = (node: number): Change[] =>
    status.weightsOf(node).flatMap((it) => (isTrained(it) && changes.get(it.name)) || []);
  const colouring = byAmount(picture, {
    amountOf: (node) => max(changesAt(node), ({ delta }) => delta?.relL2 || undefined),
    format: (amount) => formatValue(amount, 2),
    title: 'relative L2',
    lack: 'No weight changed',
    domain,
  });
  const isStill = (own: Change[]): boolean =>
    own.length > 0 && own.every(({ kind }) => kind === 'same');
  const still = tree.gather(
    new Int32Array(tree.root + 1).map((_, item) =>
      Number(item < tree.nodeCount && isStill(changesAt(item))),
    ),
    (total, count) => total + count,
  );
  return {
    ...colouring,
    note(item) {
      const amount = colouring.note?.(item);
      if (!tree.group(item))
        return amount ?? (still[item] ? 'unchanged' : changesAt(item)[0]?.kind);
      // The largest change alone would hide an expert that no token reaches.
      if (!still[item]) return amount;
      return amount ? `${amount} · ${formatCount(still[item])} unchanged` : 'unchanged';
    },
  };
}

/** Against the original: the change of each weight that is held in another type. */
export function byQuantisation(picture: Shape, status: Status, { changes }: Evidence): Colouring {
  return byAmount(picture, {
    amountOf: (node) =>
      max(status.weightsOf(node), ({ name }) => {
        const { before, after, delta } = changes?.get(name) ?? {};
        const isRecast =
          before?.dtype !== after?.dtype || before?.values.kind !== after?.values.kind;
        return (isRecast && delta?.relL2) || undefined;
      }),
    format: (amount) => formatValue(amount, 2),
    title: 'relative error',
    lack: changes
      ? 'No weight was rounded to another type'
      : 'Open the original too, to measure it',
  });
}

export function byNorm(picture: Shape, status: Status): Colouring {
  return byAmount(picture, {
    amountOf(node) {
      const [main] = status.weightsOf(node);
      return (main && statisticsOf(status.measurements, main)?.l2) ?? undefined;
    },
    format: (amount) => formatValue(amount, 3),
    title: 'L2 norm',
    lack: 'No weight is measured',
  });
}

const SOUNDNESS: readonly Tag[] = [
  { text: 'finite', tone: 'good' },
  { text: 'Inf', tone: 'warning' },
  { text: 'NaN', tone: 'nan' },
];

export function bySoundness({ tree }: Shape, status: Status, palette: Palette): Colouring {
  const ranks = new Uint8Array(tree.root + 1);
  for (let node = 0; node < tree.nodeCount; node++) {
    const rank = max(status.weightsOf(node), (weight) => {
      const own = isTrained(weight) ? statisticsOf(status.measurements, weight) : undefined;
      return own && (own.nan > 0 ? 3 : own.posInf + own.negInf > 0 ? 2 : 1);
    });
    ranks[node] = rank ?? 0;
  }
  return { ...byRank(tree, ranks, SOUNDNESS, palette), tag: undefined };
}

const SEVERITIES: readonly (Tag & { text: Finding['severity'] })[] = [
  { text: 'note', tone: 'accent' },
  { text: 'warning', tone: 'warning' },
  { text: 'error', tone: 'error' },
];

export function byFinding(
  { flat, tree }: Shape,
  { findings }: Evidence,
  palette: Palette,
): Colouring {
  const ranks = new Uint8Array(tree.root + 1);
  const kinds = new Map<number, Set<string>>();
  for (const { tensor = '', node = readersIn(flat).get(tensor), severity, kind } of findings) {
    if (node === undefined || node >= tree.nodeCount) continue;
    ranks[node] = Math.max(ranks[node]!, 1 + SEVERITIES.findIndex(({ text }) => text === severity));
    for (const item of [node, ...tree.around(node)])
      kinds.set(item, (kinds.get(item) ?? new Set<string>()).add(kind));
  }
  if (kinds.size === 0) return { lack: 'No finding names a weight, up to this checkpoint' };
  return {
    ...byRank(tree, ranks, SEVERITIES, palette),
    tag: undefined,
    note: (item) => [...(kinds.get(item) ?? [])].join(', ') || undefined,
  };
}
