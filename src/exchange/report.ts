// The JSON of `docs/report.md`. Scripts depend on it, so its fields only ever grow in number.
import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';
import type { Diagnosis } from '../model/finding';
import { countStates } from '../model/graph';
import { obstacleOf, statisticsOf, type Measurements } from '../model/measurements';
import { compressionOf } from '../model/records';
import type { Study } from '../model/study';
import type { Tensor } from '../model/tensor';
import { changeOf, ofKind, type ChangeKind } from '../compare/change';
import { seriesOf } from '../compare/series';
import { entriesByVersion } from '../compare/versions';
import { plainText } from '../model/finding';
import { resumeOf } from '../graph/analysis/resume';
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
    return { name, dtype, shape, unreadable: reason ?? 'Its values were not read.' };
  }
  const { nan, posInf, negInf, zeros, min, max, mean, std, l2, head } = statistics;
  return { name, dtype, shape, nan, posInf, negInf, zeros, min, max, mean, std, l2, head };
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
    tensors: tensors.map((tensor) => ({
      ...tensorEntry(tensor, measurements),
      ...spectrumEntry(spectra?.get(tensor.id)),
    })),
  };
}

/** The interval of a run that ends at its checkpoint `end`. */
function deltaEntry({ tracks, measurements }: Study, run: Run, end: number): object {
  const changes = (tracks.get(run) ?? []).flatMap(
    ({ tensors }) => changeOf(tensors[end - 1], tensors[end], measurements) ?? [],
  );
  const names = (...kinds: ChangeKind[]): string[] =>
    ofKind(changes, ...kinds).map(({ name }) => name);
  return {
    changed: names('changed'),
    added: names('added'),
    removed: names('removed'),
    reshaped: names('reshaped'),
    unmeasured: names('pending', 'unknown'),
    tensors: changes.flatMap(({ name, kind, delta }) => {
      if (kind !== 'changed' || !delta) return [];
      const { changedElements, maxAbs, relL2, cosine } = delta;
      return { name, changedElements, maxAbs, relL2, cosine };
    }),
  };
}

function recordedEntries(catalog: Catalog): object[] {
  const entries = entriesByVersion(catalog);
  return catalog.recordedDeltas.map((delta) => {
    const { fromVersion, toVersion, changedTensors, deltaBytes } = delta;
    const entry = entries.get(String(toVersion))?.entry;
    const compressionRatio = compressionOf(delta, entry) ?? null;
    return { fromVersion, toVersion, changedTensors, deltaBytes, compressionRatio };
  });
}

function spellOut(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint')
    return value > 2n ** 53n || value < -(2n ** 53n) ? String(value) : Number(value);
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

const isRecordList = (value: unknown): value is object[] =>
  Array.isArray(value) && typeof value[0] === 'object';

/** One line for each tensor and finding, which suits `grep` and keeps a large report small. */
function layOut(value: unknown, indent: string): string {
  const inner = `${indent}  `;
  if (isRecordList(value))
    return `[\n${value.map((item) => inner + layOut(item, inner)).join(',\n')}\n${indent}]`;
  if (typeof value !== 'object' || value === null || !Object.values(value).some(isRecordList))
    return JSON.stringify(value, spellOut);
  const fields = Object.entries(value).map(
    ([key, field]) => `${inner}${JSON.stringify(key)}: ${layOut(field, inner)}`,
  );
  return `{\n${fields.join(',\n')}\n${indent}}`;
}

/** `more` are further fields of the report. */
export function reportJson(
  study: Study,
  { findings, verdict }: Diagnosis,
  { spectra, ...more }: { readonly spectra?: Spectra; readonly [field: string]: unknown } = {},
): string {
  const { catalog, measurements } = study;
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
    checkpoints: catalog.runs.flatMap((run) =>
      run.checkpoints.map((checkpoint) => checkpointEntry(checkpoint, run, measurements, spectra)),
    ),
    deltas: catalog.runs.flatMap((run) =>
      run.checkpoints.slice(1).map(({ id }, start) => {
        const to = places.get(id)!;
        return { from: to - 1, to, ...deltaEntry(study, run, start + 1) };
      }),
    ),
    recordedDeltas: recordedEntries(catalog),
    findings: findings.map(({ kind, severity, checkpoint, tensor, node, message }) => ({
      kind,
      severity,
      checkpoint: checkpoint === undefined ? null : (places.get(checkpoint) ?? null),
      tensor: tensor ?? null,
      node: node ?? null,
      message,
    })),
    errors: catalog.errors.map(({ file, message }) => ({ file, message })),
    ...more,
  };
  // JSON lets these control characters through, and a terminal would obey them.
  return layOut(report, '').replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}
