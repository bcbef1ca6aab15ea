// Checkpoints that are not what they should be.
import type { Problem } from '../../model/checkpoint';
import { shownName } from '../../model/tensor';
import { formatCount, formatValue, plural } from '../../model/wording';
import type { Mismatch } from '../detectors/recorded-deltas';
import { atPlace, listOf, say, strong, tensorLink, valuesAt } from './sentences';
import { markAt, type Wording } from './words';

const PROBLEMS: Readonly<Record<Problem['kind'], readonly [title: string, mark: string]>> = {
  truncated: ['A file is cut short', 'cut short'],
  'missing-shard': ['A file is missing', 'incomplete'],
  'extra-bytes': ['A file is too long', 'too long'],
};

const DOUBT = ['A file may be missing', 'incomplete?'] as const;

const andMore = (places: readonly unknown[]): string =>
  places.length > 1 ? ` and ${formatCount(places.length - 1)} more` : '';

export const damage: Wording<Problem['kind']> = ({ kind, index, problems }, { run }) => {
  const isDoubtful = problems.every((problem) => problem.isDoubtful);
  const [title, mark] = isDoubtful ? DOUBT : PROBLEMS[kind];
  const places = [...new Set(problems.map((problem) => problem.index))];
  const { id, tensors } = run.checkpoints[index]!;
  const whole = tensors.filter(({ values }) => values.kind !== 'unreadable').length;
  return {
    lines: [
      say`${strong(say`${title}${atPlace(run, index)}${andMore(places)}`)}. ${problems[0]!.message}`,
      say`${formatCount(whole)} of its ${plural(tensors.length, 'listed tensor')} can be read.`,
    ],
    target: { checkpoint: id, tensor: problems[0]!.tensor },
    items: problems.map((it) => ({ index: it.index, tensor: it.tensor, message: it.message })),
    marks: places.flatMap((place) => markAt(place, mark, isDoubtful ? 'warning' : 'error') ?? []),
  };
};

export const unreadable: Wording<'unreadable'> = ({ index, tensor, reason, count }, { run }) => {
  const listed = run.checkpoints.reduce((sum, { tensors }) => sum + tensors.length, 0);
  const target = valuesAt(run, index, tensor);
  return {
    lines: [
      say`${strong(`${formatCount(count)} of ${plural(listed, 'tensor')} could not be checked`)}. ${tensorLink(tensor, target)}: ${reason}`,
    ],
    target,
  };
};

export const allZero: Wording<'all-zero'> = ({ index, places }, { run, history }) => {
  const messageAt = (place: number): string => {
    const isFromTorsh = /^(?:ExecutionCheckpoint|CheckpointData|TrainingCheckpoint)/.test(
      run.checkpoints[place]!.format,
    );
    const remedy = isFromTorsh
      ? ' torsh stores zeros in their place; docs/reference/rust.md shows how to fill in the real ones.'
      : '';
    return `All ${plural(history.totals[place]!.values, 'value')} are zero, so they were probably never written.${remedy}`;
  };
  return {
    lines: [
      say`${strong(say`Every value is zero${atPlace(run, index)}${andMore(places)}`)}. ${messageAt(index)}`,
    ],
    target: { checkpoint: run.checkpoints[index]!.id },
    items: places.map((place) => ({ index: place, message: messageAt(place) })),
    marks: places.flatMap((place) => markAt(place, 'all zero', 'error') ?? []),
  };
};

export const zeroWeights: Wording<'zero-weights'> = ({ index, tensors, silenced }, { run }) => {
  const target = valuesAt(run, index, tensors[0]);
  if (silenced)
    return {
      lines: [
        say`${strong(say`The final norm is all zero${atPlace(run, index)}${andMore(silenced)}`)}: ${tensorLink(tensors[0]!, target)} lets nothing of the input through.`,
      ],
      remedy: 'It was probably never loaded or gathered before the save.',
      target,
      marks: silenced.flatMap((place) => markAt(place, 'zero norm', 'error') ?? []),
    };
  const headline = `${plural(tensors.length, 'weight is', 'weights are')} all zero`;
  return {
    lines: [say`${strong(headline)}: ${listOf(tensors, (it) => tensorLink(it, target))}.`],
    target,
  };
};

