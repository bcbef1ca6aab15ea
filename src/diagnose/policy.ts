// How grave each fact is, which explains which, and where to go back to. No words are chosen here.
import { JUMP_FACTOR } from '../compare/jumps';
import type { Severity } from '../model/finding';
import type { Subject } from './detector';
import type { Fact, FactOf } from './detectors';
import { nextToGo } from './signals/rotation';

export interface Ruling {
  readonly severity: Severity;
  /** A quiet fact is a finding, and leaves the verdict as it would be without it. */
  readonly isQuiet?: boolean;
  /** From this checkpoint on, none is one to go back to. */
  readonly onset?: number;
  /** These alone are none to go back to. */
  readonly spoils?: readonly number[];
}

export interface Ruled extends Ruling {
  readonly fact: Fact;
}

/** Undefined where the fact says nothing that another does not. */
type Rule<Kind extends Fact['kind']> = (
  fact: FactOf<Kind>,
  all: readonly Fact[],
) => Ruling | undefined;

const NOTE: Ruling = { severity: 'note' };
const QUIET: Ruling = { severity: 'note', isQuiet: true };
const warningFrom = (onset?: number): Ruling => ({ severity: 'warning', onset });
const errorFrom = (onset?: number): Ruling => ({ severity: 'error', onset });

const ofKind = <Kind extends Fact['kind']>(all: readonly Fact[], kind: Kind): FactOf<Kind>[] =>
  all.filter((fact): fact is FactOf<Kind> => fact.kind === kind);

/** The first checkpoint of a run that has blown up. What follows there is an effect of that. */
const ruinOf = (all: readonly Fact[]): number =>
  Math.min(
    ...ofKind(all, 'diverged').flatMap(({ onset }) => onset ?? []),
    ...ofKind(all, 'non-finite-loss').flatMap(({ course, onset }) =>
      course === 'lasting' ? (onset ?? []) : [],
    ),
    ...ofKind(all, 'non-finite').flatMap((fact) => (fact.among === 'tensors' ? fact.index : [])),
  );

const isReset = (all: readonly Fact[], index: number | undefined): boolean =>
  ofKind(all, 'weights-reset').some(
    (reset) => Math.abs(reset.index - index!) <= 1 && !isEffect(reset, all),
  );

/**
 * A blow-up scrambles the weights too, so only a reset that comes with it can be its cause.
 * And what still moves in a dead net wanders to and fro.
 */
const isEffect = ({ index, sign }: FactOf<'weights-reset'>, all: readonly Fact[]): boolean =>
  index > ruinOf(all) ||
  (sign === 'near' &&
    ofKind(all, 'dead-units').some(
      (it) =>
        it.extent === 'many' &&
        it.index < index - 1 &&
        it.layers.some(({ dead, of }) => dead === of),
    ));

const isAltered = (all: readonly Fact[], index: number): boolean =>
  ofKind(all, 'bad-checksum').some(({ failures }) => failures.some((it) => it.index === index));

const damaged = ({ problems }: FactOf<'truncated' | 'missing-shard'>): Ruling => ({
  severity: problems.every(({ isDoubtful }) => isDoubtful) ? 'warning' : 'error',
  spoils: problems.map(({ index }) => index),
});

function origin({ harm, index }: FactOf<'non-finite-origin' | 'nan-origin'>): Ruling {
  if (harm === 'mask') return QUIET;
  if (harm === 'stopped') return NOTE;
  return { severity: harm === 'certain' ? 'error' : 'warning', spoils: [index] };
}

function jump(
  { kind, index, weights, harm, rateFactor = 1, move }: FactOf<'jump' | 'spike'>,
  all: readonly Fact[],
): Ruling {
  if (weights.length === 0 || index > ruinOf(all)) return QUIET;
  if (ofKind(all, 'copy').some((copy) => copy.index === index)) return QUIET;
  if (index === ruinOf(all) || isReset(all, index))
    return kind === 'jump' ? { severity: 'warning', isQuiet: true } : QUIET;
  if (harm === 'recovered') return NOTE;
  const isExplained = rateFactor >= Math.sqrt(JUMP_FACTOR);
  if (harm === 'improved' || (isExplained && (harm === 'none' || (harm === 'unknown' && move < 2))))
    return QUIET;
  return warningFrom(harm === 'none' ? undefined : index);
}

