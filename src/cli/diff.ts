import { mergeChains, mergedShare, mergeTolerance } from '../compare/adapters/merge-check';
import { scalingOf } from '../compare/adapters/scaling';
import { ofKind, type Change } from '../compare/change';
import { dialectOf } from '../compare/conversion';
import { chainsIn, changesIn, gridOf, type Reference } from '../compare/grid';
import { placeName } from '../compare/places';
import { withAdapter } from '../compare/stand-ins';
import { isRounding, pairingText } from '../compare/summary';
import { tracksOf } from '../compare/tracks';
import type { Session } from '../engine/session';
import { checkpointsOf, type Catalog, type Checkpoint, type Run } from '../model/checkpoint';
import { classOf } from '../model/classes';
import { ScopeError } from '../model/errors';
import type { InputFile } from '../model/origin';
import type { RenameRule } from '../model/track';
import { formatValue } from '../model/wording';
import { diffJson, type Comparison } from './diff-json';
import { diffLines } from './diff-text';
import { unreadChanges, unreadLine } from './diff-unread';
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
const BATCHES = ['a', 'b', 'adapter'] as const;
/** How far from 1 the share of an adapter that a right merge holds may be, through rounding. */
const SHARE_SLACK = 0.1;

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
  const all = checkpointsOf(catalog).filter((it) => it.batch === batch && it.tensors.length > 0);
  // The flight recorder's files are compared only when they are all that was named.
  const saved = all.filter(({ incident }) => !incident);
  const checkpoints = saved.length > 0 ? saved : all;
  if (checkpoints.length === 0)
    throw new ScopeError('unsupported', `${name}: it holds no checkpoint with tensors.`);
  const problem = checkpoints.flatMap(({ problems }) => problems)[0];
  if (problem) warn(`${name}: ${problem.message}`);
  return { name, checkpoints };
}

const titleOf = (run: Run, checkpoint: Checkpoint): string =>
  run.checkpoints.length > 1 ? `${run.name} (${placeName(run, checkpoint)})` : run.name;

/** The base as the adapter would leave it. */
function mergedRun(base: Run, adapter: Run): Run {
  const several = [base, adapter].find(({ checkpoints }) => checkpoints.length > 1);
  if (several)
    throw new ScopeError(
      'unsupported',
      `${several.name} holds several checkpoints. Name one of them.`,
    );
  const [model, factors] = [base.checkpoints[0]!, adapter.checkpoints[0]!];
  const merged = withAdapter(model, factors);
  if (!merged) {
    const cause =
      scalingOf(factors.details).obstacle ?? 'it holds no LoRA factors that fit a weight there';
    throw new ScopeError(
      'unsupported',
      `${adapter.name} cannot be merged into ${base.name}: ${cause}.`,
    );
  }
  const tensors = merged.tensors.filter(({ role }) => role === 'weight');
  const problems = [...model.problems, ...factors.problems];
  return {
    name: `${base.name} with ${adapter.name}`,
    checkpoints: [{ ...merged, tensors, problems }],
  };
}

/** A converter drops masks and tables that can be computed, and adds some of its own. */
function isConstant({ before, after }: Change): boolean {
  const found = classOf((before ?? after)!);
  return (
    !(before && after) &&
    (found.kind === 'mask' || (found.kind === 'buffer' && found.buffer === 'constant'))
  );
}

function mergeLine(comparison: Comparison): string {
  if (codeOf(comparison) === TROUBLE) return 'The merge could not be checked in full.';
  if (codeOf(comparison) === SAME) return 'The merge is right.';
  const { mergedShare: share = 1 } = comparison;
  const held =
    Math.abs(share - 1) > 0.01
      ? ` It holds ${formatValue(Number(share.toFixed(2)))} times the adapter's change.`
      : '';
  return `The merge is wrong.${held}`;
}

function codeOf({ from, to, changes, unread = [], mergedShare: share = 1 }: Comparison): number {
  const isIncomplete =
    ofKind(changes, 'unknown', 'pending').length > 0 ||
    unread.some(({ status }) => status === 'unmeasured') ||
    [...from.problems, ...to.problems].some(({ kind }) => kind !== 'extra-bytes');
  if (isIncomplete) return TROUBLE;
  // Another format has no place for such things, so there they are only named.
  if (unread.some(({ status }) => status === 'changed' || from.format === to.format))
    return DIFFERENT;
  const isConverted = dialectOf(from) !== dialectOf(to);
  const differing = ofKind(changes, 'changed', 'reshaped', 'added', 'removed').filter(
    (change) => !(isConverted && isConstant(change)),
  );
  return differing.length === 0 && Math.abs(share - 1) <= SHARE_SLACK ? SAME : DIFFERENT;
}

/** Takes an empty session, and as a third side an adapter for the first. Gives the exit code as `diff` does, or throws where it would give 2. */
export async function runDiff(
  session: Session,
  sides: readonly [Side, Side, ...Side[]],
  options: DiffOptions,
): Promise<number> {
  let tolerance = toleranceOf(options.tolerance);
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
  const [base, b] = [runOf(catalog, sides[0], BATCHES[0]), runOf(catalog, sides[1], BATCHES[1])];
  const adapter = sides[2] && runOf(catalog, sides[2], BATCHES[2]);
  const a = adapter ? mergedRun(base, adapter) : base;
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
  const measurePairs = () =>
    session.measure(
      grid.intervals.flatMap((interval) => chainsIn(grid.tracks, interval, session.store.current)),
    );
  await measurePairs();
  // The first figures show which differences may be reorderings.
  await measurePairs();

  const comparisons: Comparison[] = [];
  const judgesMerge = adapter !== undefined && options.tolerance === undefined;
  for (const interval of grid.intervals) {
    const changesNow = () => changesIn(grid, interval, session.store.current, tolerance);
    if (judgesMerge) tolerance = mergeTolerance(changesNow());
    const changes = changesNow().map((change): Change =>
      judgesMerge && isRounding(change) ? { ...change, kind: 'close' } : change,
    );
    const chains = adapter ? mergeChains(base.checkpoints[0]!, changes) : [];
    await session.measure(chains);
    const { from, to } = interval;
    comparisons.push({
      from,
      to,
      changes,
      unread: await unreadChanges(from, to),
      mergedShare: mergedShare(chains, session.store.current),
    });
  }
  const measurements = session.store.current;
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
  for (const comparison of comparisons) {
    const { from, to, changes, unread = [] } = comparison;
    const remarks = [
      unread.map(unreadLine),
      pairingText(from, to, changes) ?? [],
      adapter ? mergeLine(comparison) : [],
    ].flat();
    const titles = [`--- ${titleOf(a, from)}`, `+++ ${titleOf(b, to)}`];
    process.stdout.write(linesOf([...titles, ...diffLines(changes, measurements), ...remarks]));
  }
  process.stdout.write(linesOf(alone.map((it) => `Only in ${titleOf(it.run, it.checkpoint)}`)));
  return code;
}
