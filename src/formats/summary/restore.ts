import { everyTensorOf, type Checkpoint } from '../../model/checkpoint';
import { checkLimit } from '../../model/limits';
import { pairKey, type Delta, type Statistics } from '../../model/measurements';
import type { Origin } from '../../model/origin';
import type { Portrait } from '../../model/portrait';
import {
  countOf,
  hasValues,
  sameShape,
  type Box,
  type Tensor,
  type Values,
} from '../../model/tensor';
import { isOperation } from '../../values/operations';
import type { Restored } from '../format';
import { restoredKeyOf } from './derived-keys';
import { restoredDiagnosis } from './diagnosis';
import { restoredDelta, restoredStatistics } from './figures';
import { restoreOrigins } from './origins';
import { damaged } from './packing';
import type { StoredCheckpoint, StoredPart, StoredSummary, StoredTensor } from './schema';

const FILES_ELSEWHERE = 'Its values lie in the files of the site that this summary belongs to.';

const isUnique = (keys: readonly string[]): boolean => new Set(keys).size === keys.length;

type Origins = readonly (Origin | null)[];

function partsOf(id: string, parts: readonly StoredPart[], origins: Origins): Tensor[] {
  return parts.map((part, at) => ({
    ...part,
    id: `${id}/${at}`,
    role: 'weight',
    values: valuesOf(`${id}/${at}`, part, origins),
  }));
}

function valuesOf(id: string, { name, shape, values }: StoredPart, origins: Origins): Values {
  if (values.kind === 'derived') {
    if (!isOperation(values.op)) throw damaged(`${name} is computed in a way that is not known`);
    const derived = { ...values, inputs: partsOf(id, values.inputs, origins) } as unknown as Values;
    return hasValues({ values: derived })
      ? derived
      : { kind: 'absent', reason: FILES_ELSEWHERE, summarised: true };
  }
  const fits = (box: Box & { strides?: readonly number[] }): boolean =>
    [box.start, box.shape, box.strides ?? shape].every(({ length }) => length === shape.length) &&
    shape.every((size, axis) => (box.start[axis] ?? 0) + (box.shape[axis] ?? 0) <= size);
  const misfit = (): Error => damaged(`the pieces of ${name} do not make up its shape`);
  if (!Number.isSafeInteger(countOf(shape)) && values.kind === 'dense') throw misfit();
  if ('pieces' in values && values.pieces?.every(fits) === false) throw misfit();
  if (values.kind !== 'dense') return values;

  const covered = values.pieces.reduce((count, piece) => count + countOf(piece.shape), 0);
  const { axis, scales = [1], zeroPoints = [0] } = values.quantiser ?? {};
  const pairs = axis === undefined ? 1 : shape[axis];
  if (covered !== countOf(shape) || scales.length !== pairs || zeroPoints.length !== pairs)
    throw misfit();
  const pieces = values.pieces.flatMap((piece) => {
    const origin = origins[piece.origin];
    if (origin === undefined) throw damaged(`${name} names bytes that it does not have`);
    return origin ? { ...piece, origin } : [];
  });
  if (pieces.length === values.pieces.length) return { ...values, pieces };
  const boxes = values.pieces.map(({ start, shape, rank }) => ({ start, shape, rank }));
  return { kind: 'absent', reason: FILES_ELSEWHERE, summarised: true, pieces: boxes };
}

function checkCheckpoint({
  label,
  tensors,
  graph,
  execution,
  compilation,
}: StoredCheckpoint): void {
  const nodes = graph?.nodes.length ?? 0;
  checkLimit('nodes', nodes);
  if (!isUnique(tensors.map(({ name }) => name))) throw damaged(`${label} repeats a tensor's name`);
  const named = [
    execution?.contradicted ?? [],
    compilation?.decisions.flatMap((it) => it.nodes) ?? [],
  ];
  if ((execution?.states.length ?? nodes) !== nodes || named.flat().some((node) => node >= nodes))
    throw damaged(`${label} tells of nodes that are not in its graph`);
}

/** `address` is where the summary was fetched from, if it was. */
export function restore(summary: StoredSummary, address: string | undefined): Restored {
  const scope = crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36) ?? '';
  const origins = restoreOrigins(summary.origins, scope, address);
  const stored = summary.runs.flatMap((run) => run.checkpoints);
  stored.forEach(checkCheckpoint);
  const records = stored.flatMap(everyTensorOf);
  checkLimit('tensors', records.length);
  const ids = records.map((_, number) => `${scope}.${number}`);
  if (!isUnique(stored.map(({ id }) => id))) throw damaged('it repeats an id');

  function earlier(number: number, { name, shape }: StoredTensor): Tensor {
    const [id, record] = [ids[number], records[number]];
    if (id === undefined || !record || !sameShape(record.shape, shape))
      throw damaged(`${name} is compared with a tensor that is not there`);
    return { id } as Tensor;
  }

  function portraitOf(record: StoredTensor): Portrait | undefined {
    const own = summary.portraits[record.portrait ?? -1];
    const changes = record.changes?.map(([before, place]) => ({
      before: earlier(before, record).id,
      portrait: summary.portraits[place] ?? {},
    }));
    return changes ? { ...own, changes } : own;
  }

  const statistics = new Map<string, Statistics>();
  const deltas = new Map<string, Delta>();
  const failures = new Map<string, string>();
  let count = 0;
  function tensorOf(record: StoredTensor): Tensor {
    const { name, dtype, shape, role, alias, slotOf, sharesWith, shapeless, quantised } = record;
    const id = ids[count++] ?? '';
    const values = valuesOf(id, record, origins);
    const tensor = {
      id,
      name,
      dtype,
      shape,
      role,
      alias,
      slotOf,
      masked: record.masked,
      sharesWith,
      shapeless,
      values,
      quantised: quantised && {
        ...quantised,
        parts: partsOf(`${id}/part`, quantised.parts, origins),
      },
      portrait: portraitOf(record),
    };
    if (record.statistics) statistics.set(id, restoredStatistics(record.statistics));
    for (const delta of record.deltas ?? [])
      deltas.set(pairKey(earlier(delta[0], record), tensor), restoredDelta(delta));
    if (record.failure !== undefined) failures.set(id, record.failure);
    return tensor;
  }

  for (const measured of summary.derived) {
    const key = restoredKeyOf(measured.key, ids);
    if (measured.statistics) statistics.set(key, restoredStatistics(measured.statistics));
    if (measured.delta) deltas.set(key, restoredDelta(measured.delta));
  }

  const checkpointOf = ({ replicas, ...checkpoint }: StoredCheckpoint): Checkpoint => ({
    ...checkpoint,
    tensors: checkpoint.tensors.map(tensorOf),
    ...(replicas && {
      replicas: replicas.map(({ rank, tensors }) => ({ rank, tensors: tensors.map(tensorOf) })),
    }),
  });
  const { recordedDeltas, errors, skipped } = summary;
  const diagnosis = summary.diagnosis && restoredDiagnosis(summary.diagnosis, summary.findings);
  const runs = summary.runs.map((run) => ({
    ...run,
    checkpoints: run.checkpoints.map(checkpointOf),
  }));
  return {
    catalog: { runs, recordedDeltas, errors, skipped, diagnosis },
    measurements: { statistics, deltas, failures },
  };
}
