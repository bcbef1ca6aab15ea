// Which run each log belongs to, and the series that a run's logs make together.
import { greatest, max } from 'd3';
import { inStepOrder, type Curve, type Log } from '../../formats/logs/log';
import { folderOf, groupBy, nameOf } from '../../formats/paths';
import type { Run } from '../../model/checkpoint';
import type { Series } from '../../model/series';
import { naturalOrder } from '../../model/wording';
import { withKinds } from '../series-kinds';
import { allGreatest, nearnessTo, runFinder } from './nearest';

export interface LogFile {
  readonly path: string;
  readonly log: Log;
}

/** One file's part of a series. */
interface Stretch extends LogFile {
  readonly curve: Curve;
}

/** Keras, and PyTorch's `add_scalars`, log one tag into a folder for each set of data. */
const SPLIT_FOLDER = /(^|[-_ ])(train(ing)?|val(id(ation)?)?|eval|test|dev)$/i;

function joined(stretches: readonly Stretch[]): Omit<Series, 'kind'> {
  const { curve, log } = stretches.at(-1)!;
  if (stretches.length === 1) return { ...curve, source: log.source };
  const all = (key: 'steps' | 'values'): number[] =>
    stretches.flatMap((stretch) => Array.from(stretch.curve[key]));
  const points = inStepOrder({ steps: all('steps'), values: all('values') });
  return { ...curve, ...points, source: log.source };
}

/** A restart goes on from a later step. What begins from the start in another folder is another attempt. */
function attemptsAmong(stretches: readonly Stretch[]): Stretch[][] {
  const attempts: Stretch[][] = [];
  for (const stretch of stretches) {
    const first = attempts.at(-1)?.[0];
    const goesOn =
      first?.curve.unit === stretch.curve.unit &&
      (folderOf(first.path) === folderOf(stretch.path) ||
        stretch.curve.steps[0]! > first.curve.steps[0]!);
    if (goesOn) attempts.at(-1)!.push(stretch);
    else attempts.push([stretch]);
  }
  return attempts;
}

/** `add_scalar(tag, value, epoch)` cannot say what it counts, but beside a save for each epoch it shows. */
function inUnitOf({ checkpoints }: Run, curve: Curve): Curve {
  const lastEpoch = max(checkpoints, ({ step, stepUnit }) =>
    stepUnit === 'epoch' ? Number(step) : undefined,
  );
  const { steps } = curve;
  const countsEpochs =
    lastEpoch !== undefined &&
    steps.at(-1)! <= 2 * lastEpoch + 1 &&
    steps.at(-1)! - steps[0]! === steps.length - 1;
  return countsEpochs ? { ...curve, unit: 'epoch' } : curve;
}

/** A bare list has a value for each epoch or step up to the last save, or else one for each save. */
function numberedFor({ checkpoints }: Run, { isUnnumbered, ...curve }: Curve): Curve {
  const stepped = checkpoints.filter(({ step }) => step !== null);
  const saves = [...new Set(stepped.map(({ step }) => Number(step)))];
  if (!isUnnumbered || saves.length === 0) return curve;
  const [{ length }, last] = [curve.steps, saves.at(-1)!];
  const { stepUnit: unit = 'step' } = stepped[0]!;
  if (length === saves.length && saves.length > 1)
    return { ...curve, unit, steps: Float64Array.from(saves) };
  if (length > 2 * last + 1) return { ...curve, unit: unit === 'epoch' ? 'step' : 'epoch' };
  if (length < last - 1) return curve;
  const isFromZero = saves[0] === 0 || saves[0]! + 1 === saves[1]! - saves[0]!;
  return { ...curve, unit, steps: curve.steps.map((step) => step - Number(isFromZero)) };
}

/** `ckpt_7` may count either. Beside a log that counts only epochs, and about as many, it counts those. */
function withUnitOf(logs: readonly LogFile[], run: Run): Run {
  const curves = logs.flatMap(({ log }) => log.curves);
  const stepped = run.checkpoints.filter(({ step }) => step !== null);
  const lastSave = max(stepped, ({ step }) => Number(step)) ?? NaN;
  const lastEpoch = max(curves, ({ steps }) => steps.at(-1)) ?? NaN;
  const countsEpochs =
    curves.every(({ unit }) => unit === 'epoch') &&
    stepped.every((it) => it.stepSource === 'named' && !/step|iter|update/i.test(it.files[0]!)) &&
    lastSave <= lastEpoch + 1 &&
    lastEpoch <= 2 * lastSave + 1;
  if (!countsEpochs) return run;
  const checkpoints = run.checkpoints.map((it) =>
    it.step === null ? it : { ...it, stepUnit: 'epoch' as const },
  );
  return { ...run, checkpoints };
}

function seriesOf(
  run: Run,
  logs: readonly LogFile[],
  nearness: (path: string) => number,
): Series[] {
  const states = logs.filter(({ log }) => log.source === 'trainer');
  const newest = greatest(states, ({ log }) => max(log.curves, ({ steps }) => steps.at(-1)) ?? 0);
  const others = logs
    .filter(({ log }) => log.source !== 'trainer')
    .sort(
      (a, b) => (a.log.startTime ?? 0) - (b.log.startTime ?? 0) || naturalOrder(a.path, b.path),
    );
  const stretches = [...others, ...(newest ? [newest] : [])].flatMap((file) =>
    file.log.curves.map((curve) => ({
      ...file,
      curve: file.log.startTime === undefined ? numberedFor(run, curve) : inUnitOf(run, curve),
    })),
  );
  const inFolder = (attempt: readonly Stretch[]): Omit<Series, 'kind'> => {
    const series = joined(attempt);
    return { ...series, name: `${nameOf(folderOf(attempt[0]!.path))}/${series.name}` };
  };
  const own: Omit<Series, 'kind'>[] = [];
  const foreign: Series[] = [];
  for (const namesakes of groupBy(stretches, ({ curve }) => curve.name).values()) {
    const splits = groupBy(namesakes, ({ path }) => SPLIT_FOLDER.exec(nameOf(folderOf(path)))?.[2]);
    for (const [split, group] of splits) {
      const attempts = attemptsAmong(group);
      const chosen = allGreatest(attempts, (attempt) =>
        max(attempt, ({ path }) => nearness(path))!,
      ).at(-1)!;
      own.push(split && splits.size > 1 ? inFolder(chosen) : joined(chosen));
      for (const attempt of attempts)
        if (attempt !== chosen) foreign.push({ ...inFolder(attempt), kind: 'other' });
    }
  }
  return [...withKinds(own), ...foreign];
}

function withOwnLogs(bare: Run, logs: readonly LogFile[]): Run {
  const run = withUnitOf(logs, bare);
  const damagedLogs = logs.flatMap(({ path, log: { damage } }) =>
    damage ? { file: path, damage } : [],
  );
  const series = seriesOf(run, logs, nearnessTo(run));
  return { ...run, series, ...(damagedLogs.length > 0 && { damagedLogs }) };
}

/** A log that lies with no one run joins none: another run's loss would give a wrong verdict. */
export function withLogs(
  runs: readonly Run[],
  logs: readonly LogFile[],
): { runs: Run[]; strays: LogFile[] } {
  if (logs.length === 0) return { runs: [...runs], strays: [] };
  const runAt = runFinder(runs);
  const owned = groupBy(logs, ({ path }) => runAt(path));
  return {
    runs: runs.map((run) => (owned.has(run) ? withOwnLogs(run, owned.get(run)!) : run)),
    strays: owned.get(undefined) ?? [],
  };
}
