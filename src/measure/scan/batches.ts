// Cuts tasks into parts of bounded size, and packs those into batches for the workers.
import type { CrcKind } from '../../model/checksums';
import { clamp } from '../../model/clamp';
import { bytesFor } from '../../model/dtypes';
import { deltaOf, statisticsOf } from '../../model/measurements';
import { memoised } from '../../model/memo';
import { countOf, type Box } from '../../model/tensor';
import { boxesOfRange, wholeOf, windowsOf } from '../../values/boxes';
import { storedTypeOf, type Readable } from '../../values/read';
import { roundingBoundOf } from '../../values/rounding-bound';
import type { Rounded } from './rounding';
import { HEAD_VALUES, type Part, type PartInput } from './batch';
import { type ScanTask } from './tasks';
import { offsetOf, runsOf, startOf, type Run } from './contiguous';
import { TaskResults } from './results';
import { rootOf } from '../../bytes/joined';
import type { WritableTables } from '../../model/measurement-store';
import { isVocabulary } from '../../model/classes';
import { canSumRows } from './rows';

const MiB = 2 ** 20;

const PART_VALUES = 2 ** 22;
/** A tile's rows are read with the gaps between them, so larger tiles waste less. */
const TILE_VALUES = 2 ** 24;

/** Batches shrink towards the end, so that the workers finish together. */
const BATCH_BYTES = { least: 4 * MiB, most: 512 * MiB };
/**
 * What the workers keep of one checkpoint while they read the next. One part may overshoot it.
 * More makes for longer streams, which are cheaper.
 */
const HELD_BYTES = { inAll: 80 * MiB, least: 16 * MiB, most: 40 * MiB };
/** Keeps the main thread's share of a batch, building and sending it, short. */
const BATCH_INPUTS = 8192;

/** Tensors of one listing share their shapes, and what parts share is sent once. */
const sharedWholeOf = memoised(wholeOf);

export interface ScheduledPart {
  readonly part: Part;
  readonly results: TaskResults;
  /** Its place among the parts of its task. */
  readonly order: number;
  readonly bytes: number;
  readonly stream?: string;
}

/** Halves the longest axis until the boxes are small, which suits every order of storage. */
function* tilesOf(box: Box): Generator<Box> {
  const { start, shape } = box;
  if (countOf(shape) <= TILE_VALUES) {
    yield box;
    return;
  }
  const size = Math.max(...shape);
  const axis = shape.indexOf(size);
  const half = Math.floor(size / 2);
  yield* tilesOf({ start, shape: shape.with(axis, half) });
  yield* tilesOf({
    start: start.with(axis, start[axis]! + half),
    shape: shape.with(axis, size - half),
  });
}

/** The compressed stream that they lie in. */
function streamOf(tensor: Readable): string | undefined {
  let origin = startOf(tensor)?.origin;
  while (origin?.kind === 'joined') origin = origin.spans[0]?.origin;
  return origin?.kind === 'inflated' ? origin.id : undefined;
}

/** Boxes in order, each with a name that it shares with those that need the same compressed streams. */
function* boxesOf(
  { chains, sources, isMixed }: ScanTask,
  runs: readonly Run[][],
): Generator<[Box, string | undefined]> {
  const last = sources.at(-1)!;
  const { shape, values } = last;
  const whole = sharedWholeOf(shape);
  // Each part of a computed tensor reads several others, and a lone one holds nothing for the next.
  const most = sources.length === 1 && values.kind === 'derived' ? TILE_VALUES : PART_VALUES;
  if (runs.some((own) => own.length > 1) && runs.every((own) => own.length > 0)) {
    // Each rank's share is a part of its own, and is read with its neighbours in that rank's file.
    const ends = Float64Array.from(new Set(runs.flat().map(({ to }) => to))).sort();
    for (const [at, to] of ends.entries())
      for (const box of boxesOfRange(shape, ends[at - 1] ?? 0, to, most))
        yield [box, streamOf(last)];
  } else if (countOf(shape) <= most) yield [whole, streamOf(last)];
  else if (isMixed || values.kind !== 'chunked' || values.codec === 'raw') {
    const boxes = isMixed ? tilesOf(whole) : windowsOf(whole, most);
    for (const box of boxes) yield [box, streamOf(last)];
  } else {
    const [rows, chunkRows] = [shape[0]!, values.chunkShape[0]!];
    const step =
      chunkRows * Math.max(1, Math.floor(PART_VALUES / countOf(shape.with(0, chunkRows))));
    for (let row = 0; row < rows; row += step) {
      const band = {
        start: whole.start.with(0, row),
        shape: shape.with(0, Math.min(step, rows - row)),
      };
      for (const box of windowsOf(band, PART_VALUES)) yield [box, `${chains[0][0]!.id}@${row}`];
    }
  }
}

/** Computed values are held as f32. */
function heldWidthOf(source: Readable): number {
  const dtype = storedTypeOf(source);
  return dtype ? bytesFor(dtype, 1) : 4;
}

