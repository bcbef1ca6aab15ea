import type { CheckpointMark, Sentence, Target } from '../../model/finding';
import type { Subject } from '../detector';
import type { Fact, FactOf } from '../detectors';

/** One finding of a fact. It is at the fact's checkpoint unless it names another. */
export interface Item extends Omit<Target, 'checkpoint'> {
  readonly index?: number;
  readonly message: string;
}

/** All that is said of one fact. */
export interface Words {
  /** Heads its findings. Without one, the strong part of its first line does. */
  readonly title?: string;
  /** What happened, and why. The first must stand alone: that is all that shows beside a graver cause. */
  readonly lines: readonly Sentence[];
  /** What to do about it. Which checkpoint to go back to is added for all facts alike. */
  readonly remedy?: string;
  readonly target?: Target;
  /** Without these, the fact is one finding at its target, with its lines and remedy as the message. */
  readonly items?: readonly Item[];
  readonly marks?: readonly (readonly [index: number, mark: CheckpointMark])[];
}

export type Wording<Kind extends Fact['kind']> = (fact: FactOf<Kind>, subject: Subject) => Words;

export const markAt = (
  index: number | undefined,
  text: string,
  tone: CheckpointMark['tone'] = 'warning',
): Words['marks'] => (index === undefined ? [] : [[index, { text, tone }]]);
