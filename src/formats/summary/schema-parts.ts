// The parts of a summary that have the shape of the model.
import * as v from 'valibot';
import type { Detail, DetailMap } from '../../model/detail';
import type { Execution, Graph } from '../../model/graph';
import type { Compilation, RecordedDelta, VersionEntry, Writers } from '../../model/records';
import type { Series } from '../../model/series';

type Schema<Output> = v.GenericSchema<unknown, Output>;

export const text = v.string();
export const texts = v.array(text);
export const real = v.custom<number>((value) => typeof value === 'number', 'a number');
export const whole = v.custom<number>(
  (value) => Number.isSafeInteger(value) && (value as number) >= 0,
  'a count',
);
export const wholes = v.array(whole);
export const exact = v.union([real, v.bigint()]);
export const figure = v.nullable(real);
export const bytes = v.instance(Uint8Array);

/** One of a list that later releases may lengthen, and that is only shown or compared. */
export const word = <Word extends string>(): Schema<Word> =>
  v.custom<Word>((value) => typeof value === 'string', 'a word');

const reals = v.pipe(
  bytes,
  v.check(({ length }) => length % 8 === 0, 'float64 values'),
  v.transform((stored) => new Float64Array(new Uint8Array(stored).buffer)),
);

export const stepUnit = v.picklist(['step', 'epoch', 'version']);

export const series: Schema<Series> = v.pipe(
  v.object({
    name: text,
    kind: word<Series['kind']>(),
    source: word<Series['source']>(),
    unit: stepUnit,
    steps: reals,
    values: reals,
  }),
  v.check(
    ({ steps, values }) =>
      steps.length === values.length &&
      steps.every((step, at) => step > (steps[at - 1] ?? -Infinity)),
    'a value for each of its rising steps',
  ),
);

/** Keys from a file may be anything, `__proto__` too, so maps are stored as their entries. */
const mapOf = <Value>(value: Schema<Value>): Schema<Map<string, Value>> =>
  v.pipe(
    v.object({ entries: v.array(v.tuple([text, value])) }),
    v.transform(({ entries }) => new Map(entries)),
  );

const scalar = v.union([text, exact, v.boolean(), v.null()]);
const detail: Schema<Detail> = v.lazy((value) => {
  if (Array.isArray(value)) return detailList;
  return typeof value === 'object' && value !== null ? details : scalar;
});
const detailList = v.array(detail);
export const details: Schema<DetailMap> = mapOf(detail);

const symbolicShape = v.optional(v.array(v.union([real, text])));

export const graph: Schema<Graph> = v.pipe(
  v.object({
    nodes: v.array(
      v.object({
        kind: v.picklist([
          'input',
          'output',
          'operator',
          'weight',
          'constant',
          'branch',
          'loop',
          'merge',
        ]),
        op: text,
        name: text,
        scope: texts,
        results: texts,
        weights: v.optional(texts),
        shape: symbolicShape,
        dtype: v.optional(text),
        attributes: v.optional(details),
        subgraphs: v.optional(v.array(v.object({ name: text, graph: v.lazy(() => graph) }))),
        error: v.optional(text),
        mask: v.optional(v.boolean()),
        recorded: v.optional(v.boolean()),
      }),
    ),
    edges: v.array(
      v.object({
        from: whole,
        to: whole,
        label: v.optional(text),
        shape: symbolicShape,
        tensor: v.optional(text),
        isOrder: v.optional(v.boolean()),
      }),
    ),
    derived: v.optional(v.picklist(['flow', 'modules'])),
  }),
  v.check(
    ({ nodes, edges }) => edges.every(({ from, to }) => Math.max(from, to) < nodes.length),
    'edges between its nodes',
  ),
);

export const execution: Schema<Execution> = v.object({
  states: v.array(v.picklist(['completed', 'running', 'failed', 'remaining'])),
  contradicted: wholes,
  strangers: texts,
  inferred: v.optional(v.boolean()),
});

const ranks = v.array(v.object({ rank: whole, present: v.boolean(), files: texts }));

export const writers: Schema<Writers> = v.variant('kind', [
  v.object({
    kind: v.literal('devices'),
    devices: v.array(v.object({ rack: exact, node: exact, local: exact })),
  }),
  v.object({
    kind: v.literal('ranks'),
    ranks,
    hosts: v.optional(ranks),
  }),
]);

export const compilation: Schema<Compilation> = v.object({
  decisions: v.array(
    v.object({
      name: text,
      type: text,
      nodes: wholes,
      probability: real,
      gradient: real,
      impact: real,
    }),
  ),
  estimates: v.object({
    execTimeMicroseconds: real,
    memoryBytes: real,
    flops: real,
    cacheEfficiency: real,
  }),
  tape: v.union([
    v.literal('locked'),
    v.object({
      operations: v.array(
        v.object({
          name: text,
          inputs: texts,
          output: text,
          forward: real,
          gradientFunction: text,
        }),
      ),
      gradients: mapOf(real),
      poisoned: v.boolean(),
    }),
  ]),
});

export const entry: Schema<VersionEntry> = v.object({
  timestampSeconds: exact,
  tensorNames: texts,
  fullBytes: exact,
  tags: texts,
  deltaFrom: v.nullable(exact),
});

export const recordedDelta: Schema<RecordedDelta> = v.object({
  fromVersion: exact,
  toVersion: exact,
  changedTensors: texts,
  deltaBytes: exact,
  run: v.optional(text),
});
