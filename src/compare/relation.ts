// What kind of difference two tensors have. The scan tells rounding from change; the rest is told here.
import { derive, transposedOf } from '../model/derived';
import { DTYPES, isDType, precisionOf } from '../model/dtypes';
import {
  deltaOf,
  nonFiniteCount,
  statisticsOf,
  type Delta,
  type MeasurementTables,
  type Statistics,
} from '../model/measurements';
import { countOf, hasValues, sameShape, type Tensor } from '../model/tensor';

export type Relation = 'rounding' | 'transposed' | 'permuted' | 'scaled' | 'changed';

export interface Explanation {
  readonly relation: Relation;
  /** Of a scaled tensor. */
  readonly factor?: number;
  /** Of a transposed one: the later tensor turned back, and what differs then. */
  readonly aligned?: { readonly tensor: Tensor; readonly delta: Delta };
}

/** How closely two sums over the same values in another order agree. */
const SUMMING = 1e-5;

/** The most that storing moves a value, as a share of the largest. */
function coarsenessOf(dtype: string): number {
  const [, bits] = /^(?:int|nf|fp)(\d)$/.exec(dtype) ?? [];
  if (bits) return dtype === 'fp8' ? 2 ** -4 : 2 ** (2 - Number(bits));
  if (!isDType(dtype) || DTYPES[dtype].kind !== 'block') return precisionOf(dtype).relative;
  return 2 ** (2 - (8 * DTYPES[dtype].blockBytes) / DTYPES[dtype].blockValues);
}

const largestOf = ({ min, max }: Statistics): number => Math.max(-(min ?? 0), max ?? 0);

function finitePair(
  before: Tensor,
  after: Tensor,
  measurements: MeasurementTables,
): [Statistics, Statistics] | undefined {
  const [a, b] = [statisticsOf(measurements, before), statisticsOf(measurements, after)];
  return a?.l2 && b?.l2 && nonFiniteCount(a) + nonFiniteCount(b) === 0 ? [a, b] : undefined;
}

/** Whether the figures that no reordering changes agree, while single values moved by their own size. */
function mayBeReordered(
  before: Tensor,
  after: Tensor,
  delta: Delta | undefined,
  measurements: MeasurementTables,
): boolean {
  const [a, b] = finitePair(before, after, measurements) ?? [];
  if (!a || !b) return false;
  const slack =
    before.dtype === after.dtype ? 0 : coarsenessOf(before.dtype) + coarsenessOf(after.dtype);
  if (delta && (delta.maxAbs! < a.std! / 2 || delta.relL2! < Math.min(4 * slack, 0.5)))
    return false;
  return (
    Math.abs(a.l2! - b.l2!) <= (slack + SUMMING) * a.l2! &&
    Math.abs(a.mean! - b.mean!) <= (slack + SUMMING) * largestOf(a) &&
    Math.max(Math.abs(a.min! - b.min!), Math.abs(a.max! - b.max!)) <= slack * largestOf(a)
  );
}

/** The later tensor in each other order that could explain the difference. */
function otherOrdersOf(
  before: Tensor,
  after: Tensor,
  measurements: MeasurementTables,
): [Relation, Tensor][] {
  const isSameShape = sameShape(before.shape, after.shape);
  const delta = isSameShape ? deltaOf(measurements, before, after) : undefined;
  if (isSameShape ? delta?.relation !== 'changed' : countOf(before.shape) !== countOf(after.shape))
    return [];
  if (!mayBeReordered(before, after, delta, measurements)) return [];
  const found: [Relation, Tensor][] = [];
  if (after.shape.length > 1 && sameShape(before.shape, transposedOf(after).shape))
    found.push(['transposed', transposedOf(after)]);
  if (isSameShape && after.shape[0]! > 1)
    found.push(['permuted', derive('matchRows', [after, before], {}, after.shape)]);
  return found;
}

/** Those that can be measured, each by another read. */
export const reorderingsOf: typeof otherOrdersOf = (before, after, measurements) =>
  hasValues(before) && hasValues(after) ? otherOrdersOf(before, after, measurements) : [];

/** The direction is kept, and one factor accounts for the first values and for the largest change. */
function factorBetween(
  before: Tensor,
  after: Tensor,
  delta: Delta,
  measurements: MeasurementTables,
): number | undefined {
  const cosine = delta.cosine ?? 0;
  const [a, b] = (Math.abs(cosine) > 0.99 && finitePair(before, after, measurements)) || [];
  if (!a || !b || a.head.length < 2) return undefined;
  const noise = coarsenessOf(before.dtype) + coarsenessOf(after.dtype) + SUMMING;
  const factor = (Math.sign(cosine) * b.l2!) / a.l2!;
  const isNear = (got: number, expected: number): boolean =>
    Math.abs(got - expected) <= 2 * noise * largestOf(b);
  const holds =
    Math.abs(factor - 1) > 4 * noise &&
    1 - Math.abs(cosine) <= noise ** 2 + SUMMING / 10 &&
    isNear(delta.maxAbs!, Math.abs(factor - 1) * largestOf(a)) &&
    a.head.every((value, at) => isNear(Number(b.head[at]), factor * Number(value)));
  return holds ? factor : undefined;
}

/** For a pair that differs. Undefined for one of two shapes, unless it is transposed. */
export function explain(
  before: Tensor,
  after: Tensor,
  delta: Delta | undefined,
  measurements: MeasurementTables,
): Explanation | undefined {
  if (delta?.relation === 'rounding') return { relation: 'rounding' };
  for (const [relation, tensor] of otherOrdersOf(before, after, measurements)) {
    const left = deltaOf(measurements, before, tensor);
    if (!left || (left.changedElements > 0 && left.relation !== 'rounding')) continue;
    return relation === 'transposed'
      ? { relation, aligned: { tensor, delta: left } }
      : { relation };
  }
  const factor = delta && (delta.factor ?? factorBetween(before, after, delta, measurements));
  return delta && (factor === undefined ? { relation: 'changed' } : { relation: 'scaled', factor });
}
