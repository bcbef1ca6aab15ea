// Which folders their logs show to be runs of their own.
import { min, rollup } from 'd3';
import type { Log } from '../../formats/logs/log';
import { folderOf, lineageOf, nameOf } from '../../formats/paths';
import type { LogFile } from './logs';
import type { Placed } from './unit';

const TRAINER_SAVE = /^checkpoint-\d+$/;

/** A Trainer that resumes in another folder takes its log along. */
function goesOnFrom({ curves }: Log, earlier: Log): boolean {
  const before = earlier.curves.find(({ name }) => name === 'loss')?.values ?? [];
  const own = curves.find(({ name }) => name === 'loss')?.values ?? [];
  const last = before.length - 1;
  return last >= 0 && own.length > before.length && Object.is(own[last], before[last]);
}

/** A Trainer's log speaks for its output folder. Lone saves of several Trainers are there to be compared. */
function loggedFolders(
  placed: readonly Placed[],
  logs: readonly LogFile[],
): { folder: string; log: Log }[] {
  const holding = new Set(placed.flatMap((one) => lineageOf(folderOf(one.path))));
  const saves = placed.filter(({ path }) => TRAINER_SAVE.test(nameOf(path)));
  const outputs = new Set(saves.map(({ path }) => folderOf(path)));
  const trainers = logs.filter(({ log }) => log.source === 'trainer');
  return logs.flatMap(({ path, log }) => {
    const home = folderOf(path);
    if (log.source !== 'trainer')
      return log.source === 'log' && holding.has(home) ? { folder: home, log } : [];
    const folder = TRAINER_SAVE.test(nameOf(home)) ? folderOf(home) : home;
    const isOwn = outputs.has(folder) && !trainers.some((other) => goesOnFrom(log, other.log));
    return isOwn && outputs.size < placed.length ? { folder, log } : [];
  });
}

/** The folders whose logs each begin from the start, as Lightning's `version_N` do: one attempt each. */
export function attemptFolders(placed: readonly Placed[], logs: readonly LogFile[]): string[] {
  const starts = loggedFolders(placed, logs).map(({ folder, log }) => ({
    folder,
    // A Trainer's holds all from the start, however late its first entry is.
    step:
      log.source === 'trainer'
        ? 0
        : min(log.curves, ({ steps }) => (steps.length > 1 ? steps[0] : undefined)),
  }));
  const firstSave = min(placed, ({ checkpoint: { step } }) =>
    step === null ? undefined : Number(step),
  );
  const folders = new Set(
    starts.flatMap(({ folder, step }) => (step! + 1 < firstSave! ? folder : [])),
  );
  const within = rollup(
    [...folders].flatMap(lineageOf),
    ({ length }) => length,
    (folder) => folder,
  );
  const attempts = [...folders].filter((folder) => within.get(folder) === 1);
  // The only attempt in its folder shares it with its restarts.
  const widened = attempts.map((it) => (within.get(folderOf(it)) === 1 ? folderOf(it) : it));
  return attempts.length > 1 ? widened : [];
}