function countReset({
  index,
  before,
  isNewStage,
  isTrainer,
}: FactOf<'optimizer-reset' | 'schedule-reset'>): Ruling {
  if (isNewStage) return QUIET;
  if (before !== undefined) return warningFrom(index);
  // Before the first checkpoint, a loop of one's own may have begun a new stage. A Trainer has none.
  return isTrainer ? warningFrom() : NOTE;
}

const RULES: { readonly [Kind in Fact['kind']]: Rule<Kind> } = {
  'non-finite-origin': origin,
  'nan-origin': origin,
  'failed-node': ({ index }) => ({ severity: 'error', spoils: [index] }),
  'recorded-step'({ incident }) {
    if (incident.kind === 'loss-spike') return NOTE;
    // Where it happened again, the node at which it began tells it.
    return incident.reproduced ? QUIET : warningFrom();
  },
  'inconsistent-state': () => warningFrom(),
  'non-finite'({ among, places }, all) {
    if (among === 'excused') return QUIET;
    // The node at which a NaN began says more than the tensors that hold it.
    const origins = [...ofKind(all, 'non-finite-origin'), ...ofKind(all, 'nan-origin')];
    if (among === 'tensors')
      return {
        severity: 'error',
        spoils: places,
        isQuiet: origins.some(({ harm }) => harm === 'certain'),
      };
    const isQuiet = ofKind(all, 'non-finite').some((other) => other.among === 'tensors');
    return { severity: among === 'losses' ? 'error' : 'warning', isQuiet };
  },
  'bad-checksum': ({ failures }) => ({
    severity: 'error',
    spoils: failures.map(({ index }) => index),
  }),
  truncated: damaged,
  'missing-shard': damaged,
  'extra-bytes': ({ problems }) => ({
    severity: 'warning',
    spoils: problems.map(({ index }) => index),
  }),
  'all-zero': ({ places }) => ({ severity: 'error', spoils: places }),
  'zeroed-range': ({ index }) => ({ severity: 'error', spoils: [index] }),
  'no-weights': ({ index, cause }) =>
    cause === 'vocabulary' ? NOTE : { severity: 'error', spoils: [index] },
  'config-mismatch': ({ index }) => ({ severity: 'error', spoils: [index] }),
  outlier: ({ index }, all) =>
    index >= ruinOf(all) || isAltered(all, index) ? QUIET : warningFrom(index),
  'untrained-rows': ({ index }, all) => (index >= ruinOf(all) ? QUIET : warningFrom()),
  'non-finite-loss'({ course, onset, index, log }) {
    if (log?.kind === 'eval-loss') return course === 'lasting' ? warningFrom() : QUIET;
    if (course === 'lasting') return errorFrom(onset);
    if (!log) return { severity: 'error', spoils: [index!] };
    return course === 'isolated' ? QUIET : warningFrom();
  },
  'weights-reset': (fact, all) => (isEffect(fact, all) ? undefined : errorFrom(fact.index)),
  copy: () => QUIET,
  diverged: ({ index, onset }, all) => ({ ...errorFrom(onset), isQuiet: isReset(all, index) }),
  'replica-mismatch'({ among, index, mayBeShares, spoiled }) {
    if (among !== 'weights') return QUIET;
    return mayBeShares && !spoiled ? warningFrom() : errorFrom(index);
  },
  'stale-file': ({ index, cause }) => ({
    severity: 'warning',
    spoils: cause === 'shard' ? [index] : undefined,
  }),
  'optimizer-reset': countReset,
  'schedule-reset': countReset,
  'missing-state': ({ places }) => ({ severity: 'warning', spoils: places }),
  stalled({ cause, index }, all) {
    if (index >= ruinOf(all) || cause === 'frozen-layers') return QUIET;
    if (cause === 'stopped' && ofKind(all, 'dead-units').some(({ extent }) => extent === 'many'))
      return QUIET;
    return ['zero-rate', 'dwindled', 'frozen-base'].includes(cause) ? NOTE : warningFrom(index);
  },
  'lost-updates': () => warningFrom(),
  'no-gradient': ({ hasMatrix, index, isFromStart }, all) =>
    hasMatrix && index < ruinOf(all) ? warningFrom(isFromStart ? undefined : index) : QUIET,
  'dead-units'({ extent, index, isFromStart, unlearnedLoss }, all) {
    if (extent === 'few' || ofKind(all, 'lost-updates').length > 0) return QUIET;
    if (unlearnedLoss !== undefined) return warningFrom(0);
    // Units die in the interval before the first in which they rest.
    return warningFrom(isFromStart || index >= ruinOf(all) ? undefined : index - 1);
  },
  growth({ index, until, isOngoing }, all) {
    const ruin = ruinOf(all);
    if (index >= ruin || isReset(all, until)) return undefined;
    // The loss tells better than the weights where a run that did blow up was last sound.
    if (ruin <= until + 1) return warningFrom();
    return isOngoing ? warningFrom(index) : undefined;
  },
  jump,
  spike: jump,
  frozen({ cause }, all) {
    if (cause === 'constant' || ofKind(all, 'lost-updates').length > 0) return QUIET;
    return cause === 'on-purpose' ? NOTE : warningFrom();
  },
  'untrained-adapter': ({ trainsLater }) => (trainsLater ? QUIET : warningFrom()),
  'delta-mismatch': () => warningFrom(),
  unreadable({ cause, index }, all) {
    if (cause === 'failed') return { severity: 'warning', spoils: [index] };
    const isTold =
      cause === 'absent' && ofKind(all, 'no-weights').some((it) => it.cause === 'meta');
    return isTold ? undefined : NOTE;
  },
  changed: (_, all) => (ruinOf(all) < Infinity ? undefined : NOTE),
  'flat-loss': (_, all) =>
    ruinOf(all) < Infinity || ofKind(all, 'diverged').length > 0 ? undefined : NOTE,
  overfit: (_, all) =>
    ruinOf(all) < Infinity || ofKind(all, 'diverged').length > 0 ? undefined : NOTE,
  'damaged-log': () => NOTE,
  'not-understood': () => NOTE,
  'stale-average': () => NOTE,
  'zero-weights'({ silenced }, all) {
    if (ofKind(all, 'zeroed-range').length > 0) return undefined;
    return silenced ? { severity: 'error', spoils: silenced } : NOTE;
  },
  parting: () => NOTE,
};

