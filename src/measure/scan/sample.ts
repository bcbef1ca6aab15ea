import { quickselect } from 'd3';

const SAMPLE_VALUES = 64;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** One position in each 64th of a tensor, staggered so that they do not line up in a column. */
export function samplePositions(count: number): number[] {
  const length = Math.min(count, SAMPLE_VALUES);
  const positions = [];
  for (let at = 0; at < length; at++) {
    const from = Math.floor((at * count) / length);
    const to = Math.floor(((at + 1) * count) / length);
    positions.push(from + Math.floor((((at + 1) * GOLDEN_RATIO) % 1) * (to - from)));
  }
  return positions;
}

export function joinSamples([first, ...others]: readonly Float32Array[]): Float32Array {
  return others.reduce((sum, other) => sum.map((value, at) => value + other[at]!), first!);
}

const magnitudes = new Float32Array(SAMPLE_VALUES);

/** The median magnitude of the finite values that are not zero. */
export function typicalOf(sample: Float32Array): number | undefined {
  let count = 0;
  for (const value of sample) {
    if (value !== 0 && Number.isFinite(value)) magnitudes[count++] = Math.abs(value);
  }
  const rank = (count - 1) >> 1;
  return count > 0 ? quickselect(magnitudes, rank, 0, count - 1)[rank] : undefined;
}
