import type { ReactNode } from 'react';
import { clamp } from '../../../model/clamp';
import { compressionOf } from '../../../model/records';
import { formatBytes, formatShare } from '../../../model/wording';
import styles from './lineage.module.css';
import type { RestoreChain, Version } from './versions';

const LOW = 30;
const TIER = 34;
const MAX_TIERS = 3;
/** The widths of a label with and without its last words. */
const [WORDY, TERSE] = [84, 48];

interface ArcsProps {
  readonly shown: readonly Version[];
  readonly versions: ReadonlyMap<string, Version>;
  readonly chain: RestoreChain;
  readonly columnWidth: number;
}

/** An arc into each version from each that it has a delta from. Longer ones stand higher. */
export function Arcs({ shown, versions, chain, columnWidth }: ArcsProps): ReactNode {
  const first = shown[0]?.place ?? 0;
  const xOf = ({ place }: Version): number =>
    (clamp(place - first, -1, shown.length) + 0.5) * columnWidth;
  const arcs = shown.flatMap((to) => {
    const sources = new Set([
      ...to.arrivals.map(({ fromVersion }) => String(fromVersion)),
      to.base,
    ]);
    return [...sources].flatMap((id) => {
      const from = versions.get(id ?? '');
      if (!from) return [];
      const delta = to.arrivals.find(({ fromVersion }) => String(fromVersion) === id);
      return {
        from,
        to,
        delta,
        rise: LOW + TIER * (Math.min(Math.abs(to.place - from.place) || 1, MAX_TIERS) - 1),
      };
    });
  });
  const height = Math.max(LOW, ...arcs.map(({ rise }) => rise)) + 34;
  // Where labels would meet, the first keeps its place. The table below has all the figures.
  const labelled: typeof arcs = [];
  const middleOf = ({ from, to }: (typeof arcs)[number]): number => (xOf(from) + xOf(to)) / 2;
  const room = columnWidth < WORDY ? TERSE : WORDY;
  for (const arc of arcs.filter((it) => it.delta && middleOf(it) > columnWidth / 3)) {
    const meets = (other: typeof arc): boolean =>
      other.rise === arc.rise && Math.abs(middleOf(other) - middleOf(arc)) < room;
    if (!labelled.some(meets)) labelled.push(arc);
  }
  return (
    <svg
      className={styles.arcs}
      width={shown.length * columnWidth}
      height={height}
      role="img"
      aria-label="Deltas between versions; the table below has their figures"
    >
      {arcs.map((arc) => {
        const { from, to, delta, rise } = arc;
        const [start, end] = [xOf(from) + 3, xOf(to) - 3];
        const middle = (start + end) / 2;
        const top = height - (rise * 4) / 3;
        const ratio = delta && compressionOf(delta, to.entry);
        const isStored = to.base === from.id;
        const isNeeded = isStored && chain.versions.includes(to) && chain.versions.includes(from);
        return (
          <g
            key={`${from.id} ${to.id}`}
            data-needed={isNeeded ? chain.end : undefined}
            data-stored={isStored}
          >
            <path d={`M${start} ${height}C${start} ${top} ${end} ${top} ${end} ${height - 5}`} />
            <polygon
              points={`${end - 4},${height - 7} ${end + 4},${height - 7} ${end},${height}`}
            />
            {delta && labelled.includes(arc) && (
              <text x={middle} y={height - rise - (ratio === undefined ? 7 : 20)}>
                {formatBytes(delta.deltaBytes)}
                <tspan x={middle} dy={13}>
                  {ratio !== undefined && formatShare(ratio) + (room === WORDY ? ' of full' : '')}
                </tspan>
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
}
