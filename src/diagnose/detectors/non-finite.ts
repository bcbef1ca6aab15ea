import { greatest, group } from 'd3';
import { timesUsual, type Jump } from '../../compare/jumps';
import { healthOf } from '../../graph/analysis/health';
import { classOf, isParameter, lastPartOf } from '../../model/classes';
import { nonFiniteCount, type Statistics } from '../../model/measurements';
import { countOf, type Tensor } from '../../model/tensor';
import type { Detector, Subject } from '../detector';
import { membersOf, type Member } from '../signals/intervals';

/** Why a tensor may hold what it does. A number is the node at which it stops. */
export type Excuse = 'mask' | 'bound' | 'constant' | number;

export interface Spoiled {
  readonly member: Member;
  /** The first checkpoint at which it has no excuse, or else the first at which it holds NaN or Inf. */
  readonly index: number;
  readonly tensor: Tensor;
  readonly statistics: Statistics;
  /** Of its values. */
  readonly share: number;
  /** For the first NaN or Inf that it holds. */
  readonly excuse?: Excuse;
}

export interface NonFinite {
  readonly kind: 'non-finite';
  readonly index: number;
  readonly among: 'tensors' | 'losses' | 'metrics' | 'excused';
  /** The earliest first; of those that go together, weights before the rest, and the most spoiled. */
  readonly spoiled: readonly Spoiled[];
  /** The checkpoints from `index` on that are not known to be free of it. One bad save is got over. */
  readonly places: readonly number[];
  /** The furthest jump in the layer that goes first, in that interval or the one before. */
  readonly lastJump?: Jump & { readonly tensor: Tensor };
}

function excuseAt(
  { run, study, history }: Subject,
  member: Member,
  index: number,
): Excuse | undefined {
  const [checkpoint, tensor] = [run.checkpoints[index]!, member.track.tensors[index]!];
  const { nan, posInf, negInf, zeros } = member.statistics[index]!;
  const health = checkpoint.graph && healthOf(checkpoint, study.measurements);
  const stop = health?.stops.get(tensor.name);
  if (stop !== undefined) return stop;
  const { kind } = classOf(tensor);
  if (nan > 0 || kind === 'slot') return undefined;
  if (kind === 'bound' || (tensor.role === 'state' && lastPartOf(tensor.name) !== 'loss'))
    return 'bound';
  const isAdditive =
    zeros > 0 && zeros + negInf === countOf(tensor.shape) && tensor.shape.length > 1;
  const isNamedMask = kind === 'mask' && (posInf === 0 || countOf(tensor.shape) === 1);
  // Where there is a graph, it knows whether a mask's −Inf stays where it belongs.
  const isResult = health && tensor.role === 'result';
  if (health?.masks.has(tensor.name) || (!isResult && (isNamedMask || isAdditive))) return 'mask';
  // What a graph or a trace fills with, or clamps to, has no name to tell by.
  const isBuiltIn = checkpoint.graph ?? tensor.name.startsWith('constants/');
  const isFill = Math.max(posInf, negInf) === countOf(tensor.shape);
  if (isBuiltIn && isFill && tensor.role === 'weight' && !isParameter(tensor)) return 'constant';
  const isConstant =
    member.rests > 0 &&
    member.rests === run.checkpoints.length - 1 &&
    tensor.role === 'weight' &&
    !isParameter(tensor);
  return isConstant && history.totals.some(({ changed }) => changed > 0) ? 'constant' : undefined;
}

function spoiledOf(subject: Subject, member: Member): Spoiled & Pick<NonFinite, 'among'> {
  const first = member.firstNonFinite;
  const faulty = member.statistics.findIndex(
    (it, at) =>
      at >= first && it && nonFiniteCount(it) > 0 && excuseAt(subject, member, at) === undefined,
  );
  const index = faulty < 0 ? first : faulty;
  const [tensor, statistics] = [member.track.tensors[index]!, member.statistics[index]!];
  const score = /loss/i.test(tensor.name) ? 'losses' : 'metrics';
  const among = faulty < 0 ? 'excused' : classOf(tensor).kind === 'metric' ? score : 'tensors';
  const share = nonFiniteCount(statistics) / countOf(tensor.shape);
  return {
    member,
    index,
    tensor,
    statistics,
    share,
    among,
    excuse: excuseAt(subject, member, first),
  };
}

const inOrderOfTelling = (a: Spoiled, b: Spoiled): number =>
  a.index - b.index ||
  Number(b.tensor.role === 'weight') - Number(a.tensor.role === 'weight') ||
  b.share - a.share;

function lastJumpOf(subject: Subject, { tensor, index }: Spoiled): NonFinite['lastJump'] {
  const layer = tensor.name.slice(0, tensor.name.lastIndexOf('.') + 1);
  const jumps = membersOf(subject)
    .filter((member) => layer !== '' && member.tensor.name.startsWith(layer))
    .flatMap(({ jumps, tensor }) => jumps.map((jump) => ({ ...jump, tensor })));
  return greatest(
    jumps.filter((jump) => jump.index === index || jump.index === index - 1),
    timesUsual,
  );
}

function placesOf({ run }: Subject, spoiled: readonly Spoiled[]): number[] {
  const holds = ({ member: { statistics, track }, index }: Spoiled, at: number): boolean =>
    at >= index &&
    (statistics[at] ? nonFiniteCount(statistics[at]) > 0 : track.tensors[at] !== undefined);
  return [...run.checkpoints.keys()].filter((at) => spoiled.some((it) => holds(it, at)));
}

export const nonFinite: Detector<NonFinite> = (subject) => {
  const all = membersOf(subject).flatMap((member) =>
    member.firstNonFinite < Infinity ? spoiledOf(subject, member) : [],
  );
  return [...group(all.sort(inOrderOfTelling), ({ among }) => among)].map(([among, spoiled]) => ({
    kind: 'non-finite',
    index: spoiled[0]!.index,
    among,
    spoiled,
    places: placesOf(subject, spoiled),
    lastJump: lastJumpOf(subject, spoiled[0]!),
  }));
};