export const untrainedAdapter: Wording<'untrained-adapter'> = (
  { index, adapter, tensors, trainsLater },
  { run },
) => {
  const factor =
    /lora[._](?:embedding_)?[a-z]+/i.exec(
      tensors[0]!.name.slice(tensors[0]!.name.lastIndexOf('lora')),
    )?.[0] ?? 'factor';
  const headline = say`An adapter is untrained${atPlace(run, index)}`;
  return {
    lines: [
      say`${strong(headline)}. Every ${factor}${adapter && ` of ${adapter}`} (${plural(tensors.length, 'tensor')}) is zero, so the adapter changes nothing${trainsLater ? ' yet' : ''}.`,
    ],
    remedy: trainsLater
      ? undefined
      : `${factor} starts at zero: it got no gradient, or was saved before training.`,
    target: valuesAt(run, index, tensors[0]),
    marks: markAt(index, 'untrained'),
  };
};

export const replicaMismatch: Wording<'replica-mismatch'> = (
  { index, among, mismatches, mayBeShares, spoiled },
  { run },
) => {
  if (spoiled) {
    const target = valuesAt(run, index, spoiled.tensor);
    const headline = say`Rank ${String(spoiled.rank)} holds NaN or Inf${atPlace(run, index, target)}`;
    return {
      lines: [say`${strong(headline)}, in its own ${tensorLink(spoiled.tensor, target)}.`],
      remedy:
        'The first rank’s values are the ones shown. Open that rank’s file alone to see where.',
      target,
      marks: markAt(index, 'ranks differ', 'error'),
    };
  }
  const { tensor, rank, delta } = mismatches[0]!;
  const target = valuesAt(run, index, tensor);
  if (mayBeShares) {
    const title = say`The ranks’ files may be tensor-parallel shares, and not copies${atPlace(run, index, target)}`;
    return {
      lines: [
        say`${strong(title)}: ${tensorLink(tensor, target)} has one shape and unrelated values in them. Nothing in the files says how they join, so only the first rank’s tensors are shown.`,
      ],
      remedy:
        'If the model is cut across ranks, merge it with the code that saved it, or open each file alone. If they should be copies, the ranks began from different weights.',
      target,
    };
  }
  const headline = say`The ranks hold different ${among}${atPlace(run, index, target)}`;
  const others =
    mismatches.length > 1
      ? `, and ${plural(mismatches.length - 1, 'other differs', 'others differ')} too`
      : '';
  return {
    lines: [
      say`${strong(headline)}: ${tensorLink(tensor, target)} of rank ${String(rank)} is off by a relative L2 of ${formatValue(delta.relL2, 3)}${others}.`,
    ],
    remedy:
      among === 'weights'
        ? 'Their gradients are not averaged, or they began from different weights: call the DDP wrapper and not its module, and look for a no_sync() that never ends.'
        : `Each rank keeps its own statistics, as ${shownName(tensor)} shows, unless SyncBatchNorm is used.`,
    target,
    marks: markAt(index, 'ranks differ', 'error'),
  };
};

export const deltaMismatch: Wording<'delta-mismatch'> = ({ index, mismatches }, { run }) => {
  const messageOf = ({ delta: { fromVersion, toVersion }, name, sign }: Mismatch): string =>
    `The recorded delta from version ${fromVersion} to ${toVersion} calls ${name} changed, but ${sign === 'identical' ? 'its values are identical' : `the entry for version ${toVersion} does not name it`}.`;
  const title = `${plural(mismatches.length, 'recorded change does', 'recorded changes do')} not hold`;
  return {
    lines: [say`${strong(title)}. ${messageOf(mismatches[0]!)}`],
    target: { checkpoint: run.checkpoints[index]!.id, evidence: 'lineage' },
    items: mismatches.map((it) => ({
      index: it.index,
      tensor: it.tensor,
      evidence: 'lineage',
      message: messageOf(it),
    })),
  };
};

export const notUnderstood: Wording<'not-understood'> = ({ index, objects }, { run }) => {
  const headline = `${plural(objects.length, 'object', 'objects')} that may hold values ${objects.length > 1 ? 'were' : 'was'} not understood`;
  return {
    lines: [
      say`${strong(headline)}, and so not checked: ${listOf(objects, ({ name, what }) => `${name} (${what})`)}.`,
    ],
    target: { checkpoint: run.checkpoints[index]!.id },
  };
};
