import type { Finding, Sentence, Target } from '../../model/finding';
import { shownName, type Tensor } from '../../model/tensor';
import { formatValue, plural } from '../../model/wording';
import type { RunHistory, TrackHistory } from '../../compare/history';
import { pacesIn, timesUsual, type Jump } from '../../compare/jumps';
import { hasSteps } from '../../compare/places';
import { isBuffer } from './harmless';
import {
  atPlace,
  formatRatio,
  groupOf,
  TensorFinding,
  listOf,
  placeLink,
  plainText,
  say,
  strong,
  tensorLink,
  type Marking,
  type Telling,
} from './telling';

interface Jumper extends Jump {
  readonly tensor: Tensor;
  readonly isSudden: boolean;
}

/** The tensors that jump in one interval, each list with the furthest first. */
export interface Leap {
  readonly index: number;
  readonly weights: Jumper[];
  /** Optimizer state, buffers, activations and weights that hardly move or only gather pace: healthy runs have these. */
  readonly others: Jumper[];
}

/** A tensor that moves by less than this share of the whole model's movement is at rest. */
const SLIGHT = 0.1;
/** A warm-up gathers pace by less than this factor from one interval to the next, */
const GRADUAL = 4;
/** and never up to this relative L2. */
const VIOLENT = 0.5;

function isSuddenIn({ run }: RunHistory, { deltas }: TrackHistory, jump: Jump): boolean {
  const { index, relL2, previous } = jump;
  // A `best.pt` without a step stands last, and may come from any time in the run.
  if (hasSteps(run) && run.checkpoints[index]!.step === null)
    return relL2 > deltas.slice(0, index).reduce((path, it) => path + (it?.relL2 ?? 0), 0);
  return relL2 >= Math.min(GRADUAL * previous, VIOLENT);
}

/** In the order of time. */
export function findLeaps(story: RunHistory): Leap[] {
  const { tracks, training, stepGaps } = story;
  const usualOfModel = new Map(pacesIn(training, stepGaps).map((it) => [it.index, it.usual]));
  const leaps = new Map<number, Leap>();
  for (const history of tracks) {
    for (const jump of history.jumps) {
      const { index, relL2, usual, previous } = jump;
      const tensor = history.track.tensors[index]!;
      const leap = leaps.get(index) ?? { index, weights: [], others: [] };
      leaps.set(index, leap);
      // A key's bias gets only rounding noise for a gradient, so any move is many times its usual.
      const wasAtRest = usual < SLIGHT * (usualOfModel.get(index) ?? 0);
      const isSlight = relL2 < (wasAtRest ? 1 : SLIGHT) * (training[index]!.relL2 ?? 0);
      const isSudden = isSuddenIn(story, history, jump);
      const list = history.isTrained && !isSlight ? leap.weights : leap.others;
      list.push({ index, relL2, usual, previous, tensor, isSudden });
    }
  }
  const ordered = [...leaps.values()].sort((a, b) => a.index - b.index);
  for (const { index, weights, others } of ordered) {
    const isEcho = leaps.get(index - 1)?.weights[0] !== undefined;
    if (!isEcho && !weights.some(({ isSudden }) => isSudden))
      for (const jumper of weights.splice(0)) others.push(jumper);
    for (const jumpers of [weights, others]) jumpers.sort((a, b) => timesUsual(b) - timesUsual(a));
  }
  return ordered;
}

const leadersOf = ({ weights, others }: Leap): Jumper[] =>
  weights.length > 0
    ? weights
    : others.filter(
        ({ tensor, isSudden }) => isSudden && (tensor.role === 'optimizer' || isBuffer(tensor)),
      );

export const leapTarget = ({ run }: RunHistory, leap: Leap): Target => ({
  checkpoint: run.checkpoints[leap.index]!.id,
  tensor: leadersOf(leap)[0]?.tensor.name,
  tab: 'changes',
});

/** Who moved furthest, and who went along. */
export function leapSentence(story: RunHistory, leap: Leap, { isHeadline = false } = {}): Sentence {
  const target = leapTarget(story, leap);
  const [first, ...rest] = leadersOf(leap) as [Jumper, ...Jumper[]];
  const moved = say`${tensorLink(first.tensor, target)} moved ${formatRatio(timesUsual(first))} times as far as usual${atPlace(story.run, leap.index, target)}`;
  const ranked = listOf(
    rest,
    (jumper) => say`${tensorLink(jumper.tensor, target)} (${formatRatio(timesUsual(jumper))}×)`,
  );
  return say`${isHeadline ? strong(moved) : moved}${rest.length > 0 ? say`, together with ${ranked}` : ''}.`;
}

const layerOf = ({ name }: Tensor): string => name.slice(0, name.lastIndexOf('.') + 1);

