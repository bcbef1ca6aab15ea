// What is far beyond a tensor's typical magnitude is known only when all of it is read. Until then,
// the few values that stand out of their block are kept.
import type { Outliers } from '../../model/measurements';
import type { ScanBlock } from './block';
import type { Moments } from './moments';

const OUTLIER_FACTOR = 1e6;
const KEPT = 16;

interface Peak {
  readonly magnitude: number;
  readonly position: number;
}

export interface Peaks {
  /** The largest first. */
  readonly kept: Peak[];
  /** The largest magnitude among all other values. */
  rest: number;
}

export const noPeaks = (): Peaks => ({ kept: [], rest: 0 });

function addPeak(peaks: Peaks, peak: Peak): void {
  const { kept } = peaks;
  kept.splice(kept.findLastIndex((other) => other.magnitude >= peak.magnitude) + 1, 0, peak);
  if (kept.length > KEPT) peaks.rest = Math.max(peaks.rest, kept.pop()!.magnitude);
}

/** Whether a few values hold most of the block's energy, and dwarf some ordinary one. */
function hasPeaks(block: ScanBlock, { count, mean, std }: Moments, largest: number): boolean {
  if (count * ((mean / largest) ** 2 + (std / largest) ** 2) > 2 * KEPT) return false;
  let zeros = 0;
  for (let probe = 0; probe < 8; probe++) {
    const magnitude = Math.abs(block.at(Math.floor((probe * block.length) / 8)));
    if (magnitude === 0) zeros++;
    else if (magnitude * 1000 < largest) return true;
  }
  return zeros > 3;
}

export function addBlockPeaks(
  peaks: Peaks,
  block: ScanBlock,
  moments: Moments,
  positionOf: (index: number) => number,
): void {
  const largest = Math.max(-moments.min, moments.max);
  if (largest <= peaks.rest) return;
  if (!hasPeaks(block, moments, largest)) {
    peaks.rest = largest;
    return;
  }
  const { values } = block.decoded;
  for (let index = 0; index < values.length; index++) {
    const magnitude = Math.abs(values[index]!);
    if (magnitude > peaks.rest && magnitude < Infinity) {
      addPeak(peaks, { magnitude, position: positionOf(index) });
    }
  }
}

/** Each value that was read occurs `times` times. */
export function outliersFrom(
  parts: readonly Peaks[],
  typical: number,
  times: number,
): Outliers | undefined {
  const least = typical * OUTLIER_FACTOR;
  const rest = parts.reduce((most, part) => Math.max(most, part.rest), 0);
  const found = parts.flatMap(({ kept }) => kept).filter(({ magnitude }) => magnitude >= least);
  const isExact = rest < least;
  if (isExact && found.length === 0) return undefined;
  const [largest] = found.sort((a, b) => b.magnitude - a.magnitude);
  return {
    count: (found.length + Number(!isExact)) * times,
    isExact,
    ...(largest && largest.magnitude >= rest && { position: largest.position }),
  };
}
