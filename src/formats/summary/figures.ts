// Statistics and deltas as a summary stores them: lists, since each tensor has them, ending in a map of what only some have.
import * as v from 'valibot';
import type { Delta, Statistics } from '../../model/measurements';
import { exact, figure, real, whole, wholes, word } from './schema-parts';

const MOST_FIRST_VALUES = 4096;

const rows = v.object({ count: whole, first: wholes });

/** A field that is not named here is not written, since it might hold values. */
const furtherStatistics = v.partial(
  v.object({
    withheld: v.boolean(),
    typical: real,
    outliers: v.object({ count: whole, isExact: v.boolean(), position: v.optional(whole) }),
    zeroRuns: v.object({
      leading: whole,
      trailing: whole,
      longest: whole,
      longestAt: whole,
      inLongRuns: whole,
    }),
    oddRows: v.object({ zero: rows, tiny: rows, repeated: rows }),
  }),
);

const furtherDelta = v.partial(
  v.object({ stillRows: whole, factor: real, relation: word<NonNullable<Delta['relation']>>() }),
);

const head = v.pipe(v.array(exact), v.maxLength(MOST_FIRST_VALUES));

export const statistics = v.tuple([
  whole,
  whole,
  whole,
  whole,
  figure,
  figure,
  figure,
  figure,
  figure,
  head,
  v.optional(furtherStatistics),
]);

/** It begins with the earlier tensor's number. */
export const delta = v.tuple([
  whole,
  whole,
  figure,
  figure,
  figure,
  real,
  real,
  v.optional(furtherDelta),
]);

export type StoredStatistics = v.InferOutput<typeof statistics>;
export type StoredDelta = v.InferOutput<typeof delta>;

/** The fields that the schema names and the record has. */
export function fieldsIn(schema: { readonly entries: object }, record: object): object {
  const fields = Object.entries(record);
  return Object.fromEntries(
    fields.filter(([key, field]) => key in schema.entries && field !== undefined),
  );
}

function furtherIn(schema: { readonly entries: object }, record: object): object[] {
  const further = fieldsIn(schema, record);
  return Object.keys(further).length > 0 ? [further] : [];
}

export function storedStatistics(known: Statistics): StoredStatistics {
  const { nan, posInf, negInf, zeros, min, max, mean, std, l2, head } = known;
  const further = furtherIn(furtherStatistics, known);
  return [
    nan,
    posInf,
    negInf,
    zeros,
    min,
    max,
    mean,
    std,
    l2,
    head,
    ...further,
  ] as StoredStatistics;
}

export function restoredStatistics(stored: StoredStatistics): Statistics {
  const [nan, posInf, negInf, zeros, min, max, mean, std, l2, head, further] = stored;
  return { nan, posInf, negInf, zeros, min, max, mean, std, l2, head, ...further };
}

export function storedDelta(before: number, known: Delta): StoredDelta {
  const { changedElements, maxAbs, relL2, cosine, distance, normBefore } = known;
  const further = furtherIn(furtherDelta, known);
  return [
    before,
    changedElements,
    maxAbs,
    relL2,
    cosine,
    distance,
    normBefore,
    ...further,
  ] as StoredDelta;
}

export function restoredDelta(stored: StoredDelta): Delta {
  const [, changedElements, maxAbs, relL2, cosine, distance, normBefore, further] = stored;
  return { changedElements, maxAbs, relL2, cosine, distance, normBefore, ...further };
}
