import { classOf, expertBankOf } from '../../model/classes';
import { unchecked, type Detector } from '../detector';
import { isStarved, starvedOf, type Starved } from '../signals/gradients';
import {
  intervalsOf,
  isMatrix,
  membersOf,
  shortfallOf,
  weightsOf,
  type Member,
} from '../signals/intervals';

export interface NoGradient {
  readonly kind: 'no-gradient';
  readonly index: number;
  readonly starved: readonly Starved[];
  /** A bias before a normalisation, or a key's, has no gradient in a sound model. */
  readonly hasMatrix: boolean;
  readonly isFromStart: boolean;
}

export const noGradient: Detector<NoGradient> = function* (subject) {
  // Experts that the router passes over are dead units. Only all of them together are cut off.
  const fed = new Set(
    weightsOf(subject).flatMap((it) =>
      isStarved(subject, it) ? [] : (expertBankOf(it.tensor) ?? []),
    ),
  );
  const isIdleExpert = ({ tensor }: Member): boolean => fed.has(expertBankOf(tensor) ?? '');
  const starved = starvedOf(subject)
    .filter(({ member }) => !isIdleExpert(member))
    .sort((a, b) => Number(isMatrix(b.member)) - Number(isMatrix(a.member)) || a.index - b.index);
  if (starved[0]) {
    const { index, member } = starved[0];
    const isFromStart = index <= (intervalsOf(subject)[0]?.index ?? 0);
    return yield { kind: 'no-gradient', index, starved, hasMatrix: isMatrix(member), isFromStart };
  }
  const shortfall = shortfallOf(subject, 2);
  if (shortfall && !membersOf(subject).some(({ tensor }) => classOf(tensor).kind === 'slot'))
    yield unchecked('no-gradient', shortfall);
};
