import { ofKind } from '../compare/change';
import { chainsIn, changesIn, gridOf, type Reference } from '../compare/grid';
import { placeName } from '../compare/places';
import { tracksOf } from '../compare/tracks';
import type { Session } from '../engine/session';
import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import type { InputFile } from '../model/origin';
import type { RenameRule } from '../model/track';
import { diffJson, type Comparison } from './diff-json';
import { diffLines } from './diff-text';
import { linesOf, warn } from './terminal';

export interface Side {
  /** As the user gave it. */
  readonly name: string;
  readonly files: readonly InputFile[];
}

export interface DiffOptions {
  readonly tolerance?: string;
  /** Each is `FROM=TO`. */
  readonly rename?: readonly string[];
  readonly json?: boolean;
}

const [SAME, DIFFERENT, TROUBLE] = [0, 1, 2];
/** Each side is a batch of its own, since the two often have one name. */
const BATCHES = ['a', 'b'] as const;

function toleranceOf(text = '0'): number {
  const tolerance = Number(text.replace(/%$/, '')) / (text.endsWith('%') ? 100 : 1);
  if (!/\d/.test(text) || !Number.isFinite(tolerance) || tolerance < 0)
    throw new ScopeError(
      'malformed',
      `--tolerance takes a number such as 0.004 or 0.4%, not "${text}".`,
    );
  return tolerance;
}

function ruleOf(text: string): RenameRule {
  const at = text.indexOf('=');
  if (at < 0) throw new ScopeError('malformed', `--rename takes FROM=TO, not "${text}".`);
  return { from: text.slice(0, at), to: text.slice(at + 1) };
}

function runOf(catalog: Catalog, { name }: Side, batch: string): Run {
  const refused = catalog.errors.find((error) => error.batch === batch);
  if (refused) throw new ScopeError(refused.kind, `${name}: ${refused.file}: ${refused.message}`);
  const checkpoints = checkpointsOf(catalog).filter(
    (it) => it.batch === batch && it.tensors.length > 0,
  );
  if (checkpoints.length === 0)
    throw new ScopeError('unsupported', `${name}: it holds no checkpoint with tensors.`);
  const problem = checkpoints.flatMap(({ problems }) => problems)[0];
  if (problem) warn(`${name}: ${problem.message}`);
  return { name, checkpoints };
}

const titleOf = (run: Run, checkpoint: Checkpoint): string =>
  run.checkpoints.length > 1 ? `${run.name} (${placeName(run, checkpoint)})` : run.name;

function codeOf({ from, to, changes }: Comparison): number {
  const unread = ofKind(changes, 'unknown', 'pending');
  if (unread.length + from.problems.length + to.problems.length > 0) return TROUBLE;
  return ofKind(changes, 'same', 'close').length === changes.length ? SAME : DIFFERENT;
}

/** Takes an empty session. Gives the exit code as `diff` does, or throws where it would give 2. */
export async function runDiff(
  session: Session,
  sides: readonly [Side, Side],
  options: DiffOptions,
): Promise<number> {
  const tolerance = toleranceOf(options.tolerance);
  const renames = options.rename?.map(ruleOf) ?? [];
  session.configure({ renames });
  await session.open(
    sides.flatMap(({ files }, at) => files.map((file) => ({ ...file, batch: BATCHES[at] }))),
  );
  const { catalog } = session.snapshot;
  const tensors = checkpointsOf(catalog).flatMap((checkpoint) => checkpoint.tensors);
  if (tensors.some(({ values }) => values.kind === 'absent' && values.summarised))
    throw new ScopeError(
      'unsupported',
      'A summary has no full values to compare. Name the checkpoints themselves.',
    );
  const [a, b] = [runOf(catalog, sides[0], BATCHES[0]), runOf(catalog, sides[1], BATCHES[1])];
  const reference: Reference =
    a.checkpoints.length === 1 ? { kind: 'baseline', run: a, index: 0 } : { kind: 'run', run: a };
  const grid = gridOf(
    new Map([a, b].map((run) => [run, tracksOf(run, renames)])),
    b,
    reference,
    renames,
  );
  if (grid.intervals.length === 0)
    throw new ScopeError(
      'unsupported',
      `${a.name} holds several checkpoints, and none at a step of ${b.name}. Name one of them.`,
    );

  // The scan shows its progress, but compares neighbours only.
  const [first, ...rest] = checkpointsOf(catalog);
  if (options.json || (first === a.checkpoints[0] && rest.length === 1)) await session.scan();
  else session.cancel();
  await session.measure(grid.intervals.flatMap((interval) => chainsIn(grid.tracks, interval)));

  const { measurements } = session.snapshot;
  const comparisons = grid.intervals.map((interval): Comparison => {
    const { from, to } = interval;
    return { from, to, changes: changesIn(grid, interval, measurements, tolerance) };
  });
  const compared = new Set(comparisons.flatMap(({ from, to }) => [from, to]));
  const alone = [a, b].flatMap((run) =>
    run.checkpoints.filter((it) => !compared.has(it)).map((checkpoint) => ({ run, checkpoint })),
  );
  const code = comparisons.reduce(
    (worst, it) => Math.max(worst, codeOf(it)),
    alone.length > 0 ? DIFFERENT : SAME,
  );

  if (options.json) {
    const unmatched = alone.map(({ checkpoint }) => checkpoint);
    process.stdout.write(
      `${diffJson(session.snapshot, { same: code === SAME, tolerance, comparisons, unmatched })}\n`,
    );
    return code;
  }
  for (const { from, to, changes } of comparisons) {
    const titles = [`--- ${titleOf(a, from)}`, `+++ ${titleOf(b, to)}`];
    process.stdout.write(linesOf([...titles, ...diffLines(changes, measurements)]));
  }
  process.stdout.write(linesOf(alone.map((it) => `Only in ${titleOf(it.run, it.checkpoint)}`)));
  return code;
}