/** A jump just before `onset` in the layer of `spoiled`, where it outdoes the `prelude`. */
export function neighbourSentence(
  story: RunHistory,
  leaps: readonly Leap[],
  prelude: Leap,
  { index: onset, tensor: spoiled }: Pick<Jumper, 'index' | 'tensor'>,
): Sentence {
  const layer = layerOf(spoiled);
  const [jumper] = leaps
    .filter(({ index }) => index === onset || index === onset - 1)
    .flatMap(({ weights, others }) => [...weights, ...others])
    .filter(({ tensor, isSudden }) => isSudden && layer !== '' && layerOf(tensor) === layer)
    .sort((a, b) => timesUsual(b) - timesUsual(a));
  if (!jumper || timesUsual(jumper) <= timesUsual(leadersOf(prelude)[0]!)) return [];
  const leap = { index: jumper.index, weights: [jumper], others: [] };
  return say` In the layer that goes first, ${leapSentence(story, leap)}`;
}

function findingsOf({ run }: RunHistory, { index, weights, others }: Leap): Finding[] {
  const severity = weights.length > 0 ? 'warning' : 'note';
  const checkpoint = run.checkpoints[index]!.id;
  return [...weights, ...others].map(
    (jumper) =>
      new TensorFinding(
        'jump',
        severity,
        { checkpoint, tensor: jumper.tensor.name, tab: 'changes' },
        () =>
          `${shownName(jumper.tensor)} moved ${formatRatio(timesUsual(jumper))} times as far as usual${plainText(atPlace(run, index))}: a relative L2 of ${formatValue(jumper.relL2, 3)} against ${formatValue(jumper.usual, 3)}.`,
      ),
  );
}

/** Leaps in intervals that follow one another are one event: the later ones echo the first. */
function episodesOf(leaps: readonly Leap[]): Leap[][] {
  const episodes: Leap[][] = [];
  for (const leap of leaps.filter(({ weights }) => weights.length > 0)) {
    const episode = episodes.at(-1);
    if (episode?.at(-1)?.index === leap.index - 1) episode.push(leap);
    else episodes.push([leap]);
  }
  return episodes;
}

/** The jump that led to a NaN at `onset`: the last of the weights, or that of a buffer or the optimizer just before. */
export function preludeOf(leaps: readonly Leap[], onset: number): Leap | undefined {
  const earlier = leaps.filter(({ index }) => index <= onset);
  return (
    episodesOf(earlier).at(-1)?.[0] ??
    earlier.find((leap) => leap.index >= onset - 1 && leadersOf(leap).length > 0)
  );
}

/** The story of a NaN tells of its `prelude`, and so leaves only the marks to make. */
export function tellJumps(
  story: RunHistory,
  leaps: readonly Leap[],
  prelude: Leap | undefined,
): Telling {
  const { run } = story;
  const episodes = episodesOf(leaps);
  const quiet = leaps.filter(({ weights }) => weights.length === 0);
  const groups = [
    ...episodes.flatMap((episode) => {
      const { index, weights, others } = episode[0]!;
      const findings = episode.flatMap((leap) => findingsOf(story, leap));
      const later = findings.length - weights.length - others.length;
      const along =
        others.length > 0
          ? `, with ${plural(others.length, 'other tensor')} (optimizer state, buffers or slight moves)`
          : '';
      const onward = later > 0 ? `, then ${plural(later, 'more jump')}` : '';
      const title = `${plural(weights.length, 'weight jumps', 'weights jump')}${plainText(atPlace(run, index))}${along}${onward}`;
      return groupOf(title, findings);
    }),
    ...groupOf(
      'Jumps that are usually harmless',
      quiet.flatMap((leap) => findingsOf(story, leap)),
    ),
  ];
  const starts = episodes.map(([leap]) => leap!);
  const main = prelude ?? starts[0];
  if (!main) return { groups };
  const marks: Marking[] = [
    ...[main, ...starts].map(({ index }): Marking => [
      run.checkpoints[index]!.id,
      { text: 'jump', tone: 'warning' },
    ]),
    [run.checkpoints[main.index - 1]!.id, { text: 'last before jump', tone: 'plain' }],
  ];
  const onset = (starts[0] ?? main).index;
  if (prelude) return { groups, marks, onset };
  const again = listOf(starts.slice(1), (leap) =>
    placeLink(run, leap.index, leapTarget(story, leap)),
  );
  const lines = [
    leapSentence(story, main, { isHeadline: true }),
    say`The last checkpoint before the jump is ${placeLink(run, main.index - 1)}.${again.length > 0 ? say` Weights jump again at ${again}.` : ''}`,
  ];
  return {
    groups,
    marks,
    onset,
    verdict: { severity: 'warning', lines, target: leapTarget(story, main) },
  };
}
