// The field that the PyTorch recorder adds to an `ExecutionCheckpoint`: see docs/internals/stored-formats.md.
import { isScalar } from '../../../encodings/numbers';
import { fieldsOf } from '../../../encodings/value';
import { ScopeError } from '../../../model/errors';
import type { GraphNode } from '../../../model/graph';
import { INCIDENT_KINDS, SPIKE_CAUSES, type Incident } from '../../../model/incident';
import type { Exact, Statistics } from '../../../model/measurements';
import { formatBytes } from '../../../model/wording';
import type { TensorDraft } from '../../format';
import { checkedShape } from '../../stored';
import {
  f64,
  flag,
  list,
  map,
  Mismatch,
  option,
  size,
  struct,
  text,
  u64,
  type Schema,
} from '../schema';

const LATEST_VERSION = 1;

const exact: Schema<Exact> = (value) => (isScalar(value) ? (value ?? NaN) : f64(value));

const StoredStatistics = struct({
  nan: size,
  pos_inf: size,
  neg_inf: size,
  zeros: size,
  min: option(f64),
  max: option(f64),
  mean: option(f64),
  std: option(f64),
  l2: option(f64),
  head: list(exact),
});

const statistics: Schema<Statistics> = (value) => {
  const { nan, pos_inf, neg_inf, zeros, min, max, mean, std, l2, head } = StoredStatistics(value);
  return { nan, posInf: pos_inf, negInf: neg_inf, zeros, min, max, mean, std, l2, head };
};

const Result = struct({
  key: text,
  shape: list(size),
  dtype: text,
  statistics: option(statistics),
});

const RecordedNode = struct({
  path: text,
  scope: list(text),
  attributes: map(text),
  error: option(text),
  mask: flag,
  results: list(Result),
});

const oneOf =
  <Word extends string>(words: readonly Word[]): Schema<Word> =>
  (value) => {
    const word = words.find((it) => it === text(value));
    if (word === undefined) throw new Mismatch(`is none of ${words.join(', ')}`);
    return word;
  };

const StoredIncident = struct({
  kind: oneOf(INCIDENT_KINDS),
  loss: option(f64),
  usual_loss: option(f64),
  rank: option(size),
  reproduced: flag,
  cause: option(oneOf(SPIKE_CAUSES)),
  node: option(size),
  growth: option(f64),
});

const incident: Schema<Incident> = (value) => {
  const { kind, loss, usual_loss, rank, reproduced, cause, node, growth } = StoredIncident(value);
  return { kind, loss, usualLoss: usual_loss, rank, reproduced, cause, node, growth };
};

const Recording = struct({
  version: size,
  budget_bytes: u64,
  step: option(u64),
  event: option(incident),
  nodes: list(RecordedNode),
});

export const recording: Schema<ReturnType<typeof Recording>> = (value) => {
  const version = fieldsOf(value)?.get('version');
  if (typeof version !== 'number' || version <= LATEST_VERSION) return Recording(value);
  throw new ScopeError(
    'unsupported',
    `It is a recording of version ${version}, which takes a newer ckptscope.`,
  );
};

export function recordedNode(node: GraphNode, entry: ReturnType<typeof RecordedNode>): GraphNode {
  const { path: name, scope, attributes, error, mask } = entry;
  return { ...node, name, scope, attributes, error: error ?? undefined, mask, recorded: true };
}

/** A result whose values the file does not hold, or which mean nothing. */
export function unstoredTensor(
  name: string,
  { dtype, shape, statistics: measured }: ReturnType<typeof Result>,
  budgetBytes: Exact,
  isUninitialised: boolean,
): TensorDraft {
  let reason = `The recorder measured it but kept no values: they were past its budget of ${formatBytes(budgetBytes)}.`;
  if (isUninitialised) reason = 'It is memory that had not yet been written, or only in part.';
  else if (!measured) reason = 'The recorder could not read its values.';
  return {
    name,
    dtype: dtype.toLowerCase(),
    shape: checkedShape(shape, name),
    values: { kind: 'absent', reason, ...(isUninitialised && { cause: 'unwritten' }) },
    statistics: (isUninitialised ? null : measured) ?? undefined,
  };
}