const GRAVITY = { error: 0, warning: 1, note: 2, healthy: 3 };

export const gravestFirst = (a: { severity: keyof typeof GRAVITY }, b: typeof a): number =>
  GRAVITY[a.severity] - GRAVITY[b.severity];

const beginOf = ({ onset, fact }: Ruled): number => onset ?? fact.index ?? Number.MAX_SAFE_INTEGER;

/** The gravest first, and of equals the one that began first, which is the likelier cause. */
export function rank(facts: readonly Fact[]): Ruled[] {
  return facts
    .flatMap((fact) => {
      const ruling = (RULES[fact.kind] as Rule<Fact['kind']>)(fact, facts);
      return ruling ? { ...ruling, fact } : [];
    })
    .sort((a, b) => gravestFirst(a, b) || (a.severity === 'note' ? 0 : beginOf(a) - beginOf(b)));
}

export interface Fallback {
  /** The newest checkpoint that is whole, finite, still there and from before the trouble. */
  readonly lastGood?: number;
  /** A better one that has been deleted. */
  readonly lost?: number;
  /** Not all of it was read, as while the scan still bisects. */
  readonly isUnsure: boolean;
  /** The run keeps only its newest checkpoints, and this one's turn has come. */
  readonly isNextToGo: boolean;
}

/** Undefined where nothing went wrong that going back would mend. */
export function fallbackOf(
  subject: Subject,
  ruled: readonly Ruled[],
  hasRefusal: boolean,
): Fallback | undefined {
  const { checkpoints } = subject.run;
  const onset = Math.min(...ruled.map((it) => it.onset ?? Infinity));
  const spoiled = new Set(ruled.flatMap(({ spoils = [] }) => spoils));
  if (onset === Infinity && spoiled.size === 0 && !hasRefusal) return undefined;
  const good = [...checkpoints.keys()].filter(
    (index) => index < onset && !spoiled.has(index) && checkpoints[index]!.tensors.length > 0,
  );
  // A `best` without a step stands last, and may be from any time.
  const dated = good.filter((index) => checkpoints[index]!.step !== null);
  const [best, lastGood] = [
    (dated.length > 0 ? dated : good).at(-1),
    (dated.length > 0 ? dated : good).findLast((index) => !checkpoints[index]!.gone),
  ];
  return {
    lastGood,
    lost: best === lastGood ? undefined : best,
    isUnsure: lastGood !== undefined && !subject.history.isRead(lastGood),
    isNextToGo: lastGood !== undefined && nextToGo(subject.run).includes(lastGood),
  };
}
