import type { ReactNode } from 'react';
import type { Compilation } from '../../../model/records';
import { formatBytes, formatCompact, formatShare, formatValue } from '../../../model/wording';
import { Tiles } from '../../kit/cards';

type Figures = Compilation['estimates'];

const ESTIMATES: readonly (readonly [keyof Figures, string, (value: number) => string])[] = [
  ['execTimeMicroseconds', 'Estimated time', (value) => `${formatValue(value)} µs`],
  ['memoryBytes', 'Estimated memory', formatBytes],
  ['flops', 'Estimated work', (value) => `${formatCompact(value)} FLOPs`],
  ['cacheEfficiency', 'Estimated cache efficiency', formatShare],
];

export function Estimates({
  figures,
  before,
}: {
  figures: Figures;
  before: Figures | undefined;
}): ReactNode {
  const tiles = ESTIMATES.map(([key, label, format]) => {
    const text = (value: number): string =>
      Number.isFinite(value) ? format(value) : formatValue(value);
    const [now, then] = [figures[key], before?.[key]];
    if (then === undefined) return { label, value: text(now) };
    const share = Math.abs((now - then) / then);
    const movement = Number.isFinite(share)
      ? `${now > then ? '▲' : '▼'} ${formatShare(share)} from`
      : 'was';
    return {
      label,
      value: text(now),
      note: Object.is(now, then) ? 'unchanged' : `${movement} ${text(then)}`,
    };
  });
  return <Tiles tiles={tiles} />;
}
