import { isRemote } from '../../bytes/buffered';
import { mapConcurrently } from '../../bytes/concurrently';
import type { ArrivedWith } from '../../formats/clutter';
import { openTask, type Task } from '../../catalog/open-file';
import type { OpenedFile } from '../../catalog/opened';
import type { InputFile } from '../../model/origin';
import type { JobContext } from '../job';
import { packOpened, type PackedFiles } from '../packing/opened';

const REMOTE_FILES_AT_ONCE = 6;
const REPORT_MS = 50;

interface Batch {
  readonly tasks: readonly Task[];
  /** The files that they may refer to. */
  readonly neighbours: readonly InputFile[];
  readonly arrivedWith: ArrivedWith;
}

/** Emits how many of the batch's bytes are behind it. */
export async function open(batch: Batch, context: JobContext<number>): Promise<PackedFiles> {
  const neighbours = new Map(batch.neighbours.map(({ path, origin }) => [path, origin]));
  let doneBytes = 0;
  let reportedMs = performance.now();

  async function openOne(task: Task): Promise<OpenedFile[]> {
    const size = task.files.reduce((bytes, { origin }) => bytes + origin.size, 0);
    let countedBytes = 0;
    function progress(bytes: number): Promise<void> {
      const more = Math.max(Math.min(bytes, size) - countedBytes, 0);
      countedBytes += more;
      doneBytes += more;
      if (performance.now() - reportedMs > REPORT_MS) {
        reportedMs = performance.now();
        context.emit(doneBytes);
      }
      return context.yieldIfDue();
    }
    const opened = await openTask(task, {
      neighbours,
      arrivedWith: batch.arrivedWith,
      signal: context.signal,
      progress,
    });
    await progress(size);
    return opened;
  }

  const width = batch.tasks.some(({ files }) => isRemote(files[0]!.origin))
    ? REMOTE_FILES_AT_ONCE
    : 1;
  return packOpened((await mapConcurrently(batch.tasks, width, openOne)).flat());
}

/** Loads the commonest format ahead of the first file. */
export async function warm(): Promise<void> {
  await import('../../formats/safetensors');
}
