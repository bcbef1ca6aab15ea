// Checkpoints that are not what they should be, each judged by itself.
import type { Checkpoint, Problem } from '../../model/checkpoint';
import type { CheckpointMark, Finding, Sentence } from '../../model/finding';
import { statisticsOf } from '../../model/measurements';
import { countOf, type Tensor } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import { isReadable } from '../../compare/change';
import type { RunHistory } from '../../compare/history';
import {
  atPlace,
  gravestFirst,
  groupOf,
  lastWhole,
  placeLink,
  plainText,
  say,
  strong,
  type Telling,
} from './telling';

interface Fault {
  readonly title: string;
  readonly mark: CheckpointMark;
  /** None where the checkpoint does not have it. */
  findingsAt(index: number): Omit<Finding, 'checkpoint'>[];
  adviceAt(index: number): Sentence;
}

function tellFault({ run }: RunHistory, fault: Fault): Telling {
  const cases = run.checkpoints
    .map(({ id }, index) => ({
      id,
      index,
      findings: fault.findingsAt(index).map((it) => ({ ...it, checkpoint: id })),
    }))
    .filter(({ findings }) => findings.length > 0);
  const all = cases.flatMap(({ findings }) => findings);
  const grave = cases.filter(({ findings }) =>
    findings.some(({ severity }) => severity !== 'note'),
  );
  if (!grave[0]) return { groups: groupOf(`${fault.title} at first`, all) };
  const { index, findings } = grave[0];
  const { checkpoint, tensor, tab, severity, message } = findings.sort(gravestFirst)[0]!;
  const more = grave.length > 1 ? ` and ${formatCount(grave.length - 1)} more` : '';
  const headline = say`${fault.title}${atPlace(run, index)}${more}`;
  return {
    groups: groupOf(plainText(headline), all),
    verdict: {
      severity,
      lines: [say`${strong(headline)}. ${message}`, fault.adviceAt(index)],
      target: { checkpoint, tensor, tab },
    },
    marks: grave.map(({ id }) => [id, fault.mark]),
  };
}

const PROBLEMS: Record<Problem['kind'], { title: string; mark: string }> = {
  truncated: { title: 'A file is cut short', mark: 'cut short' },
  'missing-shard': { title: 'A file is missing', mark: 'incomplete' },
};

function problemFault({ run }: RunHistory, kind: Problem['kind'], onset: number): Fault {
  return {
    title: PROBLEMS[kind].title,
    mark: { text: PROBLEMS[kind].mark, tone: 'error' },
    findingsAt: (index) =>
      run.checkpoints[index]!.problems.filter((problem) => problem.kind === kind).map(
        (problem) => ({ ...problem, severity: 'error' }),
      ),
    adviceAt(index) {
      const { tensors } = run.checkpoints[index]!;
      const whole = tensors.filter(({ values }) => values.kind !== 'unreadable').length;
      return say`${formatCount(whole)} of its ${plural(tensors.length, 'listed tensor')} can be read.${lastWhole(run, onset)}`;
    },
  };
}

/** torsh's own writers store zeros in place of a tensor's values. */
const isFromTorsh = ({ format }: Checkpoint): boolean =>
  /^(?:ExecutionCheckpoint|CheckpointData|TrainingCheckpoint)/.test(format);

function allZeroFault({ run, tallies, measurements }: RunHistory): Fault {
  const isAwaited = (tensor: Tensor): boolean =>
    isReadable(measurements, tensor) && !statisticsOf(measurements, tensor);
  return {
    title: 'Every value is zero',
    mark: { text: 'all zero', tone: 'error' },
    findingsAt(index) {
      const checkpoint = run.checkpoints[index]!;
      const { values, nonZero } = tallies[index]!;
      if (values === 0 || nonZero > 0 || checkpoint.tensors.some(isAwaited)) return [];
      const remedy = isFromTorsh(checkpoint)
        ? ' torsh stores zeros in their place; docs/rust.md shows how to fill in the real ones.'
        : '';
      const message = `All ${plural(values, 'value')} are zero, so they were probably never written.${remedy}`;
      return [{ kind: 'all-zero', severity: 'error', message }];
    },
    adviceAt() {
      const last = tallies.findLastIndex(({ nonZero }) => nonZero > 0);
      return last < 0 ? [] : say`The last checkpoint with values is ${placeLink(run, last)}.`;
    },
  };
}

const LORA_B = /(?:^|[./])lora_B(?:\.([^./]+)(?=\.weight$)|[./]|$)/;

function adapterFault({ tracks }: RunHistory): Fault {
  /** PEFT puts an adapter's name after `lora_B` where a model holds several. */
  const adapters = new Map<string, (typeof tracks)[number][]>();
  for (const history of tracks) {
    const { name, tensors } = history.track;
    const match = name.includes('lora_B') && LORA_B.exec(name);
    if (!match || tensors.some((tensor) => tensor?.role === 'optimizer')) continue;
    const members = adapters.get(match[1] ?? '') ?? [];
    adapters.set(match[1] ?? '', members);
    members.push(history);
  }
  return {
    title: 'An adapter is untrained',
    mark: { text: 'untrained', tone: 'warning' },
    findingsAt: (index) =>
      [...adapters].flatMap(([name, all]) => {
        const members = all.filter(({ track }) => track.tensors[index]);
        const isZero = members.every(
          ({ track, statistics }) =>
            statistics[index]?.zeros === countOf(track.tensors[index]!.shape),
        );
        if (!members[0] || !isZero) return [];
        // Every adapter starts so: that is no fault in one that goes on to train.
        const trainsLater = members.some(({ statistics }) =>
          statistics.some((it, at) => at > index && it?.l2),
        );
        const message = `Every lora_B${name && ` of ${name}`} (${plural(members.length, 'tensor')}) is zero, so the adapter changes nothing${trainsLater ? ' yet' : ''}.`;
        return {
          kind: 'untrained-adapter',
          severity: trainsLater ? 'note' : 'warning',
          tensor: members[0].track.tensors[index]!.name,
          tab: 'tensor',
          message,
        };
      }),
    adviceAt: () => say`lora_B starts at zero: it got no gradient, or was saved before training.`,
  };
}

export function tellDamage(story: RunHistory, onset: number): Telling[] {
  const faults = [
    problemFault(story, 'truncated', onset),
    problemFault(story, 'missing-shard', onset),
    allZeroFault(story),
    adapterFault(story),
  ];
  return faults.map((fault) => tellFault(story, fault));
}
