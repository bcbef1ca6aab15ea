// What was wrong with the files as they were opened or read.
import { group } from 'd3';
import type { Checkpoint, Problem, Unread } from '../../model/checkpoint';
import { ENDS_EARLY } from '../../model/errors';
import { obstacleOf, statisticsOf, type Measurements } from '../../model/measurements';
import { hasValues, type Tensor } from '../../model/tensor';
import { plural } from '../../model/wording';
import { unchecked, type Detector } from '../detector';

/** One for each kind of problem, so that a union of them keeps `kind` as its tag. */
export type Damage = {
  [Kind in Problem['kind']]: {
    readonly kind: Kind;
    readonly index: number;
    readonly problems: readonly (Problem & { readonly index: number })[];
  };
}[Problem['kind']];

/** Those seen on opening, and the cuts that the scan came upon. */
function problemsOf({ problems, tensors }: Checkpoint, { failures }: Measurements): Problem[] {
  const cut = failures.size > 0 ? tensors.filter(({ id }) => failures.get(id) === ENDS_EARLY) : [];
  return problems.concat(
    cut.map(({ name }) => ({
      kind: 'truncated',
      message: `A compressed part of ${name} is truncated. Download or save it again.`,
      tensor: name,
    })),
  );
}

export const damage: Detector<Damage> = ({ run, study }) => {
  const all = run.checkpoints.flatMap((checkpoint, index) =>
    problemsOf(checkpoint, study.measurements).map((problem) => ({ ...problem, index })),
  );
  return [...group(all, ({ kind }) => kind)].map(([kind, problems]) => ({
    kind,
    index: problems[0]!.index,
    problems,
  }));
};

/** Values that were not read prove nothing. */
export interface Unreadable {
  readonly kind: 'unreadable';
  readonly index: number;
  /** A read that `failed`, values of a type that is `undecoded`, or ones `absent` on purpose. */
  readonly cause: 'failed' | 'undecoded' | 'absent';
  readonly tensor: Tensor;
  readonly reason: string;
  readonly count: number;
}

export const unreadable: Detector<Unreadable> = function* ({
  run,
  study: { measurements },
  history,
}) {
  const unread = run.checkpoints.flatMap(({ tensors, problems }, index) =>
    history.isRead(index)
      ? []
      : tensors.flatMap((tensor) => {
          const isUnwritten =
            tensor.values.kind === 'absent' && tensor.values.cause === 'unwritten';
          const reason =
            isUnwritten || statisticsOf(measurements, tensor)
              ? undefined
              : obstacleOf(measurements, tensor);
          return reason === undefined
            ? []
            : { index, tensor, reason, isTold: problems.length > 0 || reason === ENDS_EARLY };
        }),
  );
  const causeOf = ({ tensor }: { tensor: Tensor }): Unreadable['cause'] =>
    hasValues(tensor) ? 'failed' : tensor.values.kind === 'absent' ? 'absent' : 'undecoded';
  for (const [cause, found] of group(
    unread.filter(({ isTold }) => !isTold),
    causeOf,
  )) {
    const { index, tensor, reason } = found[0]!;
    yield { kind: 'unreadable', index, cause, tensor, reason, count: found.length };
  }
  if (unread.length > 0)
    yield unchecked('non-finite', `the values of ${plural(unread.length, 'tensor')} were not read`);
};

/** Objects that may hold values and that the reader did not understand. */
export interface NotUnderstood {
  readonly kind: 'not-understood';
  readonly index: number;
  readonly objects: readonly Unread[];
}

export const notUnderstood: Detector<NotUnderstood> = function* ({ run }) {
  const index = run.checkpoints.findLastIndex(({ unread }) => unread?.length);
  const objects = run.checkpoints[index]?.unread;
  if (!objects) return;
  yield { kind: 'not-understood', index, objects };
  yield unchecked(
    'non-finite',
    `${plural(objects.length, 'object')} that may hold values could not be read`,
  );
};
