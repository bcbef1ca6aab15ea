// Kernels for a block of any doubles. Sums are taken of values scaled by a power of two, so that
// none overflows or underflows.
import { clamp } from '../../model/clamp';
import { BLOCK_VALUES } from '../../values/blocks';
import type { Decoded, Floats } from '../../values/decode';
import { noMoments, type Moments } from './moments';
import { noMovement, type Movement } from './movement';

/** Long enough for both parts of complex values. */
const NO_RESIDUES = new Float64Array(2 * BLOCK_VALUES);

/** A power of two that brings `largest` near 1. */
const scaleFor = (largest: number): number =>
  2 ** -clamp(Math.round(Math.log2(largest)), -1000, 1000);

export function carefulMoments(values: Floats): Moments {
  let nan = 0;
  let posInf = 0;
  let negInf = 0;
  let zeros = 0;
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value - value === 0) {
      if (value < min) min = value;
      if (value > max) max = value;
      if (value === 0) zeros++;
    } else if (value > 0) posInf++;
    else if (value < 0) negInf++;
    else nan++;
  }
  const count = values.length - nan - posInf - negInf;
  const moments = { ...noMoments(), nan, posInf, negInf, zeros, count, min, max };
  if (count === 0) return moments;
  if (min === max) return { ...moments, mean: min };
  const scale = scaleFor(Math.max(-min, max));
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value - value === 0) sum += value * scale;
  }
  const centre = sum / count;
  let drift = 0;
  let squares = 0;
  for (let i = 0; i < values.length; i++) {
    const deviation = values[i]! * scale - centre;
    if (deviation - deviation !== 0) continue;
    drift += deviation;
    squares += deviation * deviation;
  }
  const variance = Math.max(0, squares / count - (drift / count) ** 2);
  const mean = Math.abs(centre) ** 2 > variance ? centre + drift / count : centre;
  return { ...moments, mean: mean / scale, std: Math.sqrt(variance) / scale };
}

export function carefulMovement(before: Decoded, after: Decoded): Movement {
  const [a, b] = [before.values, after.values];
  const [restA, restB] = [before.residues ?? NO_RESIDUES, after.residues ?? NO_RESIDUES];
  let changed = 0;
  let count = 0;
  let maxAbs = 0;
  let maxBefore = 0;
  let maxAfter = 0;
  for (let i = 0; i < a.length; i++) {
    const x = a[i]!;
    const y = b[i]!;
    if (x - x === 0 && y - y === 0) {
      const step = Math.abs(y - x + (restB[i]! - restA[i]!));
      count++;
      if (step > 0) changed++;
      if (step > maxAbs) maxAbs = step;
      if (Math.abs(x) > maxBefore) maxBefore = Math.abs(x);
      if (Math.abs(y) > maxAfter) maxAfter = Math.abs(y);
    } else if (!Object.is(x, y)) changed++;
  }
  if (count === 0) return { ...noMovement(), changed };
  const [stepScale, scaleA, scaleB] = [scaleFor(maxAbs), scaleFor(maxBefore), scaleFor(maxAfter)];
  let steps = 0;
  let squaresA = 0;
  let squaresB = 0;
  let products = 0;
  for (let i = 0; i < a.length; i++) {
    const x = a[i]!;
    const y = b[i]!;
    if (x - x !== 0 || y - y !== 0) continue;
    const step =
      maxAbs < Infinity
        ? (y - x + (restB[i]! - restA[i]!)) * stepScale
        : y * stepScale - x * stepScale;
    steps += step * step;
    squaresA += x * scaleA * (x * scaleA);
    squaresB += y * scaleB * (y * scaleB);
    products += x * scaleA * (y * scaleB);
  }
  return {
    changed,
    count,
    maxAbs,
    rmsStep: Math.sqrt(steps / count) / stepScale,
    rmsBefore: Math.sqrt(squaresA / count) / scaleA,
    rmsAfter: Math.sqrt(squaresB / count) / scaleB,
    cosine: products && products / Math.sqrt(squaresA * squaresB),
  };
}
