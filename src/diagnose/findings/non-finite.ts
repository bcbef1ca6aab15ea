import type { Finding } from '../../model/finding';
import { nodeLabel } from '../../model/graph';
import { nonFiniteCount, type Statistics } from '../../model/measurements';
import { countOf, shownName, type Tensor } from '../../model/tensor';
import { describeNonFinite, formatShare, plural } from '../../model/wording';
import type { RunHistory, TrackHistory } from '../../compare/history';
import { maskTensors } from '../graph/findings';
import { healthOf } from '../../graph/analysis/health';
import { excuseFor, isMetric, isParameter } from './harmless';
import {
  atPlace,
  groupOf,
  listOf,
  TensorFinding,
  plainText,
  say,
  strong,
  tensorLink,
  type Telling,
} from './telling';

/** A tensor at the first checkpoint where its NaN or Inf is a fault. */
export interface Spoiled {
  readonly history: TrackHistory;
  readonly index: number;
  readonly tensor: Tensor;
  readonly statistics: Statistics;
  /** Of its values. */
  readonly share: number;
  readonly finding: Finding;
}

function excuseAt(
  { run, measurements, tallies }: RunHistory,
  history: TrackHistory,
  index: number,
): string | undefined {
  const tensor = history.track.tensors[index]!;
  const statistics = history.statistics[index]!;
  const checkpoint = run.checkpoints[index]!;
  const { graph } = checkpoint;
  const stop = graph ? healthOf(checkpoint, measurements).stops.get(tensor.name) : undefined;
  if (graph && stop !== undefined) return `which stops at ${nodeLabel(graph, stop)}`;
  const isMask = (): boolean =>
    !!checkpoint.graph && maskTensors(checkpoint, measurements).has(tensor.name);
  const isConstant =
    statistics.nan === 0 &&
    history.moves === 0 &&
    history.rests === tallies.length - 1 &&
    history.rests > 0 &&
    tensor.role === 'weight' &&
    !isParameter(tensor) &&
    tallies.some(({ changed }) => changed > 0);
  return (
    excuseFor(tensor, statistics, isMask) ?? (isConstant ? 'and is a constant buffer' : undefined)
  );
}

/** The earliest first; of those that go together, the most spoiled, and weights before the rest. */
const byTelling = (a: Spoiled, b: Spoiled): number =>
  a.index - b.index ||
  Number(b.tensor.role === 'weight') - Number(a.tensor.role === 'weight') ||
  b.share - a.share;

const shareAt = ({ statistics, track }: TrackHistory, index: number): number =>
  nonFiniteCount(statistics[index]!) / countOf(track.tensors[index]!.shape);

/** `faulty` is the first checkpoint at which it has no excuse, or −1. */
function messageOf(story: RunHistory, history: TrackHistory, faulty: number): string {
  const first = history.firstNonFinite;
  const tensor = history.track.tensors[first]!;
  const holds = (index: number): string =>
    describeNonFinite(history.statistics[index]!) + plainText(atPlace(story.run, index));
  const remark =
    excuseAt(story, history, first) ??
    `${formatShare(shareAt(history, first))} of its ${plural(countOf(tensor.shape), 'value')}`;
  const later = faulty > first ? `, and then ${holds(faulty)}` : '';
  return `${shownName(tensor)} holds ${holds(first)}, ${remark}${later}.`;
}

function firstFault(story: RunHistory, history: TrackHistory): number {
  for (let index = history.firstNonFinite; index < history.statistics.length; index++) {
    const statistics = history.statistics[index];
    if (!statistics || nonFiniteCount(statistics) === 0) continue;
    if (!excuseAt(story, history, index)) return index;
  }
  return -1;
}

/** One finding for each tensor, at the first checkpoint where it holds NaN or Inf. */
export function findNonFinite(story: RunHistory): {
  spoiled: Spoiled[];
  metrics: Spoiled[];
  excused: Finding[];
  excusedWord: string;
} {
  const metrics: Spoiled[] = [];
  const spoiled: Spoiled[] = [];
  const excused: Finding[] = [];
  let excusedWord = 'Inf';
  for (const history of story.tracks) {
    const {
      firstNonFinite: first,
      track: { tensors },
      statistics,
    } = history;
    if (first === Infinity) continue;
    const index = firstFault(story, history);
    const target = {
      checkpoint: story.run.checkpoints[first]!.id,
      tensor: tensors[first]!.name,
      tab: 'tensor',
    };
    const isScore = index >= 0 && isMetric(tensors[index]!);
    const severity = isScore && !/loss/i.test(target.tensor) ? 'warning' : 'error';
    const finding = new TensorFinding('non-finite', index < 0 ? 'note' : severity, target, () =>
      messageOf(story, history, index),
    );
    if (index < 0 && statistics[first]!.nan > 0) excusedWord = 'NaN or Inf';
    if (index < 0) excused.push(finding);
    else
      (isScore ? metrics : spoiled).push({
        history,
        index,
        tensor: tensors[index]!,
        statistics: statistics[index]!,
        share: shareAt(history, index),
        finding,
      });
  }
  return {
    spoiled: spoiled.sort(byTelling),
    metrics: metrics.sort(byTelling),
    excused,
    excusedWord,
  };
}

/** `isAside`: other tensors hold NaN or Inf too, and that is the story. */
export function tellMetrics(
  story: RunHistory,
  metrics: readonly Spoiled[],
  isAside: boolean,
): Telling {
  const { run } = story;
  const groups = groupOf(
    `NaN or Inf in ${plural(metrics.length, 'stored metric')}`,
    metrics.map(({ finding }) => finding),
  );
  if (!groups[0] || isAside) return { groups };
  const placeOf = ({ index }: Spoiled) => ({
    checkpoint: run.checkpoints[index]!.id,
    tab: 'tensor',
  });
  const first = metrics[0]!;
  const isAllRead = run.checkpoints.every((_, index) => story.isRead(index));
  const headline = strong(`The weights ${isAllRead ? '' : 'that were read '}are finite.`);
  const links = listOf(metrics, (it) => tensorLink(it.tensor, placeOf(it)));
  const [noun, verb] = metrics.length > 1 ? ['metrics', 'are'] : ['metric', 'is'];
  const since = run.checkpoints.length > 1 ? say`, first${atPlace(run, first.index)}` : '';
  return {
    groups,
    verdict: {
      severity: groups[0].severity,
      lines: [say`${headline} Only the stored ${noun} ${links} ${verb} not${since}.`],
      target: { ...placeOf(first), tensor: first.tensor.name },
    },
  };
}
