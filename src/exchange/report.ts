// The JSON of `docs/reference/report.md`. Scripts depend on it, so its fields only ever grow in number.
import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';
import type { Diagnosis } from '../model/finding';
import { countStates } from '../model/graph';
import { obstacleOf, statisticsOf, type Measurements } from '../model/measurements';
import { compressionOf } from '../model/records';
import type { Study } from '../model/study';
import { hasShape, type Tensor } from '../model/tensor';
import { ofKind, type ChangeKind } from '../compare/change';
import { neighbourChanges } from '../compare/grid';
import { seriesOf } from '../compare/series';
import { entriesByVersion } from '../compare/versions';
import { plainText } from '../model/finding';
import { resumeOf } from '../graph/analysis/resume';
import { jsonPieces, lazily } from './json-stream';
import { Redactor } from './privacy/redactor';
import { cardOf } from '../catalog/architecture/card';
import { stableRankOf, type Spectrum } from '../model/spectrum';

/** By tensor id; null for a matrix that holds NaN or Inf. */
type Spectra = ReadonlyMap<string, Spectrum | null>;

function spectrumEntry(spectrum: Spectrum | null | undefined): object | undefined {
  if (spectrum === undefined) return undefined;
  return {
    spectralNorm: spectrum?.values[0] ?? null,
    stableRank: spectrum && stableRankOf(spectrum),
    spectrumEstimated: spectrum?.isEstimate ?? false,
  };
}

function tensorEntry(tensor: Tensor, measurements: Measurements): object {
  const { name, dtype, shape } = tensor;
  const statistics = statisticsOf(measurements, tensor);
  if (!statistics) {
    const reason = obstacleOf(measurements, tensor);
    return {
      name,
      dtype,
      shape: hasShape(tensor) ? shape : null,
      unreadable: reason ?? 'Its values were not read.',
    };
  }
  const { nan, posInf, negInf, zeros, min, max, mean, std, l2, head, withheld } = statistics;
  return {
    name,
    dtype,
    shape,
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
    withheld,
  };
}

function graphEntry({ graph, execution }: Checkpoint): object | null {
  if (!graph) return null;
  const {
    completed = null,
    running = null,
    failed = null,
    remaining = null,
  } = execution ? countStates(execution) : {};
  return {
    nodes: graph.nodes.length,
    edges: graph.edges.length,
    completed,
    running,
    failed,
    remaining,
  };
}

function checkpointEntry(
  checkpoint: Checkpoint,
  run: Run,
  measurements: Measurements,
  spectra?: Spectra,
): object {
  const { files, label, gone = false, step, loss, writers, compilation, tensors } = checkpoint;
  return {
    files,
    label,
    run: run.name,
    gone,
    step,
    loss,
    devices: writers ? (writers.kind === 'ranks' ? writers.ranks : writers.devices).length : null,
    graph: graphEntry(checkpoint),
    model: cardOf(checkpoint),
    resume: resumeOf(checkpoint, measurements),
    decisions: (compilation?.decisions ?? []).map(({ name, probability, gradient, impact }) => ({
      name,
      probability,
      gradient,
      impact,
    })),
    tensors: lazily(tensors, (tensor) => ({
      ...tensorEntry(tensor, measurements),
      ...spectrumEntry(spectra?.get(tensor.id)),
    })),
  };
}

/** The interval of a run that ends at its checkpoint `end`. */
function deltaEntry(study: Study, run: Run, end: number): object {
  const changes = neighbourChanges(study, run, end);
  const names = (...kinds: ChangeKind[]): string[] =>
    ofKind(changes, ...kinds).map(({ name }) => name);
  return {
    changed: names('changed'),
    added: names('added'),
    removed: names('removed'),
    reshaped: names('reshaped'),
    unmeasured: names('pending', 'unknown'),
    tensors: changes.flatMap(({ name, kind, delta, explanation }) => {
      if (kind !== 'changed' || !delta) return [];
      const { changedElements, maxAbs, relL2, cosine } = delta;
      return { name, changedElements, maxAbs, relL2, cosine, relation: explanation?.relation };
    }),
  };
}

function recordedEntries(catalog: Catalog): object[] {
  const all = entriesByVersion(catalog);
  const byRun = new Map(
    catalog.runs.map((run) => [run.name, entriesByVersion({ ...catalog, runs: [run] })]),
  );
  return catalog.recordedDeltas.map((delta) => {
    const { fromVersion, toVersion, changedTensors, deltaBytes } = delta;
    const entry = (byRun.get(delta.run ?? '') ?? all).get(String(toVersion))?.entry;
    const compressionRatio = compressionOf(delta, entry) ?? null;
    return { fromVersion, toVersion, changedTensors, deltaBytes, compressionRatio };
  });
}

export interface Extras {
  readonly spectra?: Spectra;
  /** The user's home folder, where that is known. */
  readonly home?: string;
  readonly [field: string]: unknown;
}

/** To be written one after another. */
export function reportPieces(
  study: Study,
  { findings, verdict }: Diagnosis,
  { spectra, home, ...more }: Extras = {},
): Iterable<string> {
  const { catalog, measurements } = study;
  const redactor = new Redactor(catalog, home);
  const placed = catalog.runs.flatMap((run) =>
    run.checkpoints.map((checkpoint, index) => ({ run, checkpoint, index })),
  );
  const places = new Map(checkpointsOf(catalog).map(({ id }, place) => [id, place]));
  const report = {
    format: 'ckptscope-report',
    version: 1,
    verdict: verdict && {
      severity: verdict.severity,
      lines: verdict.lines.map(plainText),
      lastGood: places.get(verdict.lastGood ?? '') ?? null,
      notChecked: verdict.notChecked ?? [],
    },
    series: catalog.runs.flatMap((run) =>
      seriesOf(run, measurements).map(({ name, unit, steps, values }) => ({
        run: run.name,
        name,
        unit,
        steps: Array.from(steps),
        values: Array.from(values),
      })),
    ),
    checkpoints: lazily(placed, ({ run, checkpoint }) =>
      checkpointEntry(checkpoint, run, measurements, spectra),
    ),
    deltas: lazily(
      placed.filter(({ index }) => index > 0),
      ({ run, checkpoint, index }) => {
        const to = places.get(checkpoint.id)!;
        return { from: to - 1, to, ...deltaEntry(study, run, index) };
      },
    ),
    recordedDeltas: recordedEntries(catalog),
    findings: lazily(findings, ({ kind, severity, checkpoint, tensor, node, message }) => ({
      kind,
      severity,
      checkpoint: checkpoint === undefined ? null : (places.get(checkpoint) ?? null),
      tensor: tensor ?? null,
      node: node ?? null,
      message,
    })),
    errors: catalog.errors.map(({ file, message }) => ({ file, message })),
    ...more,
    // Last, and read only when all else has been written.
    leftOut: { toJSON: () => redactor.leftOut },
  };
  return jsonPieces(report, (text) => redactor.name(text));
}

export const reportJson = (study: Study, diagnosis: Diagnosis, extras?: Extras): string =>
  [...reportPieces(study, diagnosis, extras)].join('');
