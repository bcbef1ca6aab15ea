// What a summary holds. Within a version a field is only ever added; `migrate.ts` brings earlier ones up to this.
import * as v from 'valibot';
import type { Problem } from '../../model/checkpoint';
import { INCIDENT_KINDS, SPIKE_CAUSES } from '../../model/incident';
import { isDType, type DType } from '../../model/dtypes';
import { LIMITS } from '../../model/limits';
import { diagnosis, finding } from './diagnosis';
import { delta, statistics } from './figures';
import * as parts from './schema-parts';
import { bytes, exact, figure, real, text, texts, whole, wholes } from './schema-parts';

export const FORMAT = 'ckptscope-summary';
export const VERSION = 2;

const MOST_BINS = 4096;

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
    compression: v.picklist(['gzip', 'deflate-raw', 'zstd']),
    span,
    size: whole,
  }),
]);

const box = { start: shape, shape, rank: v.optional(whole) };

const storedValues = v.variant('kind', [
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
    cause: v.optional(v.picklist(['meta', 'unwritten'])),
    pieces: v.optional(v.array(v.object(box))),
  }),
  v.object({
    kind: v.literal('unreadable'),
    reason: text,
    pieces: v.optional(v.array(v.object(box))),
    isUnshaped: v.optional(v.boolean()),
  }),
]);

/** Only in a site that has the files: what a dequantised or merged tensor is computed from. */
interface DerivedValues {
  readonly kind: 'derived';
  readonly op: string;
  readonly params: Record<string, unknown>;
  readonly inputs: readonly StoredPart[];
}

export interface StoredPart {
  readonly name: string;
  readonly dtype: string;
  readonly shape: number[];
  readonly values: v.InferOutput<typeof storedValues> | DerivedValues;
}

const values: v.GenericSchema<unknown, StoredPart['values']> = v.lazy((stored) =>
  v.is(v.object({ kind: v.literal('derived') }), stored) ? derivedValues : storedValues,
);

const part = v.object({ name: text, dtype: text, shape, values });

const derivedValues = v.object({
  kind: v.literal('derived'),
  op: text,
  params: v.record(text, v.unknown()),
  inputs: v.pipe(v.array(part), v.nonEmpty()),
});

const portrait = v.object({
  histogram: v.optional(
    v.object({
      min: real,
      max: real,
      counts: bins,
      bulk: v.optional(v.object({ min: real, max: real, counts: bins, tails: pair })),
      isSampled: v.optional(v.boolean()),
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
  name: text,
  dtype: text,
  shape,
  role: v.picklist(['weight', 'optimizer', 'input', 'result', 'state']),
  alias: v.optional(text),
  slotOf: v.optional(text),
  masked: v.optional(whole),
  sharesWith: v.optional(text),
  shapeless: v.optional(v.boolean()),
  values,
  quantised: v.optional(v.object({ scheme: text, parts: v.array(part) })),
  statistics: v.optional(statistics),
  deltas: v.optional(v.array(delta)),
  failure: v.optional(text),
  /** A place in `portraits`. */
  portrait: v.optional(whole),
  /** The earlier tensor's number, and the place in `portraits` of the difference from it. */
  changes: v.optional(v.array(pair)),
});

export const checkpoint = v.object({
  id: text,
  label: text,
  files: texts,
  fileKinds: v.optional(texts),
  shards: v.optional(v.array(v.object({ file: text, tensors: texts }))),
  leftovers: v.optional(texts),
  format: text,
  bytes: whole,
  step: v.nullable(exact),
  stepUnit: v.optional(parts.stepUnit),
  stepSource: v.optional(v.picklist(['stored', 'named'])),
  loss: figure,
  sideLoss: v.optional(
    v.object({ of: v.picklist(['training', 'evaluation', 'unknown']), value: real }),
  ),
  tensors: v.array(tensor),
  replicas: v.optional(v.array(v.object({ rank: whole, tensors: v.array(tensor) }))),
  gone: v.optional(v.boolean()),
  graph: v.optional(parts.graph),
  execution: v.optional(parts.execution),
  incident: v.optional(
    v.object({
      kind: v.picklist(INCIDENT_KINDS),
      loss: figure,
      usualLoss: figure,
      rank: v.nullable(whole),
      reproduced: v.boolean(),
      cause: v.nullable(v.picklist(SPIKE_CAUSES)),
      node: v.nullable(whole),
      growth: figure,
    }),
  ),
  writers: v.optional(parts.writers),
  compilation: v.optional(parts.compilation),
  entry: v.optional(parts.entry),
  details: parts.details,
  unread: v.optional(v.array(v.object({ name: text, what: text }))),
  problems: v.array(
    v.object({
      kind: parts.word<Problem['kind']>(),
      message: text,
      tensor: v.optional(text),
      isDoubtful: v.optional(v.boolean()),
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
  runs: v.array(
    v.object({
      name: text,
      checkpoints: v.pipe(v.array(checkpoint), v.nonEmpty()),
      series: v.optional(v.array(parts.series)),
      damagedLogs: v.optional(v.array(v.object({ file: text, damage: text }))),
    }),
  ),
  recordedDeltas: v.array(parts.recordedDelta),
  errors: v.array(v.object({ file: text, kind: errorKind, message: text })),
  skipped: v.array(v.object({ file: text, reason: text })),
  origins: v.array(origin),
  portraits: v.array(portrait),
  /** Of tensors that were made from these for a comparison: cut to a common part, aligned, merged. */
  derived: v.optional(
    v.array(
      v.object({
        key: v.array(v.union([text, whole])),
        statistics: v.optional(statistics),
        delta: v.optional(delta),
      }),
    ),
    [],
  ),
  findings: v.optional(v.array(finding), []),
  diagnosis: v.optional(diagnosis),
});

export type StoredSummary = v.InferOutput<typeof summary>;
export type StoredCheckpoint = v.InferOutput<typeof checkpoint>;
export type StoredTensor = v.InferOutput<typeof tensor>;
export type StoredOrigin = v.InferOutput<typeof origin>;
export type StoredSpan = v.InferOutput<typeof span>;
