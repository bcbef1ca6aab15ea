// What a version 1 summary holds. Users keep these files, so a field is only ever added.
import * as v from 'valibot';
import { isDType, type DType } from '../../model/dtypes';
import { LIMITS } from '../../model/limits';
import * as parts from './schema-parts';
import { exact, real, text, texts, whole, wholes } from './schema-parts';

export const FORMAT = 'ckptscope-summary';
export const VERSION = 1;

const MOST_BINS = 4096;

const bytes = v.instance(Uint8Array);
const figure = v.nullable(real);
const shape = v.pipe(wholes, v.maxLength(LIMITS.axes.max));
const pair = v.tuple([whole, whole]);
const bins = v.pipe(wholes, v.maxLength(MOST_BINS));
const integer = v.pipe(v.number(), v.safeInteger());

/** `origin` is a place in `origins`, before that of the origin which holds the span. */
const span = v.object({ origin: whole, offset: whole, length: whole });

const origin = v.variant('kind', [
  v.object({ kind: v.literal('bytes'), bytes }),
  v.object({ kind: v.literal('file'), path: text, size: whole }),
  v.object({ kind: v.literal('joined'), spans: v.array(span) }),
  v.object({
    kind: v.literal('inflated'),
    compression: v.picklist(['gzip', 'deflate-raw']),
    span,
    size: whole,
  }),
]);

const box = { start: shape, shape, rank: v.optional(whole) };

const values = v.variant('kind', [
  v.object({
    kind: v.literal('dense'),
    dtype: v.custom<DType>((name) => typeof name === 'string' && isDType(name), 'a dtype'),
    pieces: v.array(v.object({ ...box, origin: whole, offset: whole, strides: v.optional(shape) })),
    bigEndian: v.optional(v.boolean()),
    quantiser: v.optional(
      v.object({ scales: v.array(real), zeroPoints: v.array(real), axis: v.optional(whole) }),
    ),
  }),
  v.object({
    kind: v.literal('absent'),
    reason: text,
    summarised: v.optional(v.boolean()),
    pieces: v.optional(v.array(v.object(box))),
  }),
  v.object({ kind: v.literal('unreadable'), reason: text }),
]);

const portrait = v.object({
  histogram: v.optional(
    v.object({
      min: real,
      max: real,
      counts: bins,
      bulk: v.optional(v.object({ min: real, max: real, counts: bins, tails: pair })),
      firstOctave: integer,
      octaves: bins,
      f16: pair,
      f8e4m3: pair,
      f8e5m2: pair,
    }),
  ),
  overview: v.optional(
    v.object({
      layout: v.tuple([integer, integer, integer]),
      bin: pair,
      scale: v.tuple([real, real, real, real]),
      codes: bytes,
    }),
  ),
});

const tensor = v.object({
  /** Only in what the command serves, which the page asks about again. */
  id: v.optional(v.pipe(text, v.excludes('>'))),
  name: text,
  dtype: text,
  shape,
  role: v.picklist(['weight', 'optimizer', 'input', 'result', 'state']),
  alias: v.optional(text),
  shapeless: v.optional(v.boolean()),
  values,
  /** nan, posInf, negInf, zeros, min, max, mean, std, l2, head. */
  statistics: v.optional(
    v.tuple([
      whole,
      whole,
      whole,
      whole,
      figure,
      figure,
      figure,
      figure,
      figure,
      v.pipe(v.array(exact), v.maxLength(MOST_BINS)),
    ]),
  ),
  /** The earlier tensor's number, changedElements, maxAbs, relL2, cosine, distance, normBefore. */
  deltas: v.optional(v.array(v.tuple([whole, whole, figure, figure, figure, real, real]))),
  failure: v.optional(text),
  /** A place in `portraits`. */
  portrait: v.optional(whole),
  /** The earlier tensor's number, and the place in `portraits` of the difference from it. */
  change: v.optional(pair),
});

const checkpoint = v.object({
  id: text,
  label: text,
  files: texts,
  format: text,
  bytes: whole,
  step: v.nullable(exact),
  loss: figure,
  lossCurve: v.optional(v.array(v.object({ step: real, loss: real }))),
  tensors: v.array(tensor),
  graph: v.optional(parts.graph),
  execution: v.optional(parts.execution),
  writers: v.optional(parts.writers),
  compilation: v.optional(parts.compilation),
  entry: v.optional(parts.entry),
  details: parts.details,
  unread: v.optional(v.array(v.object({ name: text, what: text }))),
  problems: v.array(
    v.object({
      kind: v.picklist(['truncated', 'missing-shard']),
      message: text,
      tensor: v.optional(text),
    }),
  ),
});

const errorKind = v.picklist([
  'malformed',
  'truncated',
  'unsupported',
  'limit',
  'unavailable',
  'cancelled',
  'internal',
]);

export const summary = v.object({
  format: v.literal(FORMAT),
  version: v.literal(VERSION),
  runs: v.array(v.object({ name: text, checkpoints: v.pipe(v.array(checkpoint), v.nonEmpty()) })),
  recordedDeltas: v.array(parts.recordedDelta),
  errors: v.array(v.object({ file: text, kind: errorKind, message: text })),
  skipped: v.array(v.object({ file: text, reason: text })),
  origins: v.array(origin),
  portraits: v.array(portrait),
});

export type StoredSummary = v.InferOutput<typeof summary>;
export type StoredCheckpoint = v.InferOutput<typeof checkpoint>;
export type StoredTensor = v.InferOutput<typeof tensor>;
export type StoredOrigin = v.InferOutput<typeof origin>;
export type StoredSpan = v.InferOutput<typeof span>;
