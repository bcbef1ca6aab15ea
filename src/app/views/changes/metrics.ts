import type { Change } from '../../../compare/change';
import { countOf } from '../../../model/tensor';
import { formatShare, formatValue } from '../../../model/wording';
import { choiceParam, flagParam } from '../../state/param-kinds';

export const METRIC = choiceParam('metric', ['l2', 'max', 'cosine', 'share']);
export const PER_STEP = flagParam('per-step');

export type MetricId = typeof METRIC.fallback;

export interface Metric {
  readonly title: string;
  /** What the colour stands for: always larger for a tensor that moved further. */
  readonly legend: string;
  /** Infinity for a tensor that left zero, and null where there is nothing to go by. */
  measure(change: Change): number | null;
  format(value: number): string;
}

const formatSize = (value: number): string =>
  value === Infinity ? 'from 0' : formatValue(value, 2);

export const METRICS: Readonly<Record<MetricId, Metric>> = {
  l2: {
    title: 'Relative L2',
    legend: 'relative L2',
    measure: ({ delta }) => delta?.relL2 ?? (delta?.distance ? Infinity : null),
    format: formatSize,
  },
  max: {
    title: 'Largest change',
    legend: 'largest change',
    measure: ({ delta }) => delta?.maxAbs ?? null,
    format: formatSize,
  },
  cosine: {
    title: 'Cosine',
    legend: '1 − cosine',
    measure: ({ delta }) =>
      typeof delta?.cosine === 'number' ? Math.max(0, 1 - delta.cosine) : null,
    format: formatSize,
  },
  share: {
    title: 'Values changed',
    legend: 'values changed',
    measure: (change) =>
      change.delta ? change.delta.changedElements / comparedCount(change) : null,
    format: formatShare,
  },
};

/** How many positions both sides have. */
export function comparedCount({ before, after }: Change): number {
  return countOf(after?.shape.map((size, axis) => Math.min(size, before?.shape[axis] ?? 0)) ?? []);
}