function roundingAt({ chains: [chain], sources }: ScanTask, at: number): Rounded[] | undefined {
  if (at === 0 || chain[at - 1]!.dtype === chain[at]!.dtype) return undefined;
  return [at - 1, at].map((side) => ({
    dtype: chain[side]!.dtype,
    bound: roundingBoundOf(sources[side]!),
  }));
}

/** A dequantised weight that is stored transposed pays dearly for them, and alone only a vocabulary needs them. */
function wantsRows({ chains: [[tensor, next]], axes }: ScanTask): boolean {
  const isDear = tensor!.quantised !== undefined && axes[0] !== 0;
  return (
    canSumRows({ shape: tensor!.shape, axes }) &&
    (!isDear || next !== undefined || isVocabulary(tensor!))
  );
}

/** A view may have measured a task since it was planned. */
const isKnown = ({ chains }: ScanTask, known: WritableTables): boolean =>
  chains.every((chain) =>
    chain.every(
      (tensor, at) =>
        statisticsOf(known, tensor) && (at === 0 || deltaOf(known, chain[at - 1]!, tensor)),
    ),
  );

function* partsOf(
  task: ScanTask,
  known: WritableTables,
  crcs: ReadonlyMap<string, CrcKind>,
): Generator<ScheduledPart> {
  const { chains, sources, axes, isMixed } = task;
  const { shape } = sources[0]!;
  const isTiled = isMixed && countOf(shape) > PART_VALUES;
  const wanted = sources.map(
    (_, at) => task.measured && chains.some((chain) => !statisticsOf(known, chain[at]!)),
  );
  const runs = sources.map((source) => (isTiled ? [] : runsOf(source)));
  const passed = runs.map(() => 0);
  const roundings = sources.map((_, at) => roundingAt(task, at));
  const crcKinds = sources.map(startOf).map((start) => start && crcs.get(rootOf(start.origin).id));
  const hasRows = wantsRows(task);
  const isAsStored = chains[0].every(
    (tensor, at) =>
      tensor === sources[at] && tensor.dtype === runs[at]![0]?.dtype && !tensor.masked,
  );
  const results = new TaskResults(task, known);
  const heldWidth = sources.reduce((most, source) => Math.max(most, heldWidthOf(source)), 2);
  let order = 0;
  let position = 0;
  for (const [box, stream] of boxesOf(task, runs)) {
    if (isKnown(task, known) || results.isHopeless) return;
    const count = countOf(box.shape);
    const holdsHead = !isTiled && count >= Math.min(HEAD_VALUES, countOf(shape));
    const inputs = sources.map((source, at): PartInput => {
      const [tensor, measured] = [chains[0][at]!, wanted[at]!];
      const head = measured && order === 0 && (source === tensor && holdsHead ? true : tensor);
      const [rounding, crc] = [roundings[at], measured ? crcKinds[at] : undefined];
      while ((runs[at]![passed[at]!]?.to ?? Infinity) <= position) passed[at]!++;
      const run = runs[at]![passed[at]!];
      if (!run || run.to < position + count)
        return { tensor: { shape, values: source.values }, measured, crc, head, rounding };
      const [{ origin, dtype }, offset] = [run, offsetOf(run, position)];
      return { origin, offset, dtype, measured, crc, head, rounding };
    });
    const bytes = count && (task.bytes * count) / countOf(shape);
    const heldBytes = inputs.length > 1 ? count * heldWidth : 0;
    const isWhole = isAsStored && count === countOf(shape);
    const { shape: own } = chains[0][0]!;
    const part = { shape: own, axes, box, count, hasRows, heldBytes, inputs, isWhole };
    yield { part, results, order: order++, bytes, stream };
    position += count;
  }
}

/**
 * Made as they are asked for, so that what was measured meanwhile is left out. `crcs` has the ids of
 * the files that have some to verify.
 */
export function* batchesOf(
  tasks: readonly ScanTask[],
  known: WritableTables,
  workers: number,
  crcs: ReadonlyMap<string, CrcKind>,
): Generator<ScheduledPart[]> {
  let left = tasks.reduce((sum, task) => sum + task.bytes, 0);
  const mayHold = clamp(HELD_BYTES.inAll / workers, HELD_BYTES.least, HELD_BYTES.most);
  let batch: ScheduledPart[] = [];
  let [bytes, held, inputs] = [0, 0, 0];
  for (const task of tasks) {
    for (const scheduled of partsOf(task, known, crcs)) {
      const fair = clamp(left / workers / 2, BATCH_BYTES.least, BATCH_BYTES.most);
      // Another worker would have to decompress its way to the same place.
      const goesOn = scheduled.stream !== undefined && scheduled.stream === batch.at(-1)?.stream;
      if (inputs >= BATCH_INPUTS || (!goesOn && (bytes >= fair || held >= mayHold))) {
        yield batch;
        left -= bytes;
        batch = [];
        [bytes, held, inputs] = [0, 0, 0];
      }
      batch.push(scheduled);
      bytes += scheduled.bytes;
      inputs += scheduled.part.inputs.length;
      held += scheduled.part.heldBytes;
    }
  }
  if (batch.length > 0) yield batch;
}
