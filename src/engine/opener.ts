import { mapConcurrently } from '../bytes/concurrently';
import { tasksOf, type Task } from '../catalog/open-file';
import { arrivedWithOf, mayBeLog } from '../formats/clutter';
import type { OpenedFile } from '../catalog/opened';
import { folderOf, groupBy, lineageOf } from '../formats/paths';
import { isCancelled, toScopeError } from '../model/errors';
import type { InputFile } from '../model/origin';
import { unpackOpened } from './packing/opened';
import { tensorUnpacker } from './packing/tensors';
import type { Pool } from './pool';
import type { Progress } from './snapshot';

/** Enough to even out the workers' loads, and to keep each answer small for the main thread. */
const BATCHES_PER_WORKER = 16;
/** A worker waits for several remote files at once. */
const LEAST_REMOTE_BATCH = 6;
/** An idle worker collects no garbage, so after this many it is ended. */
const TENSORS_THAT_SWELL_A_WORKER = 50_000;
const REPORT_MS = 100;

const bytesOf = (files: readonly InputFile[]): number =>
  files.reduce((bytes, { origin }) => bytes + origin.size, 0);

const filesOf = (tasks: readonly Task[]): InputFile[] => tasks.flatMap(({ files }) => files);

function batchesOf(inputs: readonly Task[], workers: number): Task[][] {
  const remote = filesOf(inputs).some(({ origin }) => origin.kind === 'url');
  const least = remote ? Math.min(LEAST_REMOTE_BATCH, inputs.length / workers) : 1;
  const size = Math.ceil(Math.max(least, inputs.length / (workers * BATCHES_PER_WORKER)));
  return Array.from({ length: Math.ceil(inputs.length / size) }, (_, batch) =>
    inputs.slice(batch * size, (batch + 1) * size),
  );
}

/** Finds the files in and below the folders of a batch, which are all that it may refer to. */
function neighbourhoods(everything: readonly InputFile[]): (batch: InputFile[]) => InputFile[] {
  const folders = [...groupBy(everything, ({ path }) => folderOf(path))];
  return (batch) => {
    const own = new Set(batch.map(({ path }) => folderOf(path)));
    const isWithin = (folder: string): boolean => lineageOf(folder).some((above) => own.has(above));
    return folders.flatMap(([folder, files]) => (isWithin(folder) ? files : []));
  };
}

/**
 * Opens `inputs` on the pool. They may refer to any of `everything`, which includes them. A layout
 * opens all of its files again when one is among `inputs`, and those answers replace the earlier ones.
 */
export async function openInputs(
  pool: Pool,
  inputs: readonly InputFile[],
  everything: readonly InputFile[],
  { signal, onProgress }: { signal: AbortSignal; onProgress: (progress: Progress) => void },
): Promise<OpenedFile[]> {
  const neighboursOf = neighbourhoods(everything);
  // A log that comes later, or any file in a folder that grows, belongs with what is open.
  const isLate = inputs.every(({ path }) => mayBeLog(path) || path.includes('/'));
  const arrivedWith = arrivedWithOf(isLate ? everything : inputs);
  const wanted = new Set(inputs.map(({ path }) => path));
  const all = (await tasksOf(everything)).filter(({ files }) =>
    files.some(({ path }) => wanted.has(path)),
  );
  const totalBytes = bytesOf(filesOf(all));
  const unpack = tensorUnpacker();
  let listed = 0;
  let doneBytes = 0;
  let reportedMs = performance.now();

  async function openBatch(tasks: Task[]): Promise<OpenedFile[]> {
    const files = filesOf(tasks);
    let countedBytes = 0;
    function onUpdate(bytes: number): void {
      doneBytes += bytes - countedBytes;
      countedBytes = bytes;
      if (performance.now() - reportedMs < REPORT_MS) return;
      reportedMs = performance.now();
      onProgress({ doneBytes, totalBytes });
    }
    try {
      const batch = { tasks, neighbours: neighboursOf(files), arrivedWith };
      const packed = await pool.run('opening.open', batch, { signal, onUpdate });
      onUpdate(bytesOf(files));
      for (const { kindAt } of packed.lists) listed += kindAt.length;
      return unpackOpened(packed, unpack);
    } catch (error) {
      if (isCancelled(error)) throw error;
      onUpdate(0);
      // Its worker died. Halving finds the file that is to blame.
      if (tasks.length > 1) {
        const half = tasks.length >> 1;
        return openAll([tasks.slice(0, half), tasks.slice(half)]);
      }
      const { kind, message } = toScopeError(error);
      return files.map(({ path, origin }) => {
        const refusal = { kind, message };
        return {
          kind: 'refused',
          path,
          input: path,
          bytes: origin.size,
          references: [],
          refusal,
          isPiece: true,
        };
      });
    }
  }

  const openAll = async (batches: Task[][]): Promise<OpenedFile[]> =>
    (await mapConcurrently(batches, pool.width, openBatch)).flat();

  const opened = all.length === 0 ? [] : await openAll(batchesOf(all, pool.width));
  if (listed > TENSORS_THAT_SWELL_A_WORKER) pool.release('view');
  return opened;
}
